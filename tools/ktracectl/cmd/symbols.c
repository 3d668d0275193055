// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <libktrace/inspect.h>

#include "commands.h"
#include "listing.h"

static void add_symbol(const struct ktrace_function *function, void *table)
{
	struct output line;

	if (table) {
		if (function->address)
			table_row(table, "%s\t0x%" PRIx64 "\t%" PRIu64 "\t%s", function->location,
				  function->address, function->size,
				  function->verdict == KTRACE_PLACE_OK ? "yes" : "no");
		else
			table_row(table, "%s\t-\t-\tyes", function->location);
		return;
	}
	line = json_line();
	json_string(&line, "location", function->location);
	json_address(&line, "address", function->address);
	json_number(&line, "size", function->size);
	json_bool(&line, "probeable", function->verdict == KTRACE_PLACE_OK);
	json_print(&line);
}

static int list(struct ktrace_control *control, const char *what, struct table *table)
{
	return ktrace_list_functions(control, what, add_symbol, table);
}

static int run_symbols(int argc, char **argv)
{
	return run_inspection(argc, argv, "the glob",
			      "LOCATION\tADDRESS\t>SIZE\tPROBEABLE", list);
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
