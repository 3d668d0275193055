/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Take one line of a saved log apart: what a program or a person has put before the kernel's text.
 */
#ifndef KT_LOGS_LINE_H
#define KT_LOGS_LINE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define KT_MAX_HOST	255

struct kt_saved_line {
	char *text;		/* NULL if the line is another program's */
	bool is_marked;		/* It has a time, a date or a level before its text. */
	bool is_of_dmesg;	/* It has a level, or a date as only dmesg writes it. */
	bool has_time;
	uint64_t time;		/* by the kernel's clock */
	int64_t date;		/* in microseconds since 1970; or 0 */
	bool date_is_local;	/* It has no zone, and was read as if it were UTC. */
	char host[KT_MAX_HOST + 1];
	char boot[33];		/* the journal's id of it */
	bool starts_boot;
};

/* Starts zeroed, but for @written. */
struct kt_line_parser {
	int64_t written;	/* when the file was, in seconds; syslog's dates have no year */
	bool is_syslog;		/* A line has named its host and the kernel. */
	GString *object;	/* the lines so far of a JSON object that has several */
	char *message;		/* of the last such object */
};

/* It changes @text, which may have NULs among its @size bytes, and has room for one more. */
void kt_parse_saved_line(struct kt_line_parser *parser, char *text, size_t size,
			 struct kt_saved_line *line);
void kt_line_parser_clear(struct kt_line_parser *parser);

#endif
