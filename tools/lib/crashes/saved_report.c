// SPDX-License-Identifier: GPL-2.0-only
#include <jansson.h>
#include <string.h>
#include <time.h>

#include "error.h"
#include "io.h"
#include "saved_report.h"
#include "scan.h"

/* The opening of a page is bounded, and so are the lines of JSON up to the cause. */
#define MAX_OPENING	(128 << 10)

static char *text_in(const json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));

	return text && *text ? g_strdup(text) : NULL;
}

/* Each of the next two functions returns true after the last line that it needs. */
static bool take_json(struct ktrace_crash *crash, const char *line)
{
	bool is_cause = g_str_has_prefix(line, "{\"type\":\"cause\"");
	json_t *object = is_cause || !crash->title ? json_loads(line, 0, NULL) : NULL;

	if (object && is_cause) {
		crash->host = text_in(object, "hostname");
		crash->release = text_in(object, "kernel");
		crash->date = MAX(json_integer_value(json_object_get(object, "date")), 0);
	} else if (object && !crash->title) {
		g_free(crash->signature);
		crash->title = text_in(object, "title");
		crash->signature = text_in(object, "signature");
	}
	json_decref(object);
	return object && is_cause;
}

/* Such as "6.1.0 on db7, up for 3 d, until 2026-01-02 03:04:05 +0100". */
static void take_kernel(struct ktrace_crash *crash, const char *line)
{
	const char *until = strstr(line, ", until ");
	size_t length = strcspn(line, " ,");
	struct tm date = { 0 };

	crash->release =
		length && !g_str_has_prefix(line, "unknown") ? g_strndup(line, length) : NULL;
	line += length;
	if (kt_scan(&line, " on "))
		crash->host = g_strndup(line, strcspn(line, ","));
	if (until && strptime(until, ", until %F %T %z", &date)) {
		long offset = date.tm_gmtoff;

		crash->date = MAX(timegm(&date) - offset, 0);
	}
}

static bool take_text(struct ktrace_crash *crash, const char *line)
{
	if (!crash->title && kt_scan(&line, "verdict   "))
		crash->title = g_strndup(line, (g_strrstr(line, " (") ?: strchr(line, 0)) - line);
	else if (!crash->release && !crash->host && kt_scan(&line, "kernel    "))
		take_kernel(crash, line);
	else if (!crash->signature && kt_scan(&line, "signature ") && g_ascii_isxdigit(*line))
		crash->signature = g_strdup(line);
	else
		return g_str_has_prefix(line, "next      ");
	return false;
}

int kt_read_saved_report(const char *path, struct ktrace_crash *crash)
{
	g_autoptr(GBytes) bytes = kt_read_file(path, MAX_OPENING);
	g_autofree char *text = bytes ? g_strndup(g_bytes_get_data(bytes, NULL) ?: "",
						  g_bytes_get_size(bytes)) : NULL;
	bool (*take)(struct ktrace_crash *crash, const char *line) = NULL;

	if (!text)
		return kt_fail_errno("cannot read %s", path);
	/* A person may have put a few lines above it. */
	for (char *rest = text, *line;
	     (line = strsep(&rest, "\n")) && (take || line < text + 1000);) {
		if (!take && g_str_has_prefix(line, "verdict   "))
			take = take_text;
		else if (!take && g_str_has_prefix(line, "{\"type\":\"verdict\""))
			take = take_json;
		if (take && take(crash, g_strchomp(line)) && crash->title)
			return 1;
	}
	return take ? kt_fail(EBADMSG, "%s is a report that is cut short or damaged", path) : 0;
}
