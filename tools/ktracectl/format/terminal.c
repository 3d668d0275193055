// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "terminal.h"

#define REDRAW_US	100000
#define ERASE_REST	"\033[K"

static int64_t next_redraw;
static bool shown;

static bool is_terminal(int fd)
{
	return isatty(fd) && g_strcmp0(getenv("TERM"), "dumb") != 0;
}

bool terminal_has_colour(void)
{
	const char *refusal = getenv("NO_COLOR");

	return is_terminal(STDOUT_FILENO) && (!refusal || !*refusal);
}

void progress(const char *format, ...)
{
	g_autofree char *text = NULL;
	int64_t now = g_get_monotonic_time();
	va_list args;

	if (now < next_redraw)
		return;
	/* The first call only starts the clock, so that a short job shows nothing. */
	shown = next_redraw && is_terminal(STDERR_FILENO);
	next_redraw = now + REDRAW_US;
	if (!shown)
		return;
	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	/* The cursor goes back, so that what another program prints starts its line. */
	fprintf(stderr, "%s" ERASE_REST "\r", text);
}

void progress_end(void)
{
	if (shown)
		fputs(ERASE_REST, stderr);
	shown = false;
	next_redraw = 0;
}
