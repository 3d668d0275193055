/* SPDX-License-Identifier: GPL-2.0-only */
/* What the listing commands share: their options, tables and JSON lines. */
#ifndef KTRACECTL_LISTING_H
#define KTRACECTL_LISTING_H

#include <json.h>
#include <libktrace/control.h>

#include "ktracectl.h"

#define LISTING_HELP	"  --format text|json   a table, or one JSON object a line\n"

/* Parse the options of a listing command. Returns true for JSON. */
bool listing_options(int argc, char **argv);

/* Cells come as one line with tabs between them. A '>' before a title aligns right. */
struct table;
struct table *table_new(const char *titles);
void table_row(struct table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* And frees it. */
void table_print(struct table *table);

json_object *json_string(const char *value);
void json_put_string(json_object *object, const char *key, const char *value);
void json_put_number(json_object *object, const char *key, uint64_t value);
void json_put_address(json_object *object, const char *key, uint64_t address);
/* As one line. Frees it. */
void json_print(json_object *object);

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
