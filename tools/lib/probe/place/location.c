// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <ktrace/catalog.h>

#include "location.h"
#include "scan.h"

#define NAME_CHARACTERS	G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.$:-*?[]!^"

struct ktrace_location {
	char *name;	/* NULL for an address */
	uint64_t value;
	uint64_t size;
};

static struct ktrace_location *location_new(const char *name, uint64_t value)
{
	struct ktrace_location *location = g_new0(struct ktrace_location, 1);

	location->name = g_strdup(name);
	location->value = value;
	return location;
}

/* kallsyms and register dumps print addresses with no 0x. */
static bool is_bare_address(const char *text)
{
	size_t digits = strspn(text, "0123456789abcdefABCDEF");

	return digits == 16 && !g_ascii_strncasecmp(text, "ff", 2) &&
	       !kt_identifier_length(text + digits);
}

static int check_name(const char *name)
{
	const char *colon = name ? strrchr(name, ':') : NULL;
	const char *symbol = colon ? colon + 1 : name;

	if (!name || !*symbol || *name == ':')
		return kt_fail(EINVAL, "the location has no symbol or no module");
	if (name[strspn(name, NAME_CHARACTERS)] || kt_has_hex_prefix(name) ||
	    is_bare_address(name))
		return kt_fail(EINVAL, "'%s' is no name of a symbol", name);
	if (strlen(symbol) >= KTRACE_SYMBOL_LEN || symbol - name > KTRACE_MODULE_LEN)
		return kt_fail(ENAMETOOLONG, "a symbol has at most %d characters, and a module %d",
			       KTRACE_SYMBOL_LEN - 1, KTRACE_MODULE_LEN - 1);
	return 0;
}

struct ktrace_location *ktrace_location_symbol_create(const char *name, uint64_t offset)
{
	return check_name(name) ? NULL : location_new(name, offset);
}

struct ktrace_location *ktrace_location_address_create(uint64_t address)
{
	return location_new(NULL, address);
}

static struct ktrace_location *parse_address(const char *text)
{
	g_autofree char *digits = g_strchomp(g_strdup(kt_has_hex_prefix(text) ? text + 2 : text));
	guint64 address;

	if (g_ascii_string_to_unsigned(digits, 16, 0, UINT64_MAX, &address, NULL))
		return location_new(NULL, address);
	kt_set_error(EINVAL, "'%s' is no address: that is 0x and up to 16 hex digits", text);
	return NULL;
}

/* What follows the name: "+OFFSET", and from a backtrace "/SIZE [MODULE]". */
static bool parse_suffix(const char *rest, uint64_t *offset, GString *name)
{
	uint64_t size;
	size_t length;

	kt_skip_spaces(&rest);
	if (kt_scan(&rest, "+")) {
		kt_skip_spaces(&rest);
		if (!kt_scan_number(&rest, offset) ||
		    (kt_scan(&rest, "/") && !kt_scan_number(&rest, &size)))
			return false;
		kt_skip_spaces(&rest);
	}
	if (kt_scan(&rest, "[")) {
		length = strcspn(rest, "]");
		g_string_prepend_len(g_string_prepend_c(name, ':'), rest, length);
		rest += length;
		if (!kt_scan(&rest, "]"))
			return false;
		kt_skip_spaces(&rest);
	}
	return !*rest;
}

#define FRAME_NAME	"((?:[a-z_][\\w-]*:)?[a-z_.$][\\w.$]*)"
#define FRAME_OFFSET	"\\+0x([0-9a-f]{1,16})/0x([0-9a-f]{1,16})\\b"
#define FRAME_SOURCE	"(?:\\s+\\([^()]*\\))?"
#define FRAME_MODULE	"(?:\\s+\\[([\\w-]+)(?: [0-9a-f]+)?\\])?"

static void *compile_frame(void *unused)
{
	return g_regex_new(FRAME_NAME FRAME_OFFSET FRAME_SOURCE FRAME_MODULE,
			   G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
}

/* %pS's "symbol+0x10/0x90 [module]", amid whatever else its line of the log has. */
static bool match_frame(const char *text, GMatchInfo **match)
{
	static GOnce once = G_ONCE_INIT;

	return strchr(text, '/') &&
	       g_regex_match(g_once(&once, compile_frame, NULL), text, 0, match);
}

bool kt_has_frame(const char *text)
{
	return match_frame(text, NULL);
}

static struct ktrace_location *take_frame(const GMatchInfo *match)
{
	g_auto(GStrv) parts = g_match_info_fetch_all(match);
	g_autofree char *name = g_strconcat(parts[4] ?: "", parts[4] ? ":" : "", parts[1], NULL);
	struct ktrace_location *location;

	location = ktrace_location_symbol_create(name, g_ascii_strtoull(parts[2], NULL, 16));
	if (location)
		location->size = g_ascii_strtoull(parts[3], NULL, 16);
	return location;
}

uint64_t kt_location_size(const struct ktrace_location *location)
{
	return location->size;
}

struct ktrace_location *ktrace_location_parse(const char *text)
{
	g_autoptr(GString) name = NULL;
	g_autoptr(GMatchInfo) match = NULL;
	uint64_t offset = 0;

	text = text ?: "";
	if (match_frame(text, &match))
		return take_frame(match);
	/* Marks of a doubtful frame, and of one in ftrace's stack traces. */
	if (!kt_accept(&text, "? "))
		kt_scan(&text, "=> ");
	kt_skip_spaces(&text);
	if (kt_has_hex_prefix(text) || is_bare_address(text))
		return parse_address(text);

	name = g_string_new_len(text, strcspn(text, "+ \t\r\n"));
	if (parse_suffix(text + name->len, &offset, name))
		return ktrace_location_symbol_create(name->str, offset);
	kt_set_error(EINVAL,
		     "'%s' is no location: that is [module:]symbol[+offset], with a decimal or 0x offset",
		     text);
	return NULL;
}

char *ktrace_location_format(const struct ktrace_location *location)
{
	if (!location) {
		kt_set_error(EINVAL, "there is no location to format");
		return NULL;
	}
	if (!location->name)
		return g_strdup_printf("0x%" PRIx64, location->value);
	if (!location->value)
		return g_strdup(location->name);
	return g_strdup_printf("%s+0x%" PRIx64, location->name, location->value);
}

enum ktrace_location_kind ktrace_location_get_kind(const struct ktrace_location *location)
{
	if (!location)
		return KTRACE_LOCATION_UNKNOWN;
	return location->name ? KTRACE_LOCATION_SYMBOL : KTRACE_LOCATION_ADDRESS;
}

const char *ktrace_location_get_name(const struct ktrace_location *location)
{
	uint64_t offset;

	return ktrace_location_get_offset(location, &offset) ? NULL : location->name;
}

static int get_value(const struct ktrace_location *location, enum ktrace_location_kind kind,
		     uint64_t *value)
{
	if (!location || !value || ktrace_location_get_kind(location) != kind) {
		kt_set_error(EINVAL, "a NULL argument, or a location of the other kind");
		return -1;
	}
	*value = location->value;
	return 0;
}

int ktrace_location_get_offset(const struct ktrace_location *location, uint64_t *offset)
{
	return get_value(location, KTRACE_LOCATION_SYMBOL, offset);
}

int ktrace_location_get_address(const struct ktrace_location *location, uint64_t *address)
{
	return get_value(location, KTRACE_LOCATION_ADDRESS, address);
}

void ktrace_location_destroy(struct ktrace_location *location)
{
	if (location)
		g_free(location->name);
	g_free(location);
}
