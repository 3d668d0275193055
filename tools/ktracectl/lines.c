// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdio.h>

#include "ktracectl.h"
#include "lines.h"

#define MAX_LINE	65536
#define BYTE_ORDER_MARK	"\xef\xbb\xbf"

/* A line ends with LF, CRLF or CR. Returns false at the end of the file. */
static bool read_line(FILE *file, GString *line)
{
	int c = 0;

	g_string_truncate(line, 0);
	while (line->len <= MAX_LINE && (c = getc(file)) != EOF && c != '\n' && c != '\r')
		g_string_append_c(line, c);
	if (c == '\r') {
		c = getc(file);
		if (c != '\n')
			ungetc(c, file);
		return true;
	}
	return c != EOF || line->len;
}

static int visit_lines(FILE *file, const char *path, line_fn *visit, void *context)
{
	g_autoptr(GString) line = g_string_new(NULL);
	unsigned int number = 0;
	char *text, *origin;
	int status = 0;

	while (read_line(file, line)) {
		number++;
		if (line->len > MAX_LINE || strlen(line->str) != line->len)
			return fail("%s:%u: this is not UTF-8 text in lines of up to %d bytes",
				    path, number, MAX_LINE);
		text = line->str;
		if (g_str_has_prefix(text, BYTE_ORDER_MARK))
			text += strlen(BYTE_ORDER_MARK);
		g_strstrip(text);
		if (!*text || *text == '#')
			continue;
		origin = g_strdup_printf("%s:%u", path, number);
		status |= visit(text, origin, context);
		g_free(origin);
	}
	return ferror(file) ? fail("cannot read %s: %s", path, g_strerror(errno)) : status;
}

int read_lines(const char *path, line_fn *visit, void *context)
{
	FILE *file;
	int status;

	if (!strcmp(path, "-"))
		return visit_lines(stdin, "stdin", visit, context);
	file = fopen(path, "re");
	if (!file)
		return fail("cannot open %s: %s", path, g_strerror(errno));
	status = visit_lines(file, path, visit, context);
	fclose(file);
	return status;
}

char **split_line(const char *line, const char *origin)
{
	char **words = NULL;

	if (!g_shell_parse_argv(line, NULL, &words, NULL))
		fail("%s: a quote is not closed, or a backslash ends the line", origin);
	return words;
}
