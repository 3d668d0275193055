// SPDX-License-Identifier: GPL-2.0-only
/* Probe files: a line is the arguments of 'probe add', or is in kprobe_events form. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "probe.h"

#define MAX_LINE	65536
#define BYTE_ORDER_MARK	"\xef\xbb\xbf"

/* p, r or rMAXACTIVE, then an optional :[GROUP/]NAME, then a space. */
static bool is_kprobe_event(const char *line)
{
	const char *rest = line + 1 + (*line == 'r' ? strspn(line + 1, "0123456789") : 0);

	return (*line == 'p' || *line == 'r') && (*rest == ':' || g_ascii_isspace(*rest));
}

/* Returns the same probe in our own words. */
static char **translate_kprobe_event(char *line)
{
	GStrvBuilder *builder = g_strv_builder_new();
	char *word, *name, *rest, **words;
	unsigned int position = 0;

	*strchrnul(line, '#') = '\0';
	word = strtok_r(line, " \t", &rest);
	name = strchr(word, ':');
	if (name) {
		*name++ = '\0';
		name = strchr(name, '/') ? strchr(name, '/') + 1 : name;
	}
	if (name && *name)
		g_strv_builder_add_many(builder, "--name", name, NULL);
	if (*word == 'r')
		g_strv_builder_add(builder, "--return");
	if (word[1] && strcmp(word + 1, "0") != 0)
		g_strv_builder_add_many(builder, "--max-active", word + 1, NULL);

	word = strtok_r(NULL, " \t", &rest);
	if (word && g_str_has_suffix(word, "%return")) {
		*strrchr(word, '%') = '\0';
		g_strv_builder_add(builder, "--return");
	}
	g_strv_builder_add_many(builder, "--", word, NULL);
	while ((word = strtok_r(NULL, " \t", &rest))) {
		/* tracefs calls a fetch without a name after its position. */
		position++;
		name = strchr(word, '=') || g_ascii_isalpha(*word) || !strcmp(word, "$arg*") ?
		       g_strdup(word) : g_strdup_printf("arg%u=%s", position, word);
		g_strv_builder_add(builder, name);
		g_free(name);
	}
	words = g_strv_builder_end(builder);
	g_strv_builder_unref(builder);
	return words;
}

/* Returns NULL, or what is wrong for g_free(). */
static char *parse_words(char **argv, struct ktrace_probe_spec *spec,
			 struct ktrace_location **location)
{
	int option, argc = g_strv_length(argv);
	char *mistake = NULL;

	optind = 0;
	while (!mistake && (option = getopt_long(argc, argv, ":", probe_options, NULL)) != -1)
		mistake = option == '?' || option == ':' ? option_mistake(option, argv) :
							   probe_option(spec, option, optarg);
	if (mistake)
		return mistake;
	if (optind == argc)
		return g_strdup("the location is missing");
	*location = ktrace_location_parse(argv[optind]);
	spec->location = *location;
	spec->fetches = (const char *const *)argv + optind + 1;
	return *location ? NULL : g_strdup(ktrace_error());
}

static int add_line(struct ktrace_plan *plan, char *line, const char *origin)
{
	struct ktrace_probe_spec spec = { .origin = origin };
	struct ktrace_location *location = NULL;
	char **words = NULL, **argv, *mistake;
	int status = EXIT_SUCCESS;
	size_t count;

	if (is_kprobe_event(line))
		words = translate_kprobe_event(line);
	else if (!g_shell_parse_argv(line, NULL, &words, NULL))
		return fail("%s: a quote is not closed, or a backslash ends the line", origin);

	/* getopt skips the first word, and reorders the rest. */
	count = g_strv_length(words);
	argv = g_new(char *, count + 2);
	argv[0] = line;
	memcpy(argv + 1, words, (count + 1) * sizeof(*argv));
	mistake = parse_words(argv, &spec, &location);
	if (mistake)
		status = fail("%s: %s", origin, mistake);
	else if (ktrace_plan_add(plan, &spec))
		status = fail_library();
	ktrace_location_destroy(location);
	g_free(mistake);
	g_free(argv);
	g_strfreev(words);
	return status;
}

/* A line ends with LF, CRLF or CR. Returns false at the end of the file. */
static bool read_line(FILE *file, GString *line)
{
	int c = 0;

	g_string_truncate(line, 0);
	while (line->len <= MAX_LINE && (c = getc(file)) != EOF && c != '\n' && c != '\r')
		g_string_append_c(line, c);
	if (c == '\r') {
		c = getc(file);
		if (c != '\n')
			ungetc(c, file);
		return true;
	}
	return c != EOF || line->len;
}

/* Reports every bad line. Returns how many there were. */
static unsigned int add_file(struct ktrace_plan *plan, FILE *file, const char *path)
{
	GString *line = g_string_new(NULL);
	unsigned int number = 0, bad = 0;
	char *text, *origin;

	while (read_line(file, line)) {
		number++;
		if (line->len > MAX_LINE || strlen(line->str) != line->len) {
			bad += fail("%s:%u: this is not UTF-8 text in lines of up to %d bytes",
				    path,
				    number, MAX_LINE);
			break;
		}
		text = line->str;
		if (g_str_has_prefix(text, BYTE_ORDER_MARK))
			text += strlen(BYTE_ORDER_MARK);
		g_strstrip(text);
		if (!*text || *text == '#')
			continue;
		origin = g_strdup_printf("%s:%u", path, number);
		bad += add_line(plan, text, origin);
		g_free(origin);
	}
	if (ferror(file))
		bad += fail("cannot read %s: %s", path, g_strerror(errno));
	g_string_free(line, true);
	return bad;
}

static int load(struct ktrace_plan *plan, FILE *file, const char *path, bool dry_run)
{
	int status = EXIT_FAILURE;

	if (!add_file(plan, file, path))
		status = probe_carry_out(plan, dry_run);
	else if (ktrace_plan_check(plan))
		fail_library();
	if (status)
		note("no probe was added");
	else if (!ktrace_plan_get(plan, 0))
		note("%s has no probes", path);
	return status;
}

static int run_load(int argc, char **argv)
{
	static const struct option options[] = { { "dry-run", no_argument, NULL, 'd' }, {} };
	struct ktrace_control *control;
	struct ktrace_plan *plan;
	bool dry_run = false;
	const char *path;
	FILE *file;
	int status;

	while (next_option(argc, argv, "", options) != -1)
		dry_run = true;
	path = *operands(argc, argv, 1, 1, "the file");
	file = strcmp(path, "-") ? fopen(path, "re") : stdin;
	if (!file)
		return fail("cannot open %s: %s", path, g_strerror(errno));

	control = ktrace_control_open();
	plan = control ? ktrace_plan_new(control) : NULL;
	status = plan ? load(plan, file, file == stdin ? "stdin" : path, dry_run) : fail_library();
	ktrace_plan_free(plan);
	ktrace_control_close(control);
	fclose(file);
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
