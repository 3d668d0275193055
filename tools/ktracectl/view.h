/* SPDX-License-Identifier: GPL-2.0-only */
/* What the commands that print or save a trace share. */
#ifndef KTRACECTL_VIEW_H
#define KTRACECTL_VIEW_H

#include "format.h"
#include "ktracectl.h"

/* Which items to print, and how. Starts zeroed. */
struct view {
	const char *buffer;
	const struct format *format;
	uint64_t last;
	GPtrArray *probes;	/* these three are NULL for all */
	GHashTable *cpus;
	GHashTable *tids;
};

enum view_option {
	OPT_BUFFER = 0x100,
	OPT_FORMAT,
	OPT_LAST,
	OPT_PROBE,
	OPT_CPU,
	OPT_TID,
};

#define BUFFER_OPTION	{ "buffer", required_argument, NULL, OPT_BUFFER }
#define OUTPUT_OPTION	{ "output", required_argument, NULL, 'o' }
#define VIEW_OPTIONS \
	BUFFER_OPTION, \
	{ "format", required_argument, NULL, OPT_FORMAT }, \
	{ "last", required_argument, NULL, OPT_LAST }, \
	{ "probe", required_argument, NULL, OPT_PROBE }, \
	{ "cpu", required_argument, NULL, OPT_CPU }, \
	{ "tid", required_argument, NULL, OPT_TID }

#define BUFFER_HELP	"  --buffer NAME       only this buffer, not all of them\n"
#define VIEW_HELP \
	BUFFER_HELP \
	"  --format text|json  json is one object a line\n" \
	"  --last N            only the last N events\n" \
	"  --probe NAME        only this probe's events; may be a glob, or repeated\n" \
	"  --cpu N             only this CPU's; may be repeated\n" \
	"  --tid N             only this thread's; may be repeated\n"

/* Take one of VIEW_OPTIONS, with its argument in optarg. */
void view_option(struct view *view, int option);
void view_clear(struct view *view);

/* These return an exit status. */
int view_print(const struct view *view, struct ktrace_trace *trace);
int save_trace(struct ktrace_trace *trace, const char *path, bool raw);
int run_writer(struct ktrace_writer *writer, const char *path);

/* Have Ctrl-C and its like stop @trace. Call it with NULL before closing that. */
void stop_on_signals(struct ktrace_trace *trace);

/* Have the exit of a child stop it too. */
void stop_on_child(void);

#endif
