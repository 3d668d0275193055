// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <time.h>
#include <glib.h>
#include <libktrace/trace.h>

#define NSEC_PER_SEC	1000000000

static void *read_namespace_offset(void *result)
{
	g_autofree char *text = NULL;
	int64_t *offset = result;
	char *line;

	if (!g_file_get_contents("/proc/self/timens_offsets", &text, NULL, NULL))
		return NULL;
	line = strstr(text, "monotonic");
	if (line) {
		*offset = g_ascii_strtoll(line + strlen("monotonic"), &line, 10) * NSEC_PER_SEC;
		*offset += g_ascii_strtoll(line, NULL, 10);
	}
	return NULL;
}

uint64_t ktrace_now(void)
{
	static GOnce once = G_ONCE_INIT;
	static int64_t offset;
	struct timespec now;

	g_once(&once, read_namespace_offset, &offset);
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec - offset;
}
