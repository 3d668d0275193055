// SPDX-License-Identifier: GPL-2.0-only
#include "commands.h"
#include "format/report.h"
#include "save.h"

static void parse_options(int argc, char **argv, struct report_options *chosen)
{
	static const char * const tasks[] = { "blocked", "all", NULL };
	static const char * const formats[] = { "text", "json", NULL };
	static const struct option options[] = { { "tasks", required_argument, NULL, 't' },
						 { "log", required_argument, NULL, 'l' },
						 { "last", required_argument, NULL, 'n' },
						 { "debug-info", required_argument, NULL, 'd' },
						 { "format", required_argument, NULL, 'f' },
						 {} };
	int option;

	while ((option = next_option(argc, argv, "", options)) != -1)
		if (option == 't')
			chosen->all_tasks = parse_choice("--tasks", optarg, tasks);
		else if (option == 'l')
			chosen->log_lines = strcmp(optarg, "all") ?
					    parse_number("--log", optarg, UINT32_MAX) : UINT32_MAX;
		else if (option == 'n')
			chosen->last_events = parse_number("--last", optarg, INT32_MAX / 2);
		else if (option == 'd')
			chosen->debug_info = optarg;
		else
			chosen->json = parse_choice("--format", optarg,
						    formats);
	if (!chosen->last_events)
		usage_error("--last must be at least 1");
}

static int run_report(int argc, char **argv)
{
	struct report_options options = { .log_lines = REPORT_LOG_FROM_TROUBLE,
					  .last_events = REPORT_LAST_EVENTS };
	struct ktrace_trace *trace;
	int status;

	parse_options(argc, argv, &options);
	ktrace_set_progress_handler(show_dump_progress, NULL);
	trace = ktrace_trace_open_any((const char *const *)operands(argc, argv, 1, argc,
								    "a dump or a folder"));
	status = trace ? print_report(trace, &options, stdout) : fail_library();
	ktrace_trace_close(trace);
	return status;
}

const struct command cmd_report = {
	.name = "report",
	.summary = "say why a machine died, from any dump",
	.help = "Usage: ktracectl report DUMP|DIR... [OPTION...]\n"
		"\n"
		"Print the cause, where it happened, what each CPU was running, the blocked tasks\n"
		"and what they wait for, and the log with the last events. The machine need not\n"
		"have had ktrace. DUMP is as for 'recover'; DIR is what that or 'watch' saved.\n"
		"\n"
		"  --tasks WHICH       blocked, with their holders; or all\n"
		"  --log N             the log's last N lines, or all; not from its first trouble on\n"
		"  --last N            the last N events, not 100\n"
		"  --debug-info PATH   a vmlinux, a module or a folder of them, for files and\n"
		"                      lines; not /usr/lib/debug\n"
		"  --format FORMAT     text, or json: one object a line\n"
		"\n"
		"Examples:\n"
		"  ktracectl report /var/crash/202601020304\n"
		"  ktracectl report vmcore --tasks all --debug-info ~/linux\n",
	.run = run_report,
};
