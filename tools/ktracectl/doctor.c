// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>

#include "doctor.h"
#include "listing.h"
#include "output.h"
#include "terminal.h"

static const char *const names[] = { "ok", "warn", "fail" };
static bool json, failed;

static void print_json(const char *check, enum health health, const char *remedy, const char *text)
{
	json_object *object = json_object_new_object();

	json_put_string(object, "check", check);
	json_put_string(object, "result", names[health]);
	json_put_string(object, "finding", text);
	if (remedy)
		json_put_string(object, "remedy", remedy);
	json_print(object);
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

void report(const char *check, enum health health, const char *remedy, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list args;

	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	failed |= health == HEALTH_FAIL;
	(json ? print_json : print_text)(check, health, remedy, text);
}

static int run_doctor(int argc, char **argv)
{
	json = listing_options(argc, argv);
	operands(argc, argv, 0, 0, NULL);
	run_checks();
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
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
