/* SPDX-License-Identifier: GPL-2.0-only */
/* These print "ktracectl: ..." on stderr, with control characters escaped. */
#ifndef KTRACECTL_MESSAGES_H
#define KTRACECTL_MESSAGES_H

#include <stdarg.h>
#include <stdbool.h>
#include <glib.h>
#include <libktrace/error.h>

void say(const char *format, va_list args) G_GNUC_PRINTF(1, 0);
void note(const char *format, ...) G_GNUC_PRINTF(1, 2);
int fail(const char *format, ...) G_GNUC_PRINTF(1, 2);	/* returns EXIT_FAILURE */
int fail_library(void);					/* the same with ktrace_error() */

/* Those of the library. */
void show_notes(void);

/* Otherwise a newline in a message is from a path or a trace, and is escaped. */
void allow_long_messages(bool on);

#endif
