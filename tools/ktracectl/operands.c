// SPDX-License-Identifier: GPL-2.0-only
/* Values on the command line. */
#include <errno.h>
#include <inttypes.h>

#include "ktracectl.h"

char **operands(int argc, char **argv, int least, int most, const char *what)
{
	if (argc - optind < least)
		usage_error("%s is missing", what);
	if (argc - optind > most)
		usage_error("unexpected argument '%s'", argv[optind + most]);
	return argv + optind;
}

static const char *skip_spaces(const char *text)
{
	return text + strspn(text, " \t\r\n");
}

/* Decimal, or hex with 0x. Returns what follows, or NULL. */
static const char *scan_number(const char *text, uint64_t *value)
{
	char *end;

	text = skip_spaces(text);
	errno = 0;
	*value = g_ascii_strtoull(text, &end, g_ascii_strncasecmp(text, "0x", 2) ? 10 : 16);
	return g_ascii_isdigit(*text) && !errno ? skip_spaces(end) : NULL;
}

bool read_number(const char *text, uint64_t max, uint64_t *value)
{
	const char *rest = scan_number(text, value);

	return rest && !*rest && *value <= max;
}

uint64_t parse_number(const char *option, const char *text, uint64_t max)
{
	uint64_t value;

	if (!read_number(text, max, &value))
		usage_error("%s takes a number from 0 to %" PRIu64 ", not '%s'", option, max, text);
	return value;
}

uint64_t parse_size(const char *option, const char *text, uint64_t max)
{
	static const char units[] = "KMGT";
	unsigned int shift = 0;
	const char *rest, *unit;
	uint64_t value;

	rest = scan_number(text, &value);
	unit = rest && *rest ? strchr(units, g_ascii_toupper(*rest)) : NULL;
	if (unit) {
		shift = 10 * (unit - units + 1);
		rest += 1 + (g_ascii_toupper(rest[1]) == 'I');
	}
	if (!rest || *skip_spaces(rest + (g_ascii_toupper(*rest) == 'B')) || !value)
		usage_error("%s takes a size such as 64K or 4M, not '%s'", option, text);
	if (value > max >> shift)
		usage_error("%s: '%s' is too large", option, text);
	return value << shift;
}

int parse_choice(const char *option, const char *text, const char *const *choices)
{
	char *word = g_strstrip(g_strdup(text));
	int i;

	for (i = 0; choices[i] && g_ascii_strcasecmp(choices[i], word) != 0; i++)
		;
	g_free(word);
	if (!choices[i])
		usage_error("%s takes one of %s, not '%s'", option, g_strjoinv(", ", (char **)choices),
			    text);
	return i;
}
