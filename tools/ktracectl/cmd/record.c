// SPDX-License-Identifier: GPL-2.0-only
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "commands.h"
#include "config/words.h"
#include "save.h"
#include "signals.h"
#include "view.h"

static int end_command(pid_t child, const char *name)
{
	int status;

	/* We were told to stop, or failed, while it still runs. */
	if (waitpid(child, &status, WNOHANG) != child) {
		kill(child, SIGTERM);
		return EXIT_SUCCESS;
	}
	if (WIFSIGNALED(status) && WTERMSIG(status) != SIGINT)
		return fail("%s was killed by signal %d", name, WTERMSIG(status));
	if (WIFEXITED(status) && WEXITSTATUS(status))
		return fail("%s exited with status %d", name, WEXITSTATUS(status));
	return EXIT_SUCCESS;
}

static int record_command(struct ktrace_writer *writer, const char *path, char **command)
{
	pid_t child;
	int err, status;

	stop_on_child();
	err = posix_spawnp(&child, command[0], NULL, NULL, command, environ);
	if (err)
		return fail("cannot run %s: %s", command[0], g_strerror(err));
	status = run_writer(writer, path);
	return end_command(child, command[0]) ?: status;
}

static int run_record(int argc, char **argv)
{
	static const struct option options[] = { OUTPUT_OPTION, BUFFER_OPTION, MAX_SIZE_OPTION, { 0 } };
	const char *output = NULL, *buffer = NULL;
	struct ktrace_writer *writer;
	struct ktrace_trace *trace;
	uint64_t max_size = 0;
	int option, status;

	while ((option = next_option(argc, argv, "+o:", options)) != -1)
		if (option == 'o')
			output = optarg;
		else if (option == 'm')
			check_usage(kt_parse_size("--max-size", optarg, INT64_MAX, &max_size));
		else
			buffer = optarg;
	if (!output)
		usage_error("record needs -o DIR");
	if (optind < argc) {
		g_autofree char *program = g_find_program_in_path(argv[optind]);

		/* Now, so that a misspelt command leaves no folder in the way of the next try. */
		if (!program)
			return fail("cannot run %s: there is no such program", argv[optind]);
	}

	trace = ktrace_trace_open_live(buffer, true);
	if (!trace)
		return fail_library();
	stop_on_signals(trace);
	writer = max_size ? ktrace_writer_open_history(trace, output, max_size) :
			    ktrace_writer_open(trace, output, KTRACE_FORM_STREAMS);
	if (!writer)
		status = fail_library();
	else if (optind < argc)
		status = record_command(writer, output, argv + optind);
	else
		status = run_writer(writer, output);
	stop_on_signals(NULL);
	ktrace_writer_close(writer);
	ktrace_trace_close(trace);
	return status;
}

const struct command cmd_record = {
	.name = "record",
	.summary = "stream events to a folder",
	.help = "Usage: ktracectl record -o DIR [OPTION...] [-- COMMAND [ARG...]]\n"
		"\n"
		"Move events to a CTF folder, from those that the buffers hold now until Ctrl-C\n"
		"or the end of COMMAND. The whole machine is recorded, not just COMMAND.\n"
		"\n"
		"  -o, --output DIR    the folder; it must be new or empty\n"
		"  --max-size SIZE     keep only the newest events, in that much of the disk.\n"
		"                      DIR is then a history, in which a later run goes on\n"
		BUFFER_HELP
		"\n"
		"Examples:\n"
		"  ktracectl record -o trace -- make -j8\n"
		"  ktracectl record -o history --max-size 1G --buffer io\n",
	.run = run_record,
};
