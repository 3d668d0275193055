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
bool hit_measured(const struct probe *probe, const void *words, struct pt_regs *regs);
bool hit_nested(const struct probe *probe, const void *words, struct pt_regs *regs,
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

/*
 * @kind and @bare are constants. The outermost hit has a @depth of 0. This and
 * all that lead to it return true if the hit has passed the gate.
 */
static __always_inline bool hit_run(const struct probe *probe, const void *words,
				    struct pt_regs *regs, struct ktrace_counters *row,
				    unsigned int depth, enum payload kind, bool bare)
{
	struct buffer_cpu *local;

	if (!bare && !hit_filter(probe, words, regs, depth, kind)) {
		count(row, filtered);
		return false;
	}
	local = hit_gate(probe, row);
	if (!local)
		return false;
	if (kind == PAYLOAD_READY)
		record_gathered(probe, local, words, regs, row, depth);
	else
		record(probe, local, words, kind == PAYLOAD_NONE ? 0 : probe->plain_size, row, 0,
		       kind);
	if (kind == PAYLOAD_READY && unlikely(probe->actions))
		hit_act(probe);
	return true;
}

/* If @timed, @words start with a duration. */
static __always_inline bool hit_dispatch(const struct probe *probe, const void *words,
					 struct pt_regs *regs, struct ktrace_counters *row,
					 bool timed)
{
	if (likely(probe->bare))
		return hit_run(probe, words, regs, row, 0, timed ? PAYLOAD_TIMED : PAYLOAD_NONE,
			       true);
	if (probe->plain)
		return hit_run(probe, words, regs, row, 0, timed ? PAYLOAD_TIMED : PAYLOAD_PLAIN,
			       false);
	return hit_run(probe, words, regs, row, 0, PAYLOAD_READY, false);
}

/* With the guard taken at depth 0. */
static __always_inline bool hit_outermost(const struct probe *probe, const void *words,
					  struct pt_regs *regs, bool timed)
{
	struct ktrace_counters *row = count_hit(probe);

	/* An interrupt may count a hit meanwhile, which only moves the sample. */
	if (likely(data_race(row->hits) % COST_PERIOD))
		return hit_dispatch(probe, words, regs, row, timed);
	return hit_measured(probe, words, regs);
}

/* @trapped is GUARD_TRAPPED in a breakpoint's handler, or else 0. */
static __always_inline bool hit(const struct probe *probe, const void *words, struct pt_regs *regs,
				unsigned int trapped)
{
	bool passed;

	if (unlikely(!guard_enter_outermost(trapped)))
		return hit_nested(probe, words, regs, trapped);
	passed = hit_outermost(probe, words, regs, false);
	guard_leave(0);
	return passed;
}

#endif
