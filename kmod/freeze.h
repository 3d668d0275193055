/* SPDX-License-Identifier: GPL-2.0-only */
/* Freeze a buffer, tell the log and those who wait, and thaw it. */
#ifndef KTRACE_FREEZE_H
#define KTRACE_FREEZE_H

#include "buffer.h"

/* Woken after each freeze. */
extern wait_queue_head_t freeze_waiters;

int freeze_init(void);
void freeze_exit(void);

/* With preemption off, in any context. */
void freeze_buffer(struct buffer *buffer, enum ktrace_cause cause, u32 probe);
bool freeze_pending(void);

/* These need ktrace_lock. */
void freeze_thaw(struct buffer *buffer, u32 holdoff_ms);
void freeze_announce(void);

#endif
