/* SPDX-License-Identifier: GPL-2.0-only */
/* What the listing commands share. */
#ifndef KTRACECTL_LISTING_H
#define KTRACECTL_LISTING_H

#include <libktrace/control.h>
#include <libktrace/info.h>
#include <libktrace/persist.h>

#include "command.h"
#include "format/json_writer.h"
#include "format/table.h"

#define LISTING_HELP	"  --format text|json   a table, or one JSON object a line\n"

/* Parse the options of a listing command. Returns true for JSON. */
bool listing_options(int argc, char **argv);

/* What the module holds, for the commands that only look. */
struct overview {
	struct ktrace_inventory *inventory;
	struct ktrace_ring_stats *rings;
	int nr_rings;
	struct ktrace_probe_cost *costs;
	int nr_costs;
	int budget;
	struct ktrace_region region;
};

/* Returns an exit status, and leaves a failure for the caller to tell. */
int overview_get(struct overview *overview);
void overview_free(struct overview *overview);

/*
 * Run a command that has the library list things in the running kernel. @list
 * adds them to @table, or prints JSON if that is NULL, and returns the library's result.
 */
int run_inspection(int argc, char **argv, const char *operand, const char *titles,
		   int (*list)(struct ktrace_control *control, const char *what,
			       struct table *table));

#endif
