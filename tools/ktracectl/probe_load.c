// SPDX-License-Identifier: GPL-2.0-only
/* Probe files: a line is the arguments of 'probe add', or is in kprobe_events form. */
#include <stdlib.h>

#include "lines.h"
#include "probe.h"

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

int probe_add_line(char *line, const char *origin, void *plan)
{
	struct ktrace_probe_spec spec = { .origin = origin };
	struct ktrace_location *location = NULL;
	char **words, **argv, *mistake;
	int status = EXIT_SUCCESS;
	size_t count;

	words = is_kprobe_event(line) ? translate_kprobe_event(line) : split_line(line, origin);
	if (!words)
		return EXIT_FAILURE;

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

static int load(struct ktrace_plan *plan, const char *path, bool dry_run)
{
	int status = read_lines(path, probe_add_line, plan);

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
