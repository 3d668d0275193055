/* SPDX-License-Identifier: GPL-2.0-only */
/* Files that people type. */
#ifndef KT_LINES_H
#define KT_LINES_H

#include <glib.h>

struct kt_line {
	char *text;
	char *origin;	/* "FILE:NUMBER" */
};

/* An array of struct kt_line, which owns their strings. */
GArray *kt_lines_new(void);

/* Append all lines but blank ones and comments, up to any failure. "-" is stdin. */
int kt_lines_read(GArray *lines, const char *path);

/* As a shell would, for g_strfreev(). Returns NULL with an error set. */
char **kt_split_line(const char *line);

#endif
