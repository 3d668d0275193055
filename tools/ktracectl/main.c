// SPDX-License-Identifier: GPL-2.0-only
/* Find the command, and speak to the user. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <ktrace/version.h>

#include "ktracectl.h"
#include "output.h"
#include "terminal.h"

static int run_main(int argc, char **argv);

static const struct command *const all_commands[] = {
	&cmd_probe, &cmd_buffer, &cmd_setup, &cmd_start, &cmd_stop, &cmd_status, &cmd_doctor,
	&cmd_symbols, &cmd_offsets, &cmd_read, &cmd_record, &cmd_snapshot, &cmd_show, &cmd_recover,
	NULL,
};

static const struct command cmd_main = {
	.name = "ktracectl",
	.help = "Usage: ktracectl COMMAND [--help] ...\n"
		"       ktracectl --version\n"
		"\n"
		"A flight recorder for the Linux kernel.\n"
		"\n"
		"Examples:\n"
		"  ktracectl probe add do_sys_openat2 filename\n"
		"  ktracectl read --follow\n"
		"  ktracectl recover /var/crash/202601020304/dump.202601020304\n",
	.run = run_main,
};

/* The innermost command, and the words that lead to it. */
static const struct command *current = &cmd_main;
static char current_path[64] = "ktracectl";
static const char *current_origin;

void speak_for(const char *origin)
{
	current_origin = origin;
}

/* Messages quote input and traced text, which must not steer the terminal. */
static void G_GNUC_PRINTF(1, 0) say(const char *format, va_list args)
{
	char *text = g_strdup_vprintf(format, args), *rest = text;
	struct output out = { 0 };

	progress_end();
	while (rest) {
		const char *line = strsep(&rest, current->long_messages ? "\n" : "");

		if (line == text || *line != ' ')
			put(&out, "ktracectl: ");
		if (current_origin) {
			put_prose(&out, current_origin, strlen(current_origin));
			put(&out, ": ");
		}
		put_prose(&out, line, strlen(line));
		put_char(&out, '\n');
	}
	fwrite(out.data, 1, out.length, stderr);
	g_free(out.data);
	g_free(text);
}

void note(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say(format, args);
	va_end(args);
}

int fail(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say(format, args);
	va_end(args);
	return EXIT_FAILURE;
}

int fail_library(void)
{
	return fail("%s", ktrace_error());
}

void usage_error(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say(format, args);
	va_end(args);
	if (!current_origin)
		fprintf(stderr, "Try '%s --help'.\n", current_path);
	exit(EXIT_USAGE);
}

static void print_help(FILE *to, const struct command *const *commands)
{
	fputs(current->help, to);
	if (commands)
		fputs("\nCommands:\n", to);
	for (; commands && *commands; commands++)
		fprintf(to, "  %-9s %s\n", (*commands)->name, (*commands)->summary);
}

static bool is_help(const char *word)
{
	return !strcmp(word, "--help") || !strcmp(word, "-h");
}

char *option_mistake(int option, char **argv)
{
	const char *word = argv[optind - 1];

	if (option == ':')
		return g_strdup_printf("option '%s' needs a value", word);
	if (optopt && !g_str_has_prefix(word, "--"))
		return g_strdup_printf("unknown option '-%c'", optopt);
	return g_strdup_printf("option '%s' is unknown, ambiguous or takes no value", word);
}

int next_option(int argc, char **argv, const char *letters, const struct option *options)
{
	/* The colon, which tells a missing value from a wrong option, goes after any plus. */
	bool plus = *letters == '+';
	char spec[64];
	int option;

	g_snprintf(spec, sizeof(spec), "%s:%s", plus ? "+" : "", letters + plus);
	option = getopt_long(argc, argv, spec, options, NULL);
	if (option != '?' && option != ':')
		return option;
	if (!is_help(argv[optind - 1]))
		usage_error("%s", option_mistake(option, argv));
	print_help(stdout, NULL);
	exit(EXIT_SUCCESS);
}

void no_options(int argc, char **argv)
{
	static const struct option none[] = { {} };

	next_option(argc, argv, "", none);
}

int run_subcommand(int argc, char **argv, const struct command *const *commands)
{
	if (argc < 2 || is_help(argv[1]) || !strcmp(argv[1], "help")) {
		print_help(argc < 2 ? stderr : stdout, commands);
		return argc < 2 ? EXIT_USAGE : EXIT_SUCCESS;
	}
	while (*commands && strcmp((*commands)->name, argv[1]) != 0)
		commands++;
	if (!*commands)
		usage_error("unknown command '%s'", argv[1]);
	current = *commands;
	g_strlcat(current_path, " ", sizeof(current_path));
	g_strlcat(current_path, current->name, sizeof(current_path));
	return current->run(argc - 1, argv + 1);
}

static int run_main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], "--version")) {
		puts("ktracectl " KTRACE_VERSION);
		return EXIT_SUCCESS;
	}
	return run_subcommand(argc, argv, all_commands);
}

static void on_note(const char *text, void *context)
{
	note("%s", text);
}

void show_notes(bool on)
{
	ktrace_set_note_handler(on ? on_note : NULL, NULL);
}

int main(int argc, char **argv)
{
	int status;

	show_notes(true);
	status = cmd_main.run(argc, argv);
	if ((fflush(stdout) || ferror(stdout)) && errno != EPIPE)
		return fail("cannot write the output: %s", g_strerror(errno));
	return status;
}
