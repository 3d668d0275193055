// SPDX-License-Identifier: GPL-2.0-only
#include <jansson.h>
#include <string.h>
#include <time.h>

#include "line.h"
#include "scan.h"

#define MAX_PREFIXES	8
#define MAX_OBJECT	(1 << 20)
#define SOURCE_TIME	"_SOURCE_MONOTONIC_TIMESTAMP"
/* 'dmesg -d' has the time since the last line in the same brackets. */
#define MAX_DELTA	24
#define DAY		86400
#define HOST_CHARACTERS	G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".-_"

/* Take out colour codes, NULs and byte order marks. */
static void clean(char *text, size_t size)
{
	const char *from = text, *end = text + size;
	char *to = text;

	for (; from < end; from++) {
		if (*from == '\033' && from + 1 < end && from[1] == '[') {
			for (from += 2; from < end && *from >= ' ' && *from < '@';)
				from++;
		} else if (*from && (uint8_t)*from < 0xfe) {
			*to++ = *from;
		}
	}
	*to = '\0';
	if (g_str_has_prefix(text, "\xef\xbb\xbf"))
		memset(text, ' ', 3);
	g_strchomp(text);
}

/* Such as "12.345678", in nanoseconds. */
static bool scan_seconds(const char **text, uint64_t *ns)
{
	uint64_t seconds, micros;
	const char *at = *text;

	if (!kt_scan_number(&at, &seconds) || !kt_scan(&at, ".") ||
	    strspn(at, G_CSET_DIGITS) != 6 ||
	    !kt_scan_number(&at, &micros) || seconds >> 32)
		return false;
	*ns = seconds * 1000000000 + micros * 1000;
	*text = at;
	return true;
}

/* Each of the next functions steps past one kind of prefix, if *@text starts with it. */
static bool scan_stamp(const char **text, struct kt_saved_line *line)
{
	const char *at = *text;
	bool is_delta;
	uint64_t ns;

	if (!kt_scan(&at, "["))
		return false;
	is_delta = kt_accept(&at, "+") || kt_scan(&at, "<");
	kt_skip_spaces(&at);
	if (!scan_seconds(&at, &ns) || !memchr(at, ']', strnlen(at, MAX_DELTA)) ||
	    !strchr("]> ", *at))
		return false;
	line->is_marked = true;
	if (!is_delta) {
		line->has_time = true;
		line->time = ns;
	}
	*text = strchr(at, ']') + 1;
	return true;
}

/* "[  T123]", from CONFIG_PRINTK_CALLER. */
static bool scan_caller(const char **text)
{
	const char *at = *text;
	uint64_t id;

	if (!kt_scan(&at, "[") || !(kt_accept(&at, "T") || kt_scan(&at, "C")) ||
	    !kt_scan_number(&at, &id) || !kt_scan(&at, "]"))
		return false;
	*text = at;
	return true;
}

/* "<4>", or as 'dmesg -x' has it, "kern  :warn  : ". */
static bool scan_level(const char **text, struct kt_saved_line *line)
{
	const char *at = *text;
	uint64_t level;

	if (kt_scan(&at, "kern  :") && strlen(at) > 6 && at[6] == ':')
		at += 7;
	else if (at != *text || !kt_scan(&at, "<") || !kt_scan_number(&at, &level) ||
		 !kt_scan(&at, ">") || at - *text > 4 || (at - *text == 4 && !strchr("[J", *at)))
		return false;
	line->is_of_dmesg = true;
	*text = at;
	return true;
}

/* "6,123,456789,-;", from /dev/kmsg or netconsole, which may put the release first. */
static bool scan_record(const char **text, struct kt_saved_line *line)
{
	size_t length = strcspn(*text, "; ");
	const char *at = *text;
	uint64_t number;

	if ((*text)[length] != ';' || !g_ascii_isdigit(*at))
		return false;
	if (at[strspn(at, G_CSET_DIGITS)] == '.')
		at += MIN(strcspn(at, ",") + 1, length);
	for (int i = 0; i < 3; i++)
		if (!kt_scan_number(&at, &number) || !kt_scan(&at, ","))
			return false;
	line->has_time = true;
	line->time = number * 1000;
	*text += length + 1;
	return true;
}

static const char *scan_calendar(const struct kt_line_parser *parser, const char *text,
				 int64_t *seconds)
{
	static const char *const formats[] = {
		"%Y-%m-%dT%T", "%Y-%m-%d %T", "%b %d %T", "%a %b %d %T %Y", "%a %Y-%m-%d %T", "%b%d %R",
	};
	const time_t written = parser->written;
	const char *rest = NULL;
	struct tm today, date;

	gmtime_r(&written, &today);
	for (size_t i = 0; !rest && i < G_N_ELEMENTS(formats); i++) {
		date = (struct tm){ .tm_year = today.tm_year };
		rest = strptime(text, formats[i], &date);
		*seconds = rest ? timegm(&date) : 0;
		if (rest && !strchr(formats[i], 'Y') && *seconds > written + DAY) {
			date.tm_year--;
			*seconds = timegm(&date);
		}
	}
	return rest;
}

static bool scan_date(const struct kt_line_parser *parser, const char **text,
		      struct kt_saved_line *line)
{
	const char *at = *text + (**text == '['), *colon = memchr(at, ':', strnlen(at, 20)), *zoned;
	int64_t seconds, micros = 0;
	struct tm zone = { 0 };

