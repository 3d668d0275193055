// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdlib.h>
#include <libktrace/inspect.h>

#include "listing.h"

static void add_symbol(const struct ktrace_function *function, void *table)
{
	json_object *object;

	if (table) {
		if (function->address)
			table_row(table, "%s\t0x%" PRIx64 "\t%" PRIu64 "\t%s", function->location,
				  function->address, function->size,
				  function->verdict == KTRACE_PLACE_OK ? "yes" : "no");
		else
			table_row(table, "%s\t-\t-\tyes", function->location);
		return;
	}
	object = json_object_new_object();
	json_put_string(object, "location", function->location);
	json_put_address(object, "address", function->address);
	json_put_number(object, "size", function->size);
	json_object_object_add(object, "probeable",
			       json_object_new_boolean(function->verdict == KTRACE_PLACE_OK));
	json_print(object);
}

static int run_symbols(int argc, char **argv)
{
	bool json = listing_options(argc, argv);
	const char *glob = *operands(argc, argv, 1, 1, "the glob");
	struct ktrace_control *control = ktrace_control_open();
	struct table *table;
	int err;

	if (!control)
		return fail_library();
	table = json ? NULL : table_new("LOCATION\tADDRESS\t>SIZE\tPROBEABLE");
	err = ktrace_list_functions(control, glob, add_symbol, table);
	if (err)
		table_free(table);
	else if (table)
		table_print(table);
	ktrace_control_close(control);
	return err ? fail_library() : EXIT_SUCCESS;
}

const struct command cmd_symbols = {
	.name = "symbols",
	.summary = "list the functions or tracepoints that match a glob",
	.help = "Usage: ktracectl symbols [MODULE:]GLOB | tracepoint:GLOB [OPTION]\n"
		"\n"
		LISTING_HELP
		"\n"
		"Examples:\n"
		"  ktracectl symbols 'vfs_*'\n"
		"  ktracectl symbols 'tracepoint:sched_*'\n",
	.run = run_symbols,
};
