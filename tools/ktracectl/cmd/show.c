// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdio.h>

#include "commands.h"
#include "format/members.h"
#include "save.h"
#include "view.h"

/* Between the boots of a history, whose times each start again. */
static void print_boot(const struct view *view, const struct ktrace_trace *trace, unsigned int boot)
{
	const struct ktrace_machine_info *machine =
		ktrace_inventory_machine(ktrace_trace_inventory(trace));
	struct output out = view->style.json ? json_line() : (struct output){ 0 };

	if (view->style.json) {
		json_string(&out, "type", "boot");
		json_key(&out, "boot");
		put_signed(&out, -(int64_t)boot);
		json_string(&out, "kernel", machine->release);
		json_number(&out, "boot_time_ns", machine->real_offset);
		json_print(&out);
		return;
	}
	put_escaped(&out, machine->release, strlen(machine->release));
	put(&out, ", up since ");
	put_date(&out, 0, ktrace_trace_inventory(trace));
	printf("--- boot %d: Linux %.*s ---\n", -(int)boot, (int)out.length, out.data);
	g_free(out.data);
}

static int show_trace(struct view *view, struct ktrace_trace *trace)
{
	if (ktrace_selection_needs_end(view->style.selection, trace))
		view->end = ktrace_trace_find_end(trace);
	return view_print(view, trace);
}

/* A boot may lack the buffer or the probe that was asked for, as long as one has it. */
static int show_boots(struct view *view, const char *const *paths, unsigned int count)
{
	bool shown = false;

	for (unsigned int boot = count; boot--;) {
		struct ktrace_trace *trace = ktrace_trace_open_sources(paths, view->style.buffer,
								       boot);
		int status = EXIT_SUCCESS;

		if (trace && !ktrace_selection_start(view->style.selection, trace, 0)) {
			print_boot(view, trace, boot);
			status = view_print(view, trace);
			shown = true;
		} else if (errno != ENOENT || (!boot && !shown)) {
			status = fail_library();
		}
		ktrace_trace_close(trace);
		if (status)
			return status;
	}
	return EXIT_SUCCESS;
}

static int show(struct view *view, const char *const *paths, const char *chosen)
{
	unsigned int boot =
		chosen ? parse_number("--boot", chosen + (*chosen == '-'), INT32_MAX) : 0;
	unsigned int count = chosen ? 1 : ktrace_count_boots(paths);
	struct ktrace_trace *trace;
	int status;

	if (count > 1 && ktrace_selection_spans_boots(view->style.selection) &&
	    (view->format == &format_text || view->format == &format_json))
		return show_boots(view, paths, count);
	if (count > 1)
		note("this is the last of %u boots; --boot -1 is the one before", count);
	trace = ktrace_trace_open_sources(paths, view->style.buffer, boot);
	status = trace ? show_trace(view, trace) : fail_library();
	ktrace_trace_close(trace);
	return status;
}

static int run_show(int argc, char **argv)
{
	const struct option own = { "boot", required_argument, NULL, 'B' };
	const char *boot = NULL;
	struct view view = { .hides_log = true };
	int status;

	view_parse(&view, argc, argv, own, &boot);
	if (argc == optind)
		usage_error("show needs a folder");
	ktrace_set_progress_handler(show_dump_progress, NULL);
	status = show(&view, (const char *const *)argv + optind, boot);
	view_clear(&view);
	return status;
}

const struct command cmd_show = {
	.name = "show",
	.summary = "print saved traces",
	.help = "Usage: ktracectl show DIR... [DUMP] [OPTION...]\n"
		"\n"
		"Print what record, snapshot, watch or recover saved, in time order. Folders and\n"
		"a dump of one boot are joined, with no event twice.\n"
		"This needs neither the module nor privileges.\n"
		"\n"
		"  -B, --boot N        of a history, only this boot: 0 is the last, -1 the one before\n"
		VIEW_HELP
		"\n"
		"Examples:\n"
		"  ktracectl show trace\n"
		"  ktracectl show trace --probe 'vfs_*' --cpu 1 --format json\n"
		"  ktracectl show trace --since -2s --summary\n"
		"  ktracectl show trace --format perfetto > trace.json\n"
		"  ktracectl show /var/lib/ktrace/history /var/crash/202601020304 --last 100\n",
	.run = run_show,
};
