// SPDX-License-Identifier: GPL-2.0-only
#include "commands.h"
#include "format/report.h"
#include "save.h"

/* Returns true for --live. */
static bool parse_options(int argc, char **argv, struct report_options *chosen, int *boot)
{
	static const char * const tasks[] = { "blocked", "all", NULL };
	static const char * const formats[] = { "text", "json", NULL };
	static const struct option options[] = {
		{ "live", no_argument, NULL, 'L' }, { "section", required_argument, NULL, 's' },
		{ "task", required_argument, NULL, 'T' }, { "tasks", required_argument, NULL, 't' },
		{ "log", required_argument, NULL, 'l' }, { "last", required_argument, NULL, 'n' },
		{ "debug-info", required_argument, NULL, 'd' },
		{ "boot", required_argument, NULL, 'B' },
		{ "format", required_argument, NULL, 'f' }, {}
	};
	const char *task = NULL;
	bool live = false;
	int option;

	while ((option = next_option(argc, argv, "", options)) != -1)
		if (option == 'L')
			live = true;
		else if (option == 's')
			chosen->sections = optarg;
		else if (option == 'T')
			task = optarg;
		else if (option == 't')
			chosen->all_tasks = parse_choice("--tasks", optarg, tasks);
		else if (option == 'l')
			chosen->log_lines = strcmp(optarg, "all") ?
					    parse_number("--log", optarg, UINT32_MAX) : UINT32_MAX;
		else if (option == 'n')
			chosen->last_events = parse_number("--last", optarg, INT32_MAX / 2);
		else if (option == 'd')
			chosen->debug_info = optarg;
		else if (option == 'B')
			*boot = (int)parse_number("--boot", optarg + (*optarg == '-'), INT32_MAX);
		else
			chosen->json = parse_choice("--format", optarg, formats);
	if (!chosen->last_events)
		usage_error("--last must be at least 1");
	chosen->task = task ? parse_number("--task", task, UINT32_MAX) : 0;
	if (task && !chosen->task)
		usage_error("each CPU has a task 0; --section cpus shows them");
	if (task && chosen->sections)
		usage_error("give --task or --section, not both");
	return live;
}

static int run_report(int argc, char **argv)
{
	struct report_options options = { .log_lines = REPORT_LOG_FROM_TROUBLE,
					  .last_events = REPORT_LAST_EVENTS };
	int boot = -1;
	bool live = parse_options(argc, argv, &options, &boot);
	g_autofree char *source = NULL, *with_boot = NULL;
	struct ktrace_trace *trace;
	char **paths;
	int status;

	if (live && (optind < argc || boot >= 0))
		usage_error("--live takes no dump and no --boot");
	paths = operands(argc, argv, !live, argc, "a dump, a log or a folder");
	source = report_source((const char *const *)paths);
	if (boot >= 0)
		with_boot = g_strdup_printf("%s --boot %d", source, -boot);
	options.source = live ? "--live" : with_boot ?: source;
	ktrace_set_progress_handler(show_dump_progress, NULL);
	trace = live ? ktrace_trace_open_running() :
		       ktrace_trace_open_remains((const char *const *)paths,
						 options.debug_info, boot);
	status = trace ? print_report(trace, &options, stdout) : fail_library();
	ktrace_trace_close(trace);
	return status;
}

const struct command cmd_report = {
	.name = "report",
	.summary = "say why a machine died, from a dump or a log",
	.help = "Usage: ktracectl report DUMP|LOG|DIR... [OPTION...]\n"
		"       ktracectl report --live [OPTION...]\n"
		"\n"
		"Print a verdict with its evidence; then where it happened, what each CPU was\n"
		"running, the blocked tasks, and the log with the last events. The machine need\n"
		"not have had ktrace. DUMP is as for 'recover'; DIR is what that or 'watch' saved.\n"
		"LOG is from dmesg, the journal, syslog, netconsole or a serial console, or is a\n"
		"folder of pstore's; - is standard input.\n"
		"\n"
		"  --live              read the running kernel, by /proc/kcore\n"
		"  --section NAMES     print only these tables, such as tasks,resources; or all\n"
		"  --task TID          print only this task, and those that it waits for\n"
		"  --tasks WHICH       blocked, with their holders; or all, and fold nothing\n"
		"  --log N             the log's last N lines, or all; not those of the verdict\n"
		"  --last N            the last N events, not 100\n"
		"  --debug-info PATH   a vmlinux, a module or a folder of them, for files and\n"
		"                      lines; not /usr/lib/debug. A vmlinux or a file of BTF also\n"
		"                      stands in for symbols or types that the dump lacks\n"
		"  --boot N            of a log with several boots: 0 is the last, -1 the one before\n"
		"  --format FORMAT     text, or json: one object a line\n"
		"\n"
		"Examples:\n"
		"  ktracectl report /var/crash/202601020304\n"
		"  ktracectl report vmcore --tasks all --debug-info ~/linux\n"
		"  journalctl -k -b -1 | ktracectl report -\n"
		"  ktracectl report --live --section tasks,resources\n",
	.run = run_report,
};
