// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <libktrace/inspect.h>

#include "commands.h"
#include "listing.h"

static void add_instruction(const struct ktrace_instruction *instruction, void *table)
{
	bool probeable = instruction->verdict == KTRACE_PLACE_OK;
	struct output line;

	if (table) {
		table_row(table, "+0x%" PRIx64 "\t0x%" PRIx64 "\t%s\t%s", instruction->offset,
			  instruction->address, probeable ? "yes" : "no", instruction->text);
		return;
	}
	line = json_line();
	json_number(&line, "offset", instruction->offset);
	json_address(&line, "address", instruction->address);
	json_number(&line, "size", instruction->size);
	json_bool(&line, "probeable", probeable);
	json_string(&line, "instruction", instruction->text);
	json_print(&line);
}

static int list(struct ktrace_control *control, const char *what, struct table *table)
{
	return ktrace_list_instructions(control, what, add_instruction, table);
}

static int run_offsets(int argc, char **argv)
{
	return run_inspection(argc, argv, "the symbol",
			      "OFFSET\tADDRESS\tPROBEABLE\tINSTRUCTION", list);
}

const struct command cmd_offsets = {
	.name = "offsets",
	.summary = "list a function's instructions, and which can be probed",
	.help = "Usage: ktracectl offsets [MODULE:]SYMBOL | 0xADDRESS [OPTION]\n"
		"\n"
		LISTING_HELP
		"\n"
		"Example:\n"
		"  ktracectl offsets do_sys_open\n",
	.run = run_offsets,
	.long_messages = true,
};
