/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_BUDGET_H
#define KTRACE_BUDGET_H

#include <linux/types.h>

int budget_init(void);
void budget_exit(void);

/* These need ktrace_lock. */
void budget_set(u32 ppm);
void budget_enforce(void);

#endif
