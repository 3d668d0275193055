/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A hit, from start to end:
 *
 *   handler -> guard -> filter -> gate -> record -> act
 *   (attach/)     |        |        |        |
 *            recursion  filtered  stopped,   recorded,
 *                                 throttled, full
 *                                 no_ring
 *
 * It runs in any context with preemption off, takes no lock, and ends in exactly
 * one of those counters. hit_run() is the one place that has this order. It is
 * inlined into each handler, where the compiler drops what a probe cannot need.
 */
#ifndef KTRACE_HIT_H
#define KTRACE_HIT_H

#include "cost.h"
#include "filter.h"
#include "guard.h"
#include "record.h"

bool hit_admit(const struct probe *probe, struct ktrace_counters *row);
void hit_act(const struct probe *probe);
void hit_measured(const struct probe *probe, const void *words, struct pt_regs *regs);
void hit_nested(const struct probe *probe, const void *words, struct pt_regs *regs,
		unsigned int trapped);

static __always_inline struct ktrace_counters *count_hit(const struct probe *probe)
{
	struct ktrace_counters *row = this_row(probe);

	count(row, hits);
	return row;
}

static __always_inline bool hit_filter(const struct probe *probe, const void *words,
				       struct pt_regs *regs, unsigned int depth, enum payload kind)
{
	if (probe->plain_tests)
		return filter_run_plain(probe->plain_tests, words);
	return kind != PAYLOAD_READY || !probe->has_filter || filter_run(probe, words, regs, depth);
}

/* The ring for this hit, or NULL, having counted why not. */
static __always_inline struct buffer_cpu *hit_gate(const struct probe *probe,
						   struct ktrace_counters *row)
{
	struct buffer_cpu *local;

	/* Only whether to look closer. A hit that races a change may fall on either side. */
	if (unlikely(data_race(*probe->gate)) && !hit_admit(probe, row))
		return NULL;
	local = __this_cpu_read(*probe->cpus);
	if (unlikely(!local))
		count(row, no_ring);
	return local;
}

/* @kind and @bare are constants. The outermost hit has a @depth of 0. */
static __always_inline void hit_run(const struct probe *probe, const void *words,
				    struct pt_regs *regs, struct ktrace_counters *row,
				    unsigned int depth, enum payload kind, bool bare)
{
	struct buffer_cpu *local;

	if (!bare && !hit_filter(probe, words, regs, depth, kind)) {
		count(row, filtered);
		return;
	}
	local = hit_gate(probe, row);
	if (!local)
		return;
	if (kind == PAYLOAD_READY)
		record_gathered(probe, local, words, regs, row, depth);
	else
		record(probe, local, words, kind == PAYLOAD_NONE ? 0 : probe->plain_size, row, 0,
		       kind);
	if (kind == PAYLOAD_READY && unlikely(probe->actions))
		hit_act(probe);
}

/* If @timed, @words start with a duration. */
static __always_inline void hit_dispatch(const struct probe *probe, const void *words,
					 struct pt_regs *regs, struct ktrace_counters *row,
					 bool timed)
{
	if (likely(probe->bare))
		hit_run(probe, words, regs, row, 0, timed ? PAYLOAD_TIMED : PAYLOAD_NONE, true);
	else if (probe->plain)
		hit_run(probe, words, regs, row, 0, timed ? PAYLOAD_TIMED : PAYLOAD_PLAIN, false);
	else
		hit_run(probe, words, regs, row, 0, PAYLOAD_READY, false);
}

/* With the guard taken at depth 0. */
static __always_inline void hit_outermost(const struct probe *probe, const void *words,
					  struct pt_regs *regs, bool timed)
{
	struct ktrace_counters *row = count_hit(probe);

	/* An interrupt may count a hit meanwhile, which only moves the sample. */
	if (likely(data_race(row->hits) % COST_PERIOD))
		hit_dispatch(probe, words, regs, row, timed);
	else
		hit_measured(probe, words, regs);
}

/* @trapped is GUARD_TRAPPED in a breakpoint's handler, or else 0. */
static __always_inline void hit(const struct probe *probe, const void *words, struct pt_regs *regs,
				unsigned int trapped)
{
	if (likely(guard_enter_outermost(trapped))) {
		hit_outermost(probe, words, regs, false);
		guard_leave(0);
	} else {
		hit_nested(probe, words, regs, trapped);
	}
}

#endif
