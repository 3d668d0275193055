// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>

#include "commands.h"
#include "doctor_checks.h"
#include "format/terminal.h"
#include "listing.h"

static const char *const names[] = { "ok", "warn", "fail" };

static void print_json(const char *check, enum health health, const char *remedy, const char *text)
{
	struct output line = json_line();

	json_string(&line, "check", check);
	json_string(&line, "result", names[health]);
	json_string(&line, "finding", text);
	if (remedy)
		json_string(&line, "remedy", remedy);
	json_print(&line);
}

static void print_text(const char *check, enum health health, const char *remedy, const char *text)
{
	static const char *const colours[] = { GREEN, YELLOW, RED };
	bool colour = terminal_has_colour();
	struct output out = { 0 };

	put_prose(&out, text, strlen(text));
	printf("%s%-4s%s  %-10s  %.*s\n", colour ? colours[health] : "", names[health],
	       colour ? PLAIN : "", check, (int)out.length, out.data);
	if (remedy)
		printf("%18s-> %s\n", "", remedy);
	g_free(out.data);
}

static int run_doctor(int argc, char **argv)
{
	bool json = listing_options(argc, argv);

	operands(argc, argv, 0, 0, NULL);
	return run_checks(json ? print_json : print_text) == HEALTH_FAIL ? EXIT_FAILURE :
									   EXIT_SUCCESS;
}

const struct command cmd_doctor = {
	.name = "doctor",
	.summary = "check that a crash would leave a trace",
	.help = "Usage: ktracectl doctor [OPTION]\n"
		"\n"
		"Check privileges, the module, the kernel and kdump, and say how to mend what is\n"
		"wrong. Nothing is changed. The exit status is 1 if a check fails, and 0 if\n"
		"there are only warnings.\n"
		"\n"
		LISTING_HELP
		"\n"
		"Example:\n"
		"  sudo ktracectl doctor\n",
	.run = run_doctor,
};
