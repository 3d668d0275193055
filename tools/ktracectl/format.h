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
	void (*log)(struct output *out, const struct ktrace_log *log);
	void (*backtrace)(struct output *out, const struct ktrace_item *item);
};

extern const struct format format_text, format_json;

/* This one prints only events, and its output goes through a tally. */
extern const struct format format_folded;

struct tally *tally_new(void);
/* Count the lines in @out, and empty it. */
void tally_lines(struct tally *tally, struct output *out);
void tally_gap(struct tally *tally, const struct ktrace_gap *gap);
/* Replace the lines in @out by the totals, and free @tally. */
void tally_finish(struct tally *tally, struct output *out);

#endif
