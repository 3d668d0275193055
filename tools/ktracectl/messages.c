// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>

#include "format/output.h"
#include "format/terminal.h"
#include "messages.h"

static bool long_messages;

void allow_long_messages(bool on)
{
	long_messages = on;
}

/* Messages quote input and traced text, which must not steer the terminal. */
void say(const char *format, va_list args)
{
	char *text = g_strdup_vprintf(format, args), *rest = text;
	struct output out = { 0 };

	progress_end();
	while (rest) {
		const char *line = strsep(&rest, long_messages ? "\n" : "");

		if (line == text || *line != ' ')
			put(&out, "ktracectl: ");
		put_prose(&out, line, strlen(line));
		put_char(&out, '\n');
	}
	fwrite(out.data, 1, out.length, stderr);
	g_free(out.data);
	g_free(text);
}

void note(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say(format, args);
	va_end(args);
}

int fail(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say(format, args);
	va_end(args);
	return EXIT_FAILURE;
}

int fail_library(void)
{
	return fail("%s", ktrace_error());
}

static void on_note(const char *text, void *context)
{
	note("%s", text);
}

void show_notes(void)
{
	ktrace_set_note_handler(on_note, NULL);
}
