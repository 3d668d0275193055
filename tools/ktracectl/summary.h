/* SPDX-License-Identifier: GPL-2.0-only */
/* What format_summary.c adds up, and summary.c prints. */
#ifndef KTRACECTL_SUMMARY_H
#define KTRACECTL_SUMMARY_H

#include "format.h"

#define SUMMARY_TOP	10
#define NR_BUCKETS	65

static inline unsigned int bucket_of(uint64_t duration)
{
	return duration ? g_bit_storage(duration) : 0;
}

struct latency {
	uint64_t count, min, max;
	double sum;
	uint64_t buckets[NR_BUCKETS];
};

/* Of a probe, a task or a stack. */
struct tally {
	uint64_t events;
	uint32_t id;			/* the probe's or the task's; stacks are numbered */
	const struct ktrace_probe_entry *probe;
	struct latency *latency;	/* NULL but for a return probe that has events */
	char text[];			/* a task's name, or a stack's frames, each with its NUL */
};

struct summary {
	const struct ktrace_inventory *inventory;
	const struct style *style;
	uint64_t events, first, last;
	GPtrArray *probes, *tasks, *stacks;	/* of tallies, most events first */
	GHashTable *losses;			/* gaps, by the address of a buffer's name */
};

void summary_print(const struct summary *summary);

#endif
