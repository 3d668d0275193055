/* SPDX-License-Identifier: GPL-2.0-only */
/* Add a trace up. A summary owns these structures, and each may grow at its end. */
#ifndef LIBKTRACE_SUMMARY_H
#define LIBKTRACE_SUMMARY_H

#include <libktrace/trace.h>

#define KTRACE_LATENCY_BUCKETS	65

/**
 * struct ktrace_latency - the durations of a return probe
 * @count: how many
 * @min: nanoseconds
 * @max: likewise
 * @mean: likewise
 * @buckets: bucket N counts those of N bits
 */
struct ktrace_latency {
	uint64_t count;
	uint64_t min;
	uint64_t max;
	uint64_t mean;
	uint64_t buckets[KTRACE_LATENCY_BUCKETS];
};

/**
 * struct ktrace_tally - the events of a probe, a task or a stack
 * @events: how many
 * @id: the probe's or the task's; stacks are numbered as they come
 * @probe: NULL for a task
 * @latency: NULL but for a return probe that has events
 * @text: a task's name; or a stack's frames, each with its NUL, and one more. Untrusted
 */
struct ktrace_tally {
	uint64_t events;
	uint32_t id;
	const struct ktrace_probe_info *probe;
	const struct ktrace_latency *latency;
	const char *text;
};

/**
 * struct ktrace_summary - the sums. Each list has the most events first, and ends with NULL
 * @events: how many
 * @first: the time of the first
 * @last: and of the last
 * @probes: all of the trace's, as one with no events may have lost them all
 * @tasks: those with events
 * @stacks: likewise
 */
struct ktrace_summary {
	uint64_t events;
	uint64_t first;
	uint64_t last;
	const struct ktrace_tally *const *probes;
	const struct ktrace_tally *const *tasks;
	const struct ktrace_tally *const *stacks;
};

/**
 * ktrace_summary_new() - start with nothing
 * @trace: it must outlive the summary
 *
 * Return: a summary for ktrace_summary_free().
 */
struct ktrace_summary *ktrace_summary_new(struct ktrace_trace *trace);

/**
 * ktrace_summary_free() - free a summary
 * @summary: or NULL
 */
void ktrace_summary_free(struct ktrace_summary *summary);

/**
 * ktrace_summary_add() - count an event or a gap
 * @summary: not yet finished
 * @item: of its trace; other types are ignored
 */
void ktrace_summary_add(struct ktrace_summary *summary, const struct ktrace_item *item);

/**
 * ktrace_summary_finish() - fill in the lists
 * @summary: not yet finished
 */
void ktrace_summary_finish(struct ktrace_summary *summary);

/**
 * ktrace_summary_losses() - add up a buffer's gaps
 * @summary: finished
 * @buffer: one of its trace's
 *
 * Return: the sum; NULL if it had no item, as a folder may lack its rings.
 */
const struct ktrace_gap *ktrace_summary_losses(const struct ktrace_summary *summary,
					       const struct ktrace_buffer_info *buffer);

#endif
