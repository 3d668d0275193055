/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACECTL_FORMAT_H
#define KTRACECTL_FORMAT_H

#include <libktrace/trace.h>

#include "output.h"

/* One way to print items. */
struct format {
	/* What all events of a probe say of it. This is worked out once, */
	void (*label)(struct output *out, const struct ktrace_probe_entry *probe);
	/* and given back with each of them. */
	void (*event)(struct output *out, struct ktrace_trace *trace,
		      const struct ktrace_item *item, const struct output *label);
	void (*gap)(struct output *out, const struct ktrace_item *item);
	/* @probe is the one that froze a buffer, or NULL. */
	void (*marker)(struct output *out, const struct ktrace_item *item, const char *cause,
		       const struct ktrace_probe_entry *probe);
};

extern const struct format format_text, format_json;

static inline const char *frame_name(struct ktrace_trace *trace, const struct ktrace_item *item,
				     unsigned int i)
{
	const struct ktrace_stack *stack = item->event.stack;

	return ktrace_trace_name(trace, stack->frames[i], item->time, stack->exact >> i & 1);
}

#endif
