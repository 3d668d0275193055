/* SPDX-License-Identifier: GPL-2.0-only */
/* What probes cost, and the limits on that: rate, sample and budget. */
#ifndef KTRACE_COST_H
#define KTRACE_COST_H

#include "guard.h"
#include "probe.h"

/* Each CPU times one in so many of a probe's hits. */
#define COST_PERIOD	128

/* A CPU's row in the second table. Readers of dumps know only the counters at its start. */
struct cost_row {
	u64 throttled;
	u64 spent;		/* nanoseconds, up to the hit that was last timed */
	u64 charged_hits;	/* how many hits that was */
	u64 charged_at;
	u32 hit_ns;		/* a moving average, without the attachment's overhead */
	u32 to_skip;		/* hits before the next that a sample takes */
};

static inline struct cost_row *cost_row(const struct probe *probe, unsigned int cpu)
{
	return (void *)(probe->rows + nr_cpu_ids) + cpu * CATALOG_MORE_STRIDE;
}

/* Count the hit and return true if its probe's rate was found used up in this tick. */
static __always_inline bool cost_rate_is_spent(const struct probe *probe,
					       struct ktrace_counters *row)
{
	struct cost_row *more = (void *)(row + nr_cpu_ids);
	unsigned long tick = jiffies;

	BUILD_BUG_ON(sizeof(*row) != CATALOG_MORE_STRIDE);
	if (READ_ONCE(probe->rate_spent_at) != tick)
		return false;
	count(more, throttled);
	return true;
}

/* From a hit. */
bool cost_admits(struct probe *probe);
void cost_charge(struct probe *probe, u64 hit_ns, u64 now);

/* These need ktrace_lock. */
void cost_reset(struct probe *probe);
void cost_checkpoint(struct probe *probe);
void cost_describe(const struct probe *probe, struct ktrace_probe_cost *cost);
void cost_release(struct probe *probe);
bool cost_has_credit(void);

/* Millionths of one CPU's time, or 0 for no limit. */
extern u32 ktrace_budget;

/* Queued when a hit has changed probe->throttle. */
extern struct notice cost_notice;

#endif
