/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACECTL_FORMAT_H
#define KTRACECTL_FORMAT_H

#include <libktrace/trace.h>

#include "output.h"
#include "times.h"

enum time_style { TIME_MONOTONIC, TIME_WALL, TIME_DELTA };

struct style {
	enum time_style time;
	bool colour;
	bool json;			/* of a summary */
	unsigned int name_width;	/* to which probes' names are padded */
	const char *buffer;		/* the one to show, or NULL for all */
	GPtrArray *probes;		/* globs of the probes to show, or NULL for all */
};

bool style_shows(const struct style *style, const struct ktrace_probe_entry *probe);

/* NULL unless the probe is a return's. */
const struct ktrace_value *event_duration(const struct ktrace_event *event);

void add_gap(struct ktrace_gap *sum, const struct ktrace_gap *gap);
/* For g_free(), or NULL if nothing is missing. */
char *gap_text(const struct ktrace_gap *gap);

/*
 * One way to print items; all but @label, @event and @gap are optional. --last cuts
 * the output between items, so what one writes must not need what those before wrote.
 * A process prints one trace, and a format keeps its state in static variables.
 */
struct format {
	/* What this writes is never cut. Both arguments last until @finish has returned. */
	void (*start)(struct output *out, struct ktrace_trace *trace, const struct style *style);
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
	/* For a format that counts: takes what the items wrote, in place of stdout. */
	void (*digest)(struct output *out);
	void (*finish)(struct output *out);
};

extern const struct format format_text, format_json, format_perfetto, format_folded;
extern const struct format format_summary;

#endif
