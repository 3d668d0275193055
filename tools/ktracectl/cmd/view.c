// SPDX-License-Identifier: GPL-2.0-only
/* The options of the commands that print a trace. */
#include "command.h"
#include "format/json_writer.h"
#include "format/print.h"
#include "view.h"

enum {
	OPT_RAW = 0x100, OPT_LTTNG, OPT_LAST_BOOT, OPT_DISCARD,
	/* From here on, only for printing. */
	OPT_FORMAT, OPT_SUMMARY, OPT_TIME, OPT_SINCE, OPT_UNTIL, OPT_LAST, OPT_PROBE, OPT_CPU,
	OPT_TID, OPT_FILTER, OPT_PAIR, OPT_KEY, OPT_ERRORS, OPT_GROUP_BY, OPT_SUM, OPT_UNENDED,
	OPT_LOG,
};

static void take_option(struct view *view, int option)
{
	static const struct format *const formats[] = {
		&format_text, &format_json, &format_perfetto, &format_folded, &format_tree,
	};
	static const char *const names[] = { "text", "json", "perfetto", "folded", "tree", NULL };
	static const char *const times[] = {
		[TIME_MONOTONIC] = "monotonic", [TIME_WALL] = "wall", [TIME_DELTA] = "delta", NULL,
	};
	struct ktrace_selection *selection = view->style.selection;
	uint64_t last;

	view->for_printing |= option >= OPT_FORMAT;
	switch (option) {
	case 'b':
		view->style.buffer = optarg;
		break;
	case OPT_FORMAT:
		view->format = formats[parse_choice("--format", optarg, names)];
		break;
	case OPT_SUMMARY:
		view->summary = true;
		break;
	case OPT_ERRORS:
		view->errors = true;
		break;
	case OPT_TIME:
		view->style.time = parse_choice("--time", optarg, times);
		break;
	case OPT_SINCE:
		check_usage(ktrace_select_since(selection, optarg));
		break;
	case OPT_UNTIL:
		check_usage(ktrace_select_until(selection, optarg));
		view->has_until = true;
		break;
	case OPT_LAST:
		last = parse_number("--last", optarg, INT32_MAX / 2);
		if (!last)
			usage_error("--last must be at least 1");
		ktrace_select_last(selection, last);
		view->has_last = true;
		break;
	case OPT_PROBE:
		ktrace_select_probe(selection, optarg);
		break;
	case OPT_CPU:
		ktrace_select_cpu(selection, parse_number("--cpu", optarg, INT32_MAX));
		break;
	case OPT_TID:
		ktrace_select_tid(selection, parse_number("--tid", optarg, INT32_MAX));
		break;
	case OPT_FILTER:
		ktrace_select_filter(selection, optarg);
		break;
	case OPT_PAIR:
		view->pair = optarg;
		break;
	case OPT_KEY:
		view->key = optarg;
		break;
	case OPT_GROUP_BY:
		if (view->group_by)
			usage_error("--group-by comes once: put commas between the values");
		view->group_by = optarg;
		break;
	case OPT_SUM:
		if (view->sum)
			usage_error("--sum comes once");
		view->sum = optarg;
		break;
	case OPT_UNENDED:
		ktrace_select_unended(selection);
		view->unended = true;
		break;
	case OPT_LOG:
		view->log = true;
		break;
	case OPT_LAST_BOOT:
		view->last_boot = true;
		break;
	case OPT_DISCARD:
		view->discard = true;
		break;
	case OPT_RAW:
		view->form = MAX(view->form, KTRACE_FORM_RAW);
		break;
	case OPT_LTTNG:
		view->form = KTRACE_FORM_LTTNG;
		break;
	}
}

static void resolve_groups(struct view *view)
{
	view->style.folded = view->format == &format_folded;
	if (view->format != &format_text && view->format != &format_json && !view->style.folded)
		usage_error("--group-by and --sum come as text, json or folded, and not with --summary or --errors");
	if (view->style.folded && !view->group_by)
		view->group_by = "comm,stack";
	view->format = &format_groups;
}

