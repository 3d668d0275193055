// SPDX-License-Identifier: GPL-2.0-only
#include "commands.h"
#include "save.h"
#include "view.h"

static int run_snapshot(int argc, char **argv)
{
	static const struct option options[] = {
		{ "raw", no_argument, NULL, 'r' },
		{ "lttng", no_argument, NULL, 'l' },
		OUTPUT_OPTION,
		BUFFER_OPTION,
		{ 0 }
	};
	const char *output = NULL, *buffer = NULL;
	struct ktrace_trace *trace;
	enum ktrace_form form = KTRACE_FORM_STREAMS;
	int option, status;

	while ((option = next_option(argc, argv, "o:", options)) != -1)
		if (option == 'o')
			output = optarg;
		else if (option == 'r')
			form = MAX(form, KTRACE_FORM_RAW);
		else if (option == 'l')
			form = KTRACE_FORM_LTTNG;
		else
			buffer = optarg;
	if (optind < argc)
		usage_error("snapshot takes no argument, but got '%s'", argv[optind]);
	if (!output)
		usage_error("snapshot needs -o DIR");

	trace = ktrace_trace_open_rings(buffer, false);
	status = trace ? save_trace(trace, output, form) : fail_library();
	ktrace_trace_close(trace);
	return status;
}

const struct command cmd_snapshot = {
	.name = "snapshot",
	.summary = "save what the buffers hold, and leave it there",
	.help = "Usage: ktracectl snapshot -o DIR [--raw] [--lttng] [--buffer NAME]\n"
		"\n"
		"Copy the buffers to a CTF folder. Recording goes on, and nothing is consumed.\n"
		"\n"
		"  -o, --output DIR    the folder; it must be new or empty\n"
		RAW_HELP
		BUFFER_HELP
		"\n"
		"Examples:\n"
		"  ktracectl snapshot -o trace && ktracectl show trace --last 100\n",
	.run = run_snapshot,
};
