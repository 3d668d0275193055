/* SPDX-License-Identifier: GPL-2.0-only */
/* Which tasks and interrupts are inside a call of one function. */
#ifndef KTRACE_UNDER_H
#define KTRACE_UNDER_H

#include <linux/sched.h>

struct under {
	u8 *flags;		/* for each thread and idle CPU, BIT(enum ktrace_context) */
	unsigned int users;
};

/* These need ktrace_lock. No hit may be using what under_put() is given, which may be NULL. */
struct under *under_new(void);
struct under *under_get(struct under *under);
void under_put(struct under *under);
void under_reset(struct under *under);

/* Only current and its interrupts write there, and these leave it as they found it. */
static __always_inline u8 *under_flags(const struct under *under)
{
	return &under->flags[current->pid ?: PID_MAX_LIMIT + raw_smp_processor_id()];
}

#endif
