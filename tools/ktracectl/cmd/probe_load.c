// SPDX-License-Identifier: GPL-2.0-only
#include <libktrace/config.h>

#include "commands.h"
#include "probe_add.h"

static int load(struct ktrace_plan *plan, const char *path, bool dry_run)
{
	int status = ktrace_plan_add_file(plan, path) ? fail_library() : EXIT_SUCCESS;

	if (!status)
		status = probe_carry_out(plan, dry_run);
	else if (ktrace_plan_check(plan))
		fail_library();
	if (status)
		note("no probe was added");
	else if (!ktrace_plan_get(plan, 0))
		note("%s has no probes", strcmp(path, "-") ? path : "stdin");
	return status;
}

static int run_load(int argc, char **argv)
{
	static const struct option options[] = { { "dry-run", no_argument, NULL, 'd' }, {} };
	struct ktrace_control *control;
	struct ktrace_plan *plan;
	bool dry_run = false;
	const char *path;
	int status;

	while (next_option(argc, argv, "", options) != -1)
		dry_run = true;
	path = *operands(argc, argv, 1, 1, "the file");
	control = ktrace_control_open();
	plan = control ? ktrace_plan_new(control) : NULL;
	status = plan ? load(plan, path, dry_run) : fail_library();
	ktrace_plan_free(plan);
	ktrace_control_close(control);
	return status;
}

const struct command cmd_probe_load = {
	.name = "load",
	.summary = "add all the probes of a file, or none",
	.help = "Usage: ktracectl probe load FILE [--dry-run]\n"
		"\n"
		"Each line holds the arguments of 'probe add', quoted as for a shell, or is in the\n"
		"form of tracefs's kprobe_events. '#' starts a comment. FILE may be '-'.\n"
		"\n"
		"Example of a file:\n"
		"  do_sys_openat2 filename --filter 'comm == \"nginx\"'\n"
		"  p:reads vfs_read count=%dx:u64\n"
		"  r:read_done vfs_read $retval:s64\n",
	.run = run_load,
	.long_messages = true,
};
