// SPDX-License-Identifier: GPL-2.0-only
#include "commands.h"
#include "view.h"

/* The time of its last event or marker. The notes are left for the second reading. */
static uint64_t find_end(const char *path, const char *buffer)
{
	struct ktrace_trace *trace;
	struct ktrace_item item;
	uint64_t end = 1;

	show_notes(false);
	trace = ktrace_trace_open_folder(path, buffer);
	while (trace && ktrace_trace_next(trace, &item) > 0)
		if (item.type == KTRACE_ITEM_EVENT || item.type == KTRACE_ITEM_FREEZE)
			end = MAX(end, item.time);
	ktrace_trace_close(trace);
	show_notes(true);
	return end;
}

static int run_show(int argc, char **argv)
{
	struct ktrace_trace *trace;
	struct view view = { 0 };
	int status;

	view_parse(&view, argc, argv, (struct option){ 0 }, NULL);
	if (argc - optind != 1)
		usage_error("show needs one folder");

	trace = ktrace_trace_open_folder(argv[optind], view.style.buffer);
	if (trace && ktrace_selection_needs_end(view.style.selection, trace))
		view.end = find_end(argv[optind], view.style.buffer);
	status = trace ? view_print(&view, trace) : fail_library();
	ktrace_trace_close(trace);
	view_clear(&view);
	return status;
}

const struct command cmd_show = {
	.name = "show",
	.summary = "print a saved trace",
	.help = "Usage: ktracectl show DIR [OPTION...]\n"
		"\n"
		"Print a folder that record, snapshot or recover wrote, in time order.\n"
		"This needs neither the module nor privileges.\n"
		"\n"
		VIEW_HELP
		"\n"
		"Examples:\n"
		"  ktracectl show trace\n"
		"  ktracectl show trace --probe 'vfs_*' --cpu 1 --format json\n"
		"  ktracectl show trace --since -2s --summary\n"
		"  ktracectl show trace --format perfetto > trace.json\n",
	.run = run_show,
};
