// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdlib.h>
#include <libktrace/inspect.h>

#include "listing.h"

static void add_instruction(const struct ktrace_instruction *instruction, void *table)
{
	bool probeable = instruction->verdict == KTRACE_PLACE_OK;
	json_object *object;

	if (table) {
		table_row(table, "+0x%" PRIx64 "\t0x%" PRIx64 "\t%s\t%s", instruction->offset,
			  instruction->address, probeable ? "yes" : "no", instruction->text);
		return;
	}
	object = json_object_new_object();
	json_put_number(object, "offset", instruction->offset);
	json_put_address(object, "address", instruction->address);
	json_put_number(object, "size", instruction->size);
	json_object_object_add(object, "probeable", json_object_new_boolean(probeable));
	json_put_string(object, "instruction", instruction->text);
	json_print(object);
}

static int run_offsets(int argc, char **argv)
{
	bool json = listing_options(argc, argv);
	const char *symbol = *operands(argc, argv, 1, 1, "the symbol");
	struct ktrace_control *control = ktrace_control_open();
	struct table *table;
	int err;

	if (!control)
		return fail_library();
	table = json ? NULL : table_new("OFFSET\tADDRESS\tPROBEABLE\tINSTRUCTION");
	err = ktrace_list_instructions(control, symbol, add_instruction, table);
	if (err)
		table_free(table);
	else if (table)
		table_print(table);
	ktrace_control_close(control);
	return err ? fail_library() : EXIT_SUCCESS;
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
};