	at = colon && g_ascii_isdigit(colon[1]) ? scan_calendar(parser, at, &seconds) : NULL;
	if (!at)
		return false;
	line->is_of_dmesg |= **text == '[' || *at == ',';
	if (*at == '.' || *at == ',')
		for (int scale = 100000; g_ascii_isdigit(*++at); scale /= 10)
			micros += (int64_t)(*at - '0') * scale;
	zoned = kt_scan(&at, " UTC") ? at :
		*at && strchr("Z+-", *at) ? strptime(at, "%z", &zone) : NULL;
	at = zoned ?: at;
	if (**text == '[' && !kt_scan(&at, "]"))
		return false;
	line->date = (seconds - zone.tm_gmtoff) * 1000000 + micros;
	line->date_is_local = !zoned;
	*text = at;
	return true;
}

/* "db7 kernel: ", after a time. Of netconsole's lines, syslog has only the host. */
static bool scan_host(const char **text, struct kt_saved_line *line)
{
	size_t length = strspn(*text, HOST_CHARACTERS);
	const char *at = *text + length, *stamp;

	if (kt_scan(text, "kernel: "))
		return true;
	if (!length || length > KT_MAX_HOST || *at != ' ')
		return false;
	kt_skip_spaces(&at);
	stamp = at;
	if (!kt_scan(&at, "kernel:") && !(line->date && scan_stamp(&stamp, line)))
		return false;
	memcpy(line->host, *text, length);
	line->host[length] = '\0';
	*text = at;
	return true;
}

static bool scan_prefix(const struct kt_line_parser *parser, const char **text,
			struct kt_saved_line *line, bool *names_kernel)
{
	const char *at = *text + strspn(*text, " \t");
	bool timed = line->has_time || line->date;

	if (!*names_kernel && (timed || *at == 'k') && scan_host(&at, line))
		*names_kernel = true;
	else if (!timed && (*at == '>' || *at == '|'))
		at++;
	else if (!scan_stamp(&at, line) && !scan_caller(&at) && !scan_level(&at, line) &&
		 (timed || (!scan_record(&at, line) && !scan_date(parser, &at, line))))
		return false;
	*text = at;
	return true;
}

static uint64_t number_in(const json_t *object, const char *key)
{
	return g_ascii_strtoull(json_string_value(json_object_get(object, key)) ?: "", NULL, 10);
}

/* The journal gives a message that is no UTF-8 as an array of bytes. */
static char *message_in(const json_t *object)
{
	const json_t *message = json_object_get(object, "MESSAGE");
	GString *text = g_string_new(json_string_value(message));

	for (size_t i = 0; i < json_array_size(message); i++)
		g_string_append_c(text, (char)json_integer_value(json_array_get(message, i)));
	return g_string_free(text, false);
}

static void parse_entry(struct kt_line_parser *parser, const char *text, struct kt_saved_line *line)
{
	json_t *object = json_loads(text, 0, NULL);
	const char *transport = json_string_value(json_object_get(object, "_TRANSPORT"));

	if (json_object_get(object, "MESSAGE") && !strcmp(transport ?: "kernel", "kernel")) {
		g_free(parser->message);
		parser->message = message_in(object);
		line->text = parser->message;
		line->time = 1000 * number_in(object, json_object_get(object, SOURCE_TIME) ?
						      SOURCE_TIME : "__MONOTONIC_TIMESTAMP");
		line->has_time = true;
		line->is_marked = true;
		line->date =
			(int64_t)(number_in(object, "__REALTIME_TIMESTAMP") & (INT64_MAX >> 4));
		g_strlcpy(line->host, json_string_value(json_object_get(object, "_HOSTNAME")) ?: "",
			  sizeof(line->host));
		g_strlcpy(line->boot, json_string_value(json_object_get(object, "_BOOT_ID")) ?: "",
			  sizeof(line->boot));
	}
	json_decref(object);
}

/* Returns false if the line is no part of an entry of 'journalctl -o json' or 'json-pretty'. */
static bool parse_json(struct kt_line_parser *parser, const char *text, struct kt_saved_line *line)
{
	if (parser->object &&
	    (strchr("\"}]", text[strspn(text, " \t")]) || g_ascii_isspace(*text)) &&
	    parser->object->len < MAX_OBJECT) {
		g_string_append(parser->object, text);
		if (*text != '}')
			return true;
		parse_entry(parser, parser->object->str, line);
	}
	if (parser->object)
		g_string_free(g_steal_pointer(&parser->object), true);
	if (!strcmp(text, "{"))
		parser->object = g_string_new(text);
	else if (*text == '{' && text[1 + strspn(text + 1, " ")] == '"')
		parse_entry(parser, text, line);
	else
		return line->text;
	return true;
}

void kt_parse_saved_line(struct kt_line_parser *parser, char *text, size_t size,
			 struct kt_saved_line *line)
{
	bool names_kernel = false;
	const char *at = text;

	*line = (struct kt_saved_line){ 0 };
	clean(text, size);
	if (parse_json(parser, text, line))
		return;
	for (int i = 0; i < MAX_PREFIXES && scan_prefix(parser, &at, line, &names_kernel);)
		i++;
	parser->is_syslog |= names_kernel && *line->host;
	if (parser->is_syslog && !names_kernel && (line->has_time || line->date))
		return;
	/* On a console, the kernel may write in the middle of a prompt. */
	for (const char *later = at; at == text && (later = strchr(later, '['));)
		if (scan_stamp(&later, line))
			at = later;
		else
			later++;
	line->is_marked |= line->has_time || line->date || line->is_of_dmesg;
	if (line->has_time)
		kt_scan(&at, " ");
	else
		kt_skip_spaces(&at);
	line->starts_boot = g_str_has_prefix(at, "-- Boot ") || g_str_has_prefix(at, "-- Reboot --");
	line->text = line->starts_boot || !*at ? NULL : text + (at - text);
}

void kt_line_parser_clear(struct kt_line_parser *parser)
{
	if (parser->object)
		g_string_free(parser->object, true);
	g_free(parser->message);
}
