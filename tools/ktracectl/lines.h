/* SPDX-License-Identifier: GPL-2.0-only */
/* Files that people type. */
#ifndef KTRACECTL_LINES_H
#define KTRACECTL_LINES_H

/* @origin is "FILE:NUMBER". Reports what is wrong, and returns an exit status. */
typedef int line_fn(char *line, const char *origin, void *context);

/* Visit all lines but blank ones and comments, past any that fail. "-" is stdin. */
int read_lines(const char *path, line_fn *visit, void *context);

/* As a shell would, for g_strfreev(). Reports a failure, and returns NULL. */
char **split_line(const char *line, const char *origin);

#endif
