// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "listing.h"
#include "output.h"
#include "terminal.h"

#define MAX_COLUMNS	12

struct table {
	GPtrArray *rows;
	size_t widths[MAX_COLUMNS];
	bool right[MAX_COLUMNS];
};

bool listing_options(int argc, char **argv)
{
	static const struct option options[] = { { "format", required_argument, NULL, 'f' }, {} };
	static const char *const formats[] = { "text", "json", NULL };
	bool json = false;

	while (next_option(argc, argv, "", options) != -1)
		json = parse_choice("--format", optarg, formats);
	return json;
}

static void table_add(struct table *table, char **cells)
{
	size_t i;

	for (i = 0; cells[i]; i++) {
		char *c;

		/* Filters and task names are anyone's text. */
		for (c = cells[i]; *c; c++)
			if (!g_ascii_isprint(*c))
				*c = g_ascii_isspace(*c) ? ' ' : '?';
		table->widths[i] = MAX(table->widths[i], strlen(cells[i]));
	}
	g_ptr_array_add(table->rows, cells);
}

struct table *table_new(const char *titles)
{
	struct table *table = g_new0(struct table, 1);
	char **cells = g_strsplit(titles, "\t", MAX_COLUMNS);
	size_t i;

	table->rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
	for (i = 0; cells[i]; i++) {
		table->right[i] = *cells[i] == '>';
		if (table->right[i])
			memmove(cells[i], cells[i] + 1, strlen(cells[i]));
	}
	table_add(table, cells);
	return table;
}

void table_row(struct table *table, const char *format, ...)
{
	va_list args;
	char *line;

	va_start(args, format);
	line = g_strdup_vprintf(format, args);
	va_end(args);
	table_add(table, g_strsplit(line, "\t", g_strv_length(table->rows->pdata[0])));
	g_free(line);
}

static void table_free(struct table *table)
{
	if (table)
		g_ptr_array_free(table->rows, true);
	g_free(table);
}

void table_print(struct table *table)
{
	GString *line = g_string_new(NULL);
	bool bold = terminal_has_colour();
	size_t row, i;

	for (row = 0; row < table->rows->len; row++) {
		char **cells = table->rows->pdata[row];

		g_string_truncate(line, 0);
		for (i = 0; cells[i]; i++)
			g_string_append_printf(line, table->right[i] ? "%*s  " : "%-*s  ",
					       (int)table->widths[i], cells[i]);
		printf(bold && !row ? BOLD "%s" PLAIN "\n" : "%s\n", g_strchomp(line->str));
	}
	g_string_free(line, true);
	table_free(table);
}

static void free_spelling(json_object *string, void *spelling)
{
	g_free(spelling);
}

/* Spelt as in events. json-c would let DEL, C1 controls and changes of direction through. */
json_object *json_string(const char *value)
{
	json_object *string = json_object_new_string(value);
	struct output spelling = { 0 };

	put_char(&spelling, '"');
	put_json_escaped(&spelling, value, strlen(value));
	put_bytes(&spelling, "\"", 2);
	json_object_set_serializer(string, json_object_userdata_to_json_string, spelling.data,
				   free_spelling);
	return string;
}

void json_put_string(json_object *object, const char *key, const char *value)
{
	json_object_object_add(object, key, json_string(value));
}

void json_put_number(json_object *object, const char *key, uint64_t value)
{
	json_object_object_add(object, key, json_object_new_uint64(value));
}

/* A string, as most readers of JSON would round the number; null for none. */
void json_put_address(json_object *object, const char *key, uint64_t address)
{
	char text[sizeof("0x") + 16];

	g_snprintf(text, sizeof(text), "0x%" PRIx64, address);
	json_object_object_add(object, key, address ? json_object_new_string(text) : NULL);
}

void json_print(json_object *object)
{
	puts(json_object_to_json_string_ext(object,
					    JSON_C_TO_STRING_PLAIN |
					    JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(object);
}

int run_inspection(int argc, char **argv, const char *operand, const char *titles,
		   int (*list)(struct ktrace_control *control, const char *what,
			       struct table *table))
{
	bool json = listing_options(argc, argv);
	const char *what = *operands(argc, argv, 1, 1, operand);
	struct ktrace_control *control = ktrace_control_open();
	struct table *table;
	int err;

	if (!control)
		return fail_library();
	table = json ? NULL : table_new(titles);
	err = list(control, what, table);
	if (err)
		table_free(table);
	else if (table)
		table_print(table);
	ktrace_control_close(control);
	return err ? fail_library() : EXIT_SUCCESS;
}

int overview_get(struct overview *overview)
{
	struct ktrace_control *control = ktrace_control_open();

	*overview = (struct overview) { .nr_rings = -1 };
	if (control)
		overview->inventory = ktrace_control_inventory(control);
	if (overview->inventory)
		overview->nr_rings = ktrace_control_rings(control, &overview->rings);
	ktrace_control_close(control);
	if (overview->nr_rings >= 0)
		return 0;
	ktrace_inventory_free(overview->inventory);
	return fail_library();
}

void overview_free(struct overview *overview)
{
	ktrace_inventory_free(overview->inventory);
	free(overview->rings);
}
