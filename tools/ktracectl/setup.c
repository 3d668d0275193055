// SPDX-License-Identifier: GPL-2.0-only
/* Make buffers and probes from files, as far as this kernel allows. */
#include <errno.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lines.h"
#include "probe.h"

#define CONFIG_FOLDER	"/etc/ktrace"

struct lines {
	GPtrArray *buffers, *probes;
};

/* In a child, as a command exits at a mistake in its options. */
static int run_buffer_line(const char *line, const char *origin)
{
	g_auto(GStrv) words = split_line(line, origin);
	pid_t child;
	int status;

	if (!words)
		return EXIT_FAILURE;
	child = fork();
	if (!child) {
		speak_for(origin);
		optind = 0;
		exit(cmd_buffer.run(g_strv_length(words), words));
	}
	if (child < 0 || waitpid(child, &status, 0) < 0)
		return fail("%s: cannot run the line: %s", origin, g_strerror(errno));
	return status ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* Each line goes in the list after its origin. All files are closed before a line runs. */
static int take_line(char *line, const char *origin, void *context)
{
	struct lines *lines = context;
	bool is_buffer = g_str_has_prefix(line, "buffer ") || g_str_has_prefix(line, "buffer\t");
	GPtrArray *list = is_buffer ? lines->buffers : lines->probes;

	g_ptr_array_add(list, g_strdup(origin));
	g_ptr_array_add(list, g_strdup(line));
	return EXIT_SUCCESS;
}

static int take_folder(const char *folder, struct lines *lines)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GError) error = NULL;
	g_autoptr(GDir) listing = g_dir_open(folder, 0, &error);
	const char *name;
	int status = 0;

	if (!listing)
		return fail("%s", error->message);
	while ((name = g_dir_read_name(listing)))
		if (*name != '.' && g_str_has_suffix(name, ".conf"))
			g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
	if (!paths->len)
		note("%s has no .conf files", folder);
	g_ptr_array_sort(paths, compare_strings);
	for (unsigned int i = 0; i < paths->len; i++)
		status |= read_lines(paths->pdata[i], take_line, lines);
	return status;
}

static int add_probes(struct ktrace_control *control, const GPtrArray *lines)
{
	struct ktrace_plan *plan = ktrace_plan_new(control);
	const struct ktrace_planned *probe;
	size_t added = 0;
	int status = 0;

	if (!plan)
		return fail_library();
	for (unsigned int i = 0; i < lines->len; i += 2)
		status |= probe_add_line(lines->pdata[i + 1], lines->pdata[i], plan);
	if (ktrace_plan_apply_each(plan))
		status = fail_library();
	for (size_t i = 0; (probe = ktrace_plan_get(plan, i)); i++)
		added += !!probe->id;
	note("added %zu probe%s", added, added == 1 ? "" : "s");
	ktrace_plan_free(plan);
	return status;
}

static int run_setup(int argc, char **argv)
{
	g_autoptr(GPtrArray) buffers = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) probes = g_ptr_array_new_with_free_func(g_free);
	struct lines lines = { buffers, probes };
	struct ktrace_control *control;
	int status = 0;

	no_options(argc, argv);
	control = ktrace_control_open();
	if (!control)
		return fail_library();
	if (optind == argc)
		status = take_folder(CONFIG_FOLDER, &lines);
	for (char **path = argv + optind; *path; path++)
		status |= g_file_test(*path, G_FILE_TEST_IS_DIR) ?
			  take_folder(*path, &lines) : read_lines(*path, take_line, &lines);
	for (unsigned int i = 0; i < buffers->len; i += 2)
		status |= run_buffer_line(buffers->pdata[i + 1], buffers->pdata[i]);
	if (probes->len)
		status |= add_probes(control, probes);
	ktrace_control_close(control);
	return status;
}

const struct command cmd_setup = {
	.name = "setup",
	.summary = "make the buffers and probes of configuration files",
	.help = "Usage: ktracectl setup [FILE | DIR]...\n"
		"\n"
		"Read these files, or each DIR/*.conf; by default, " CONFIG_FOLDER "/*.conf. A line is\n"
		"a 'buffer' command or a line of a probe file. One that fails is reported and\n"
		"makes the exit status 1, and the others still take effect.\n"
		"\n"
		"Example of a file:\n"
		"  buffer create io --size 16M\n"
		"  submit_bio 'bio->bi_opf:x32' --buffer io\n",
	.run = run_setup,
	.long_messages = true,
};
