/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACECTL_TABLE_H
#define KTRACECTL_TABLE_H

#include <glib.h>

/* Cells come as one line with tabs between them. A '>' before a title aligns right. */
struct table;
struct table *table_new(const char *titles);
void table_row(struct table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* And frees it. */
void table_print(struct table *table);
void table_free(struct table *table);

#endif
