/* SPDX-License-Identifier: GPL-2.0-only */
/* A filter over the values that events have. */
#ifndef KT_EVENT_FILTER_H
#define KT_EVENT_FILTER_H

#include <glib.h>
#include <libktrace/trace.h>

struct kt_event_filter;

/* NULL, with an error set, if @text is wrong for all @probes, or none has one of its names. */
struct kt_event_filter *kt_event_filter_new(const char *text, const GPtrArray *probes);
void kt_event_filter_free(struct kt_event_filter *filter);
bool kt_event_filter_passes(struct kt_event_filter *filter, const struct ktrace_item *item);

#endif
