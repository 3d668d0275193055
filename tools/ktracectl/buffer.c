// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "listing.h"

#define FREEZE_ON_HELP \
	"  --freeze-on warn,oops|none  stop recording when the kernel does that\n"

static uint32_t parse_freeze_on(const char *text)
{
	static const char *const words[] = {
		"none", [KTRACE_FREEZE_ON_WARN] = "warn", [KTRACE_FREEZE_ON_OOPS] = "oops", NULL,
	};
	char **list = g_strsplit(text, ",", -1), **word;
	uint32_t freeze_on = 0;

	for (word = list; *word; word++)
		freeze_on |= parse_choice("--freeze-on", *word, words);
	g_strfreev(list);
	return freeze_on;
}

static int finish(struct ktrace_control *control, bool failed)
{
	ktrace_control_close(control);
	return failed ? fail_library() : EXIT_SUCCESS;
}

static int run_create(int argc, char **argv)
{
	static const struct option options[] = {
		{ "mode", required_argument, NULL, 'm' },
		{ "size", required_argument, NULL, 's' },
		{ "subbuf-size", required_argument, NULL, 'b' },
		{ "freeze-on", required_argument, NULL, 'f' },
		{}
	};
	static const char *const modes[] = {
		[KTRACE_MODE_OVERWRITE] = "overwrite", [KTRACE_MODE_DISCARD] = "discard", NULL,
	};
	uint32_t mode = KTRACE_MODE_OVERWRITE, subbuf_size = 0, freeze_on = 0;
	struct ktrace_control *control;
	uint64_t size = 0;
	const char *name;
	int option;

	while ((option = next_option(argc, argv, "", options)) != -1) {
		if (option == 'm')
			mode = parse_choice("--mode", optarg, modes);
		else if (option == 's')
			size = parse_size("--size", optarg, UINT64_MAX);
		else if (option == 'b')
			subbuf_size = parse_size("--subbuf-size", optarg, UINT32_MAX);
		else
			freeze_on = parse_freeze_on(optarg);
	}
	name = *operands(argc, argv, 1, 1, "the buffer's name");
	control = ktrace_control_open();
	return finish(control, !control ||
		      ktrace_buffer_create(control, name, mode, size, subbuf_size, freeze_on));
}

static int run_set(int argc, char **argv)
{
	static const struct option options[] = {
		{ "freeze-on", required_argument, NULL, 'f' },
		{}
	};
	struct ktrace_control *control;
	const char *name;
	int freeze_on = -1;

	while (next_option(argc, argv, "", options) != -1)
		freeze_on = parse_freeze_on(optarg);
	name = *operands(argc, argv, 1, 1, "the buffer's name");
	if (freeze_on < 0)
		usage_error("--freeze-on is missing");
	control = ktrace_control_open();
	return finish(control, !control || ktrace_buffer_freeze_on(control, name, freeze_on));
}

static int run_destroy(int argc, char **argv)
{
	struct ktrace_control *control;
	const char *name;

	no_options(argc, argv);
	name = *operands(argc, argv, 1, 1, "the buffer's name");
	control = ktrace_control_open();
	return finish(control, !control || ktrace_buffer_destroy(control, name));
}

static int run_list(int argc, char **argv)
{
	const struct ktrace_buffer_entry *buffer;
	bool json = listing_options(argc, argv);
	struct overview overview;

	operands(argc, argv, 0, 0, NULL);
	if (overview_get(&overview))
		return EXIT_FAILURE;
	if (!json)
		buffers_print(&overview);
	else
		ktrace_for_each_entry(buffer, overview.inventory, KTRACE_ENTRY_BUFFER)
			json_print(buffer_json(&overview, buffer));
	overview_free(&overview);
	return EXIT_SUCCESS;
}

static const struct command cmd_create = {
	.name = "create",
	.summary = "make a buffer, which records at once",
	.help = "Usage: ktracectl buffer create NAME [OPTION...]\n"
		"\n"
		"  --mode overwrite|discard    when full, drop the oldest events or the newest\n"
		"  --size SIZE                 for each CPU: a power of two, up to 2G (4M)\n"
		"  --subbuf-size SIZE          the unit of reading and overwriting: 4K to 16M (64K)\n"
		FREEZE_ON_HELP
		"\n"
		"Example:\n"
		"  ktracectl buffer create io --mode discard --size 16M\n",
	.run = run_create,
};

static const struct command cmd_set = {
	.name = "set",
	.summary = "choose what freezes a buffer",
	.help = "Usage: ktracectl buffer set NAME OPTION\n"
		"\n"
		FREEZE_ON_HELP
		"\n"
		"Example:\n"
		"  ktracectl buffer set default --freeze-on warn,oops\n",
	.run = run_set,
};

static const struct command cmd_list = {
	.name = "list",
	.summary = "show the buffers and their losses",
	.help = "Usage: ktracectl buffer list [OPTION]\n"
		"\n"
		LISTING_HELP
		"\n"
		"Example:\n"
		"  ktracectl buffer list --format json\n",
	.run = run_list,
};

static const struct command cmd_destroy = {
	.name = "destroy",
	.summary = "remove a buffer that has no probes, and its events",
	.help = "Usage: ktracectl buffer destroy NAME\n"
		"\n"
		"Example:\n"
		"  ktracectl buffer destroy io\n",
	.run = run_destroy,
};

static int run_buffer(int argc, char **argv)
{
	static const struct command *const commands[] = {
		&cmd_create, &cmd_set, &cmd_list, &cmd_destroy, NULL,
	};

	return run_subcommand(argc, argv, commands);
}

const struct command cmd_buffer = {
	.name = "buffer",
	.summary = "create, list and destroy buffers",
	.help = "Usage: ktracectl buffer COMMAND [--help] ...\n"
		"\n"
		"A buffer has a ring for each CPU. One named 'default' exists from the start.\n"
		"\n"
		"Example:\n"
		"  ktracectl buffer create io --size 16M\n",
	.run = run_buffer,
};
