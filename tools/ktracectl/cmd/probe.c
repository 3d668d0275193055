// SPDX-License-Identifier: GPL-2.0-only
/* 'probe', and those of its commands that act on probes by name. */
#include <libktrace/info.h>
#include <libktrace/probe.h>

#include "commands.h"
#include "globs.h"

/* A name that matches nothing fails the whole command; NULL @patterns means all. */
static int select_probes(const struct ktrace_inventory *inventory, char **patterns, GArray *ids)
{
	GHashTable *by_name = g_hash_table_new(g_str_hash, g_str_equal);
	const struct ktrace_probe_info *probe;
	int status = EXIT_SUCCESS;
	GHashTableIter iter;

	ktrace_for_each_probe(probe, inventory) {
		if (probe->state == KTRACE_STATE_DELETED)
			continue;
		if (patterns)
			g_hash_table_insert(by_name, (void *)probe->name, (void *)probe);
		else
			g_array_append_val(ids, probe->id);
	}
	for (; patterns && *patterns; patterns++) {
		unsigned int before = ids->len;

		probe = g_hash_table_lookup(by_name, g_strstrip(*patterns));
		if (probe) {
			g_array_append_val(ids, probe->id);
			continue;
		}
		g_hash_table_iter_init(&iter, by_name);
		while (g_hash_table_iter_next(&iter, NULL, (void **)&probe))
			if (kt_glob_matches(*patterns, probe->name))
				g_array_append_val(ids, probe->id);
		if (ids->len == before)
			status = fail("there is no probe '%s'; 'ktracectl probe list' shows the names",
				      *patterns);
	}
	g_hash_table_destroy(by_name);
	return status;
}

static int compare_ids(const void *a, const void *b)
{
	const uint32_t *left = a, *right = b;

	return (*left > *right) - (*left < *right);
}

/* Patterns may overlap, and a probe cannot be deleted twice. */
static size_t remove_repeats(GArray *array)
{
	uint32_t *ids = (uint32_t *)array->data;
	size_t i, count = 0;

	g_array_sort(array, compare_ids);
	for (i = 0; i < array->len; i++)
		if (!count || ids[count - 1] != ids[i])
			ids[count++] = ids[i];
	return count;
}

static int act(char **patterns,
	       int (*action)(struct ktrace_control *control, const uint32_t *ids, size_t count))
{
	struct ktrace_control *control = ktrace_control_open();
	struct ktrace_inventory *inventory = control ? ktrace_control_inventory(control) : NULL;
	GArray *ids = g_array_new(false, false, sizeof(uint32_t));
	int status = inventory ? select_probes(inventory, patterns, ids) : fail_library();

	if (!status && action(control, (uint32_t *)ids->data, remove_repeats(ids)))
		status = fail_library();
	g_array_free(ids, true);
	ktrace_inventory_free(inventory);
	ktrace_control_close(control);
	return status;
}

static char **names(int argc, char **argv)
{
	no_options(argc, argv);
	return operands(argc, argv, 1, argc, "a probe's name");
}

static int run_del(int argc, char **argv)
{
	return act(names(argc, argv), ktrace_probes_delete);
}

static int run_enable(int argc, char **argv)
{
	return act(names(argc, argv), ktrace_probes_enable);
}

static int run_disable(int argc, char **argv)
{
	return act(names(argc, argv), ktrace_probes_disable);
}

static int run_clear(int argc, char **argv)
{
	no_options(argc, argv);
	operands(argc, argv, 0, 0, NULL);
	return act(NULL, ktrace_probes_delete);
}

#define BY_NAME_HELP(verb) \
	"Usage: ktracectl probe " verb " NAME...\n" \
	"\n" \
	"A name may be a glob. If one matches no probe, nothing changes.\n" \
	"\n" \
	"Example:\n" \
	"  ktracectl probe " verb " do_sys_openat2 'vfs_*'\n"

static const struct command cmd_del = {
	.name = "del",
	.summary = "remove probes; their events stay readable",
	.help = BY_NAME_HELP("del"),
	.run = run_del,
};

static const struct command cmd_enable = {
	.name = "enable",
	.summary = "arm probes again",
	.help = BY_NAME_HELP("enable"),
	.run = run_enable,
};

static const struct command cmd_disable = {
	.name = "disable",
	.summary = "disarm probes, so that they cost nothing",
	.help = BY_NAME_HELP("disable"),
	.run = run_disable,
};

static const struct command cmd_clear = {
	.name = "clear",
	.summary = "remove all probes",
	.help = "Usage: ktracectl probe clear\n"
		"\n"
		"Remove all probes. Their events stay readable.\n"
		"\n"
		"Example:\n"
		"  ktracectl probe clear\n",
	.run = run_clear,
};

static int run_probe(int argc, char **argv)
{
	static const struct command *const commands[] = {
		&cmd_probe_add, &cmd_probe_load, &cmd_probe_list, &cmd_del, &cmd_enable,
		&cmd_disable, &cmd_clear, NULL,
	};

	return run_subcommand(argc, argv, commands);
}

const struct command cmd_probe = {
	.name = "probe",
	.summary = "add, list and remove probes",
	.help = "Usage: ktracectl probe COMMAND [--help] ...\n"
		"\n"
		"Probes stay until they are removed or the module is unloaded.\n"
		"\n"
		"Example:\n"
		"  ktracectl probe add vfs_read count --filter 'count > 4096'\n",
	.run = run_probe,
};
