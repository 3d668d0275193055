// SPDX-License-Identifier: GPL-2.0-only
/* Probe files: a line is the arguments of 'probe add', or is in kprobe_events form. */
#include <string.h>
#include <libktrace/config.h>

#include "error.h"
#include "probe_file.h"
#include "probe_words.h"

/* p, r or rMAXACTIVE, then an optional :[GROUP/]NAME, then a space. */
static bool is_kprobe_event(const char *line)
{
	const char *rest = line + 1 + (*line == 'r' ? strspn(line + 1, "0123456789") : 0);

	return (*line == 'p' || *line == 'r') && (*rest == ':' || g_ascii_isspace(*rest));
}

/* Returns the same probe in our own words. */
static char **translate_kprobe_event(const char *text)
{
	g_autofree char *line = g_strdup(text);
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

int kt_plan_add_line(struct ktrace_plan *plan, const struct kt_line *line, uint32_t options)
{
	g_auto(GStrv) split = is_kprobe_event(line->text) ? translate_kprobe_event(line->text) :
							    kt_split_line(line->text);
	struct kt_probe_words words;
	char **argv;
	int err;

	if (!split)
		return kt_fail_from(line->origin);
	/* getopt_long() skips the first word. */
	argv = g_new(char *, g_strv_length(split) + 2);
	argv[0] = line->text;
	memcpy(argv + 1, split, (g_strv_length(split) + 1) * sizeof(*argv));
	err = kt_probe_words_parse(&words, argv);
	if (!err && words.dry_run)
		err = kt_fail(EINVAL, "--dry-run is for the whole file: give it to 'probe load'");
	words.spec.origin = line->origin;
	words.spec.options |= options;
	err = err ? kt_fail_from(line->origin) : ktrace_plan_add(plan, &words.spec);
	ktrace_location_destroy(words.location);
	g_free(argv);
	return err;
}

int ktrace_plan_add_file(struct ktrace_plan *plan, const char *path)
{
	g_autoptr(GArray) lines = kt_lines_new();
	struct kt_errors errors = { 0 };

	kt_errors_add(&errors, kt_lines_read(lines, path));
	for (unsigned int i = 0; i < lines->len; i++)
		kt_errors_add(&errors,
			      kt_plan_add_line(plan, &g_array_index(lines, struct kt_line, i), 0));
	return kt_errors_finish(&errors);
}
