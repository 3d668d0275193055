/* SPDX-License-Identifier: GPL-2.0-only */
/* Match each event of one probe with the next of another that has the same key. */
#ifndef KT_PAIRS_H
#define KT_PAIRS_H

#include <glib.h>
#include <libktrace/trace.h>

struct kt_pairs;

/* NULL, with an error set, unless the trace has both probes and they have the keys. */
struct kt_pairs *kt_pairs_new(struct ktrace_trace *trace, const char *probes, const char *keys);
void kt_pairs_free(struct kt_pairs *pairs);
/* Append the probes that its events have. */
void kt_pairs_probes(const struct kt_pairs *pairs, GPtrArray *probes);
/*
 * As ktrace_trace_next(). The only events are ends with their durations, and starts that had
 * none.
 */
int kt_pairs_next(struct kt_pairs *pairs, struct ktrace_item *item);

#endif
