// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <libktrace/why.h>

#include "commands.h"
#include "format/json_writer.h"
#include "format/terminal.h"
#include "format/text.h"

static void put_function(struct output *out, const struct ktrace_why_step *step, const char *after)
{
	put_escaped(out, step->symbol, strlen(step->symbol));
	put(out, after);
	if (!*step->module)
		return;
	put(out, " [");
	put_escaped(out, step->module, strlen(step->module));
	put_char(out, ']');
}

static void print_text(const struct ktrace_why *why)
{
	struct output out = { 0 };

	put(&out, strcmp(why->call, "netlink") ? why->call : "A netlink request");
	put(&out, strcmp(why->call, "netlink") ? "() failed with " : " failed with ");
	text_put_errno(&out, why->error);
	put(&out, " in ");
	put_escaped(&out, why->comm, strlen(why->comm));
	put(&out, why->unfinished ? ". The error came from or through " : ". The error came from ");
	put_function(&out, &why->path[why->nr_steps - 1], "");
	put(&out, ":\n");
	for (size_t i = 0; i < why->nr_steps; i++) {
		memset(output_extend(&out, 2 * i + 2), ' ', 2 * i + 2);
		put_function(&out, &why->path[i], "()");
		put(&out, why->path[i].error ? " = " : "");
		if (why->path[i].error)
			text_put_errno(&out, why->path[i].error);
		put_char(&out, '\n');
	}
	fwrite(out.data, 1, out.length, stdout);
	g_free(out.data);
}

static void print_json(const struct ktrace_why *why)
{
	const struct ktrace_why_step *origin = &why->path[why->nr_steps - 1];
	struct output line = json_line();

	json_string(&line, "type", "why");
	json_string(&line, "syscall", why->call);
	json_number(&line, "errno", why->error);
	json_string_or_null(&line, "error", strerrorname_np((int)why->error));
	json_string(&line, "comm", why->comm);
	json_string(&line, "function", origin->symbol);
	json_string(&line, "module", origin->module);
	json_open(&line, "path", '[');
	for (unsigned int i = 0; i < why->nr_steps; i++)
		json_string(&line, NULL, why->path[i].symbol);
	put_char(&line, ']');
	json_bool(&line, "guessed", why->guessed);
	json_string_or_null(&line, "unfinished", why->unfinished);
	json_number(&line, "runs", why->runs);
	json_print(&line);
}

static int explain_failure(char **command, const char *syscall, bool json)
{
	struct ktrace_control *control = ktrace_control_open();
	struct ktrace_why *why;
	int status;

	if (!control)
		return fail_library();
	note("this runs the command again for as long as it fails, up to %d times",
	     KTRACE_WHY_MAX_RUNS);
	busy("following the error");
	why = ktrace_why(control, command, syscall);
	busy(NULL);
	status = why ? EXIT_SUCCESS : fail_library();
	if (why)
		(json ? print_json : print_text)(why);
	fflush(stdout);
	if (why && why->guessed)
		note("other calls failed too, and the command's message names none; --syscall NAME chooses");
	if (why && why->unfinished)
		status = fail("it may come from further down, as %s", why->unfinished);
	ktrace_why_free(why);
	ktrace_control_close(control);
	return status;
}

static int run_why(int argc, char **argv)
{
	static const struct option options[] = {
		{ "syscall", required_argument, NULL, 's' },
		{ "format", required_argument, NULL, 'f' }, {}
	};
	const char *syscall = NULL;
	bool json = false;
	int option;

	while ((option = next_option(argc, argv, "+", options)) != -1)
		if (option == 's')
			syscall = g_strstrip(optarg);
		else
			json = parse_choice("--format", optarg,
					    (const char *const[]){ "text", "json", NULL });
	return explain_failure(operands(argc, argv, 1, argc, "the command"), syscall, json);
}

const struct command cmd_why = {
	.name = "why",
	.summary = "name the kernel function that makes a command fail",
	.help = "Usage: ktracectl why [OPTION...] -- COMMAND [ARG...]\n"
		"\n"
		"Find the system call that makes COMMAND fail, and follow its error down to the\n"
		"function that first returned it. COMMAND is run several times for that, so it\n"
		"must be safe to repeat. No probe is left behind.\n"
		"\n"
		"  --syscall NAME      follow a failure of this system call, or of 'netlink'\n"
		"  --format FORMAT     text or json\n"
		"\n"
		"Examples:\n"
		"  ktracectl why -- mount -t tmpfs -o size=x none /mnt\n"
		"  ktracectl why --syscall ioctl -- fstrim /boot\n",
	.run = run_why,
};
