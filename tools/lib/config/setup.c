// SPDX-License-Identifier: GPL-2.0-only
/* Make buffers and probes from files, as far as this kernel allows. */
#include <dirent.h>
#include <string.h>
#include <libktrace/config.h>
#include <libktrace/info.h>
#include <libktrace/words.h>

#include "buffer_words.h"
#include "error.h"
#include "probe_file.h"
#include "scan.h"
#include "words.h"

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

static int run_buffer(struct ktrace_control *control, char **argv, const char *origin)
{
	struct kt_buffer_words words;

	if (!g_strcmp0(argv[1], "list")) {
		kt_note("%s: skipped, as 'buffer list' sets nothing up", origin);
		return 0;
	}
	if (kt_buffer_words_parse(&words, argv + 1))
		return kt_errno();
	return kt_buffer_words_hold(&words, control) ? 0 : kt_buffer_words_apply(&words, control);
}

static int run_budget(struct ktrace_control *control, char **argv, const char *origin)
{
	g_autofree char *text = g_strjoinv(" ", argv + 1);
	int ppm = ktrace_parse_budget(text);

	return ppm < 0 ? ppm : ktrace_budget_set(control, ppm);
}

static const struct line_command {
	const char *name;
	int (*run)(struct ktrace_control *control, char **argv, const char *origin);
} commands[] = {
	{ "buffer", run_buffer },
	{ "budget", run_budget },
};

/* NULL for a line that is a probe. */
static const struct line_command *command_of(const struct kt_line *line)
{
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
		const char *rest = line->text;

		if (kt_scan(&rest, commands[i].name) && g_ascii_isspace(*rest))
			return &commands[i];
	}
	return NULL;
}

static int run_line(struct setup *setup, const struct kt_line *line)
{
	g_auto(GStrv) argv = kt_split_line(line->text);

	if (!argv || command_of(line)->run(setup->control, argv, line->origin))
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

		if (!command_of(line))
			kt_errors_add(&setup->errors,
				      kt_plan_add_line(plan, line, KTRACE_SPEC_ONCE));
	}
	kt_errors_add(&setup->errors, ktrace_plan_apply_each(plan));
	for (size_t i = 0; (probe = ktrace_plan_get(plan, i)); i++)
		added += !!probe->id;
	ktrace_plan_free(plan);
	return added;
}

static void read_paths(struct setup *setup, const char *const *paths)
{
	for (; *paths; paths++)
		if (g_file_test(*paths, G_FILE_TEST_IS_DIR))
			read_folder(setup, *paths);
		else
			kt_errors_add(&setup->errors, kt_lines_read(setup->lines, *paths));
}

void ktrace_setup_check(const struct ktrace_inventory *inventory, const char *const *paths,
			ktrace_absent_fn *absent, void *context)
{
	g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GArray) lines = kt_lines_new();
	struct setup setup = { .lines = lines };
	const struct ktrace_probe_info *probe;

	kt_mute_notes(true);
	read_paths(&setup, paths);
	kt_mute_notes(false);
	kt_errors_finish(&setup.errors);
	ktrace_for_each_probe(probe, inventory)
		if (probe->state != KTRACE_STATE_DELETED)
			g_hash_table_add(known, g_strdup(probe->name));
	for (unsigned int i = 0; i < lines->len; i++) {
		const struct kt_line *line = &g_array_index(lines, struct kt_line, i);
		g_autofree char *text = g_strconcat("add ", line->text, NULL);
		g_auto(GStrv) argv = command_of(line) ? NULL : kt_split_line(text);
		struct ktrace_probe_words words = { 0 };

		if (argv && !ktrace_probe_words_parse(&words, argv) && words.spec.name &&
		    g_hash_table_add(known, g_strdup(words.spec.name)))
			absent(words.spec.name, line->origin,
			       words.spec.options & KTRACE_SPEC_OPTIONAL, context);
		ktrace_location_destroy(words.location);
	}
}

int ktrace_setup(struct ktrace_control *control, const char *const *paths, long *added)
{
	g_autoptr(GArray) lines = kt_lines_new();
	struct setup setup = { .control = control, .lines = lines };
	bool has_probes = false;

	read_paths(&setup, paths);
	for (unsigned int i = 0; i < lines->len; i++) {
		const struct kt_line *line = &g_array_index(lines, struct kt_line, i);

		if (command_of(line))
			kt_errors_add(&setup.errors, run_line(&setup, line));
		else
			has_probes = true;
	}
	*added = has_probes ? add_probes(&setup) : -1;
	return kt_errors_finish(&setup.errors);
}
