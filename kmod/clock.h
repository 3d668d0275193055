/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * CLOCK_MONOTONIC for a quarter of the price. An anchor is a reading of the
 * real clock beside the cycle counter. We count cycles from there for a short
 * while: too short for NTP to steer the two apart by more than 125 ns.
 *
 * Each CPU has one anchor for all buffers, so that its events merge in order.
 */
#ifndef KTRACE_CLOCK_H
#define KTRACE_CLOCK_H

#include <linux/percpu.h>

#include "arch.h"

struct clock_anchor {
	u64 cycles;
	u64 ns;
	u64 span;	/* cycles for which the anchor is good; 0 if there is none */
	u64 scale;	/* nanoseconds a cycle, times 2^32 */
	u64 floor;	/* no time given so far, or until the span ends, is later */
};

DECLARE_PER_CPU(struct clock_anchor, clock_anchors);

/* For durations, which need no anchor: a scale as above, or 0 if cycles will not do. */
extern u64 ktrace_clock_scale;

/* From PM_SUSPEND_PREPARE until the machine has resumed. There is no scale meanwhile. */
extern bool ktrace_suspending;

int clock_init(void);
void clock_exit(void);
void clock_check(void);
u64 clock_renew(struct clock_anchor *anchor);
u64 clock_now_nested(const struct clock_anchor *anchor);

/* Returns false if the anchor is too old. Only this CPU's outermost hit may call these two. */
static __always_inline bool clock_read(const struct clock_anchor *anchor, u64 *now)
{
	u64 elapsed = arch_cycles() - anchor->cycles;

	if (unlikely(elapsed >= anchor->span))
		return false;
	*now = anchor->ns + (elapsed * anchor->scale >> 32);
	return true;
}

static __always_inline u64 clock_now(struct clock_anchor *anchor)
{
	u64 now;

	return clock_read(anchor, &now) ? now : clock_renew(anchor);
}

#endif
