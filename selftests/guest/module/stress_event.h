/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The events of ktrace_stress.c. Each context of each CPU is a stream, numbered
 * from 1. All else in an event follows from its id, so a torn one shows.
 */
#ifndef STRESS_EVENT_H
#define STRESS_EVENT_H

#include <linux/types.h>

enum context { IN_TASK, IN_SOFTIRQ, IN_IRQ, IN_NMI, NR_CONTEXTS };

#define STRESS_CPUS		8
#define STRESS_STREAMS		(STRESS_CPUS * NR_CONTEXTS)
#define STRESS_NUMBER_BITS	48
#define STRESS_THREAD		"stress/"

static inline __u64 stress_sum(__u64 id)
{
	id *= 0x9e3779b97f4a7c15ULL;
	return id ^ id >> 29;
}

/* Of any length up to 31, so that records end at every alignment. */
static inline const char *stress_text(__u64 id)
{
	return &"abcdefghijklmnopqrstuvwxyz01234"[stress_sum(id) >> 59];
}

#ifdef __KERNEL__
/* Neither inlined nor cloned, and called as the ABI says. */
#define __target	__attribute__((__noipa__))

typedef u64 stress_fn(u64 id, u64 sum, const char *text);

/* Have @visitor called with each event too. NULL waits for the calls to end. */
void ktrace_stress_visit(stress_fn *visitor);
#endif

#endif