static void resolve_format(struct view *view)
{
	view->format = view->format ?: &format_text;
	view->style.json = view->format == &format_json;
	if (view->errors && (view->summary || view->pair || view->style.time ||
			     view->format == &format_perfetto || view->format == &format_folded))
		usage_error("--errors comes as text or json, and not with --summary, --pair or --time");
	if (view->errors)
		view->format = &format_errors;
	if (view->style.time == TIME_DELTA && view->format == &format_tree)
		usage_error("a tree's lines are not in the order of their times, so they have no delta");
	if (view->style.time != TIME_MONOTONIC && view->format != &format_text &&
	    view->format != &format_tree)
		usage_error("--time is for text; the other formats have monotonic times");
	if (view->summary && view->format != &format_text && !view->style.json)
		usage_error("--summary comes as text or json");
	if (view->summary)
		view->format = &format_summary;
	if (view->group_by || view->sum)
		resolve_groups(view);
}

bool view_parse(struct view *view, int argc, char **argv, struct option own,
		const char **argument)
{
	const char letters[] = { (char)own.val, own.has_arg ? ':' : 0, 0 };
	const struct option options[] = {
		BUFFER_OPTION,
		{ "format", required_argument, NULL, OPT_FORMAT },
		{ "summary", no_argument, NULL, OPT_SUMMARY },
		{ "errors", no_argument, NULL, OPT_ERRORS },
		{ "time", required_argument, NULL, OPT_TIME },
		{ "since", required_argument, NULL, OPT_SINCE },
		{ "until", required_argument, NULL, OPT_UNTIL },
		{ "last", required_argument, NULL, OPT_LAST },
		{ "probe", required_argument, NULL, OPT_PROBE },
		{ "cpu", required_argument, NULL, OPT_CPU },
		{ "tid", required_argument, NULL, OPT_TID },
		{ "filter", required_argument, NULL, OPT_FILTER },
		{ "pair", required_argument, NULL, OPT_PAIR },
		{ "key", required_argument, NULL, OPT_KEY },
		{ "unended", no_argument, NULL, OPT_UNENDED },
		{ "group-by", required_argument, NULL, OPT_GROUP_BY },
		{ "sum", required_argument, NULL, OPT_SUM },
		{ "log", no_argument, NULL, OPT_LOG },
		own,
		{ view->takes_raw ? "raw" : NULL, no_argument, NULL, OPT_RAW },
		{ "lttng", no_argument, NULL, OPT_LTTNG },
		{ view->takes_last_boot ? "last-boot" : NULL, no_argument, NULL, OPT_LAST_BOOT },
		{ "discard", no_argument, NULL, OPT_DISCARD },
		{ 0 }
	};
	bool given = false;
	int option;

	view->style.selection = ktrace_selection_new();
	while ((option = next_option(argc, argv, letters, options)) != -1) {
		if (option != own.val)
			take_option(view, option);
		else if (argument)
			*argument = optarg;
		given |= option == own.val;
	}
	resolve_format(view);
	if (!view->pair != !view->key)
		usage_error("--pair START,END and --key FIELD go together");
	if (view->unended && !view->pair)
		usage_error("--unended is for --pair");
	if (view->pair)
		ktrace_select_pairs(view->style.selection, view->pair, view->key);
	return given;
}

void view_clear(struct view *view)
{
	ktrace_selection_free(view->style.selection);
}

static void print_ending(const struct view *view, const struct ktrace_machine_info *machine)
{
	struct output line;

	if (view->format == &format_json) {
		line = json_line();
		json_string(&line, "type", "end");
		json_string(&line, "ended", ktrace_ending_name(machine->ending));
		json_number(&line, "ts", machine->clocks.monotonic);
		json_string(&line, "kernel", machine->release);
		json_print(&line);
	} else if (view->format == &format_text || view->format == &format_tree) {
		printf("--- that boot ended %s ---\n", ending_text(machine->ending));
	} else {
		note("that boot ended %s", ending_text(machine->ending));
	}
}

int view_print(const struct view *view, struct ktrace_trace *trace)
{
	const struct ktrace_machine_info *machine =
		ktrace_inventory_machine(ktrace_trace_inventory(trace));
	struct style style = view->style;
	int status;

	/* Where the machine has died, its last words belong to its last events. */
	if (view->has_last && !view->log && view->hides_log && !machine->panic.cause &&
	    !machine->ending)
		ktrace_select_no_log(style.selection);
	if (ktrace_selection_start(style.selection, trace, view->end))
		return fail_library();
	if (view->format == &format_groups) {
		style.groups = ktrace_groups_new(trace, view->group_by, view->sum);
		if (!style.groups)
			return fail_library();
	}
	status = print_trace(view->format, style, trace);
	ktrace_groups_free(style.groups);
	if (status == EXIT_SUCCESS && machine->ending)
		print_ending(view, machine);
	return status;
}
