/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * CLOCK_MONOTONIC for a quarter of the price. Each CPU notes a reading of the
 * real clock beside the cycle counter, and counts cycles from there for a short
 * while. Too short for NTP to steer the two apart by more than 125 ns.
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
};

DECLARE_PER_CPU(struct clock_anchor, ktrace_clock_anchor);

u64 clock_renew(void);

/* Only for the outermost hit on this CPU: the anchor is not safe from nesting. */
static __always_inline u64 clock_now(void)
{
	u64 elapsed = arch_cycles() - __this_cpu_read(ktrace_clock_anchor.cycles);

	if (unlikely(elapsed >= __this_cpu_read(ktrace_clock_anchor.span)))
		return clock_renew();
	return __this_cpu_read(ktrace_clock_anchor.ns) +
	       (elapsed * __this_cpu_read(ktrace_clock_anchor.scale) >> 32);
}

#endif
