/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_LOG_H
#define KTRACE_LOG_H

#include <linux/types.h>

/* These need ktrace_lock. After log_stop(), wait for synchronize_hits(). */
int log_start(void);
void log_stop(void);

int log_init(void);
void log_exit(void);

/* Safe in any context. If we are @alone, the other CPUs have been stopped for good. */
void log_copy(bool alone);

#endif
