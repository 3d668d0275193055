/* SPDX-License-Identifier: GPL-2.0-only */
/* What the listing commands share. */
#ifndef KTRACECTL_LISTING_H
#define KTRACECTL_LISTING_H

#include <libktrace/control.h>

#include "json_line.h"
#include "ktracectl.h"
#include "table.h"

#define LISTING_HELP	"  --format text|json   a table, or one JSON object a line\n"

/* Parse the options of a listing command. Returns true for JSON. */
bool listing_options(int argc, char **argv);

/* What the module holds, for the commands that only look. */
struct overview {
	struct ktrace_inventory *inventory;
	struct ktrace_ring_stats *rings;
	int nr_rings;
};

int overview_get(struct overview *overview);
void overview_free(struct overview *overview);

/*
 * Run a command that has the library list things in the running kernel. @list
 * adds them to @table, or prints JSON if that is NULL, and returns the library's result.
 */
int run_inspection(int argc, char **argv, const char *operand, const char *titles,
		   int (*list)(struct ktrace_control *control, const char *what,
			       struct table *table));

/* buffer_list.c */
json_object *buffer_json(const struct overview *overview, const struct ktrace_buffer_entry *buffer);
void buffers_print(const struct overview *overview);

/* probe_list.c */
#define KPROBES_SWITCH	"/sys/kernel/debug/kprobes/enabled"

bool probe_is_disarmed(const struct ktrace_probe_entry *probe);
void warn_of_disarmed_kprobes(void);
void warn_if_kprobes_disarmed(void);
void warn_if_probe_failed(const struct ktrace_probe_entry *probe);
uint64_t probe_dropped(const struct ktrace_counters *counters);
json_object *probe_counters_json(json_object *object, const struct ktrace_counters *counters);

#endif
