// SPDX-License-Identifier: GPL-2.0-only
/* start, and its twin stop. */
#include <stdlib.h>
#include <libktrace/control.h>

#include "commands.h"

static int run(int argc, char **argv)
{
	static const struct option options[] = { { "buffer", required_argument, NULL, 'b' }, {} };
	bool start = !strcmp(argv[0], cmd_start.name), failed;
	struct ktrace_control *control;
	const char *buffer = NULL;

	while (next_option(argc, argv, "", options) != -1)
		buffer = optarg;
	operands(argc, argv, 0, 0, NULL);
	control = ktrace_control_open();
	failed = !control || ktrace_buffer_run(control, buffer, start);
	ktrace_control_close(control);
	return failed ? fail_library() : EXIT_SUCCESS;
}

const struct command cmd_start = {
	.name = "start",
	.summary = "resume recording after a stop or a freeze",
	.help = "Usage: ktracectl start [--buffer NAME]\n"
		"\n"
		"Resume recording in all buffers, or in one.\n"
		"\n"
		"Example:\n"
		"  ktracectl start --buffer io\n",
	.run = run,
};

const struct command cmd_stop = {
	.name = "stop",
	.summary = "pause recording, keeping the events and the probes",
	.help = "Usage: ktracectl stop [--buffer NAME]\n"
		"\n"
		"Pause recording in all buffers, or in one. Hits meanwhile count as dropped.\n"
		"\n"
		"Example:\n"
		"  ktracectl stop && ktracectl snapshot -o trace\n",
	.run = run,
};
