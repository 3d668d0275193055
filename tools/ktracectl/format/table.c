// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <string.h>

#include "table.h"
#include "terminal.h"

#define MAX_COLUMNS	12

struct table {
	GPtrArray *rows;
	size_t widths[MAX_COLUMNS];
	bool right[MAX_COLUMNS];
};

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

void table_free(struct table *table)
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
