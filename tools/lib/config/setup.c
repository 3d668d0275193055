// SPDX-License-Identifier: GPL-2.0-only
/* Make buffers and probes from files, as far as this kernel allows. */
#include <dirent.h>
#include <string.h>
#include <libktrace/config.h>

#include "buffer_words.h"
#include "error.h"
#include "probe_file.h"

struct setup {
	struct ktrace_control *control;
	GArray *lines;
	struct kt_errors errors;
};

static int is_conf(const struct dirent *entry)
{
	return *entry->d_name != '.' && g_str_has_suffix(entry->d_name, ".conf");
}

/* Not alphasort(), whose order is the locale's. */
static int by_name(const struct dirent **a, const struct dirent **b)
{
	return strcmp((*a)->d_name, (*b)->d_name);
}

static void read_folder(struct setup *setup, const char *folder)
{
	struct dirent **entries;
	int count = scandir(folder, &entries, is_conf, by_name);

	if (count < 0) {
		kt_errors_add(&setup->errors, kt_fail_errno("cannot open %s", folder));
		return;
	}
	if (!count)
		kt_note("%s has no .conf files", folder);
	for (int i = 0; i < count; i++) {
		g_autofree char *path = g_build_filename(folder, entries[i]->d_name, NULL);

		kt_errors_add(&setup->errors, kt_lines_read(setup->lines, path));
		free(entries[i]);
	}
	free(entries);
}

static bool is_buffer_line(const struct kt_line *line)
{
	return g_str_has_prefix(line->text, "buffer ") || g_str_has_prefix(line->text, "buffer\t");
}

static int run_buffer_line(struct setup *setup, const struct kt_line *line)
{
	g_auto(GStrv) argv = kt_split_line(line->text);
	struct kt_buffer_words words;

	if (argv && !g_strcmp0(argv[1], "list"))
		kt_note("%s: skipped, as 'buffer list' sets nothing up", line->origin);
	else if (!argv || kt_buffer_words_parse(&words, argv + 1) ||
		 kt_buffer_words_apply(&words, setup->control))
		return kt_fail_from(line->origin);
	return 0;
}

static long add_probes(struct setup *setup)
{
	struct ktrace_plan *plan = ktrace_plan_new(setup->control);
	const struct ktrace_planned *probe;
	long added = 0;

	if (!plan) {
		kt_errors_add(&setup->errors, kt_errno());
		return 0;
	}
	for (unsigned int i = 0; i < setup->lines->len; i++) {
		const struct kt_line *line = &g_array_index(setup->lines, struct kt_line, i);

		if (!is_buffer_line(line))
			kt_errors_add(&setup->errors, kt_plan_add_line(plan, line));
	}
	kt_errors_add(&setup->errors, ktrace_plan_apply_each(plan));
	for (size_t i = 0; (probe = ktrace_plan_get(plan, i)); i++)
		added += !!probe->id;
	ktrace_plan_free(plan);
	return added;
}

int ktrace_setup(struct ktrace_control *control, const char *const *paths, long *added)
{
	g_autoptr(GArray) lines = kt_lines_new();
	struct setup setup = { .control = control, .lines = lines };
	bool has_probes = false;

	for (; *paths; paths++)
		if (g_file_test(*paths, G_FILE_TEST_IS_DIR))
			read_folder(&setup, *paths);
		else
			kt_errors_add(&setup.errors, kt_lines_read(lines, *paths));
	for (unsigned int i = 0; i < lines->len; i++) {
		const struct kt_line *line = &g_array_index(lines, struct kt_line, i);

		if (is_buffer_line(line))
			kt_errors_add(&setup.errors, run_buffer_line(&setup, line));
		else
			has_probes = true;
	}
	*added = has_probes ? add_probes(&setup) : -1;
	return kt_errors_finish(&setup.errors);
}
