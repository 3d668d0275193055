// SPDX-License-Identifier: GPL-2.0-only
#include <libktrace/control.h>

#include "commands.h"
#include "view.h"

static int run_mark(int argc, char **argv)
{
	static const struct option options[] = { BUFFER_OPTION, {} };
	struct ktrace_control *control;
	g_autofree char *text = NULL;
	const char *buffer = NULL;
	bool failed;

	while (next_option(argc, argv, "", options) != -1)
		buffer = optarg;
	text = g_strjoinv(" ", operands(argc, argv, 1, argc, "the text"));
	control = ktrace_control_open();
	failed = !control || ktrace_mark(control, buffer, text);
	ktrace_control_close(control);
	return failed ? fail_library() : EXIT_SUCCESS;
}

const struct command cmd_mark = {
	.name = "mark",
	.summary = "put a line of text in the timeline",
	.help = "Usage: ktracectl mark TEXT... [--buffer NAME]\n"
		"\n"
		"Record an event of the probe 'mark', with up to 2047 bytes of text.\n"
		"\n"
		"  --buffer NAME       record there, instead of in 'default'\n"
		"\n"
		"Example:\n"
		"  ktracectl mark 'deploy of 4.2 begins'\n",
	.run = run_mark,
};
