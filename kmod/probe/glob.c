// SPDX-License-Identifier: GPL-2.0-only
/* The globs of filters: *, ?, [a-z], [!a-z] and backslash, as in fnmatch(3). */
#include <linux/string.h>

#include "glob.h"

/* The ']' that ends the class at @open, or NULL. The first member may be a ']' too. */
static const u8 *class_end(const u8 *open)
{
	const u8 *first = open + 1 + (open[1] == '!');

	return *first ? strchr(first + 1, ']') : NULL;
}

/* Returns what follows the first item of @pattern, which is no '*', if @c matches it. */
static const u8 *match_item(const u8 *pattern, u8 c)
{
	const u8 *end = *pattern == '[' ? class_end(pattern) : NULL;
	bool negated, found = false;

	if (*pattern == '?')
		return pattern + 1;
	if (!end) {
		pattern += *pattern == '\\';
		return *pattern == c ? pattern + 1 : NULL;
	}
	negated = *++pattern == '!';
	for (pattern += negated; pattern < end; pattern++) {
		u8 low = *pattern;

		if (pattern[1] == '-' && pattern + 2 < end)
			pattern += 2;
		found |= low <= c && c <= *pattern;
	}
	return found != negated ? end + 1 : NULL;
}

/*
 * Not glob_match(): in older kernels it lets "[!x]" match the NUL, and goes on into
 * whatever lies after the string.
 */
bool match_glob(const u8 *pattern, const u8 *string)
{
	const u8 *after_star = NULL, *retry = NULL;

	for (;;) {
		if (*pattern == '*') {
			after_star = ++pattern;
			retry = string;
			if (!*pattern)
				return true;
			continue;
		}
		if (!*string)
			return !*pattern;
		pattern = match_item(pattern, *string++);
		if (pattern)
			continue;
		if (!after_star)
			return false;
		pattern = after_star;
		string = ++retry;
	}
}

/* What follows a '*' may be tried at every character, each open '[' searching for its end. */
size_t glob_retry_steps(const char *pattern)
{
	const char *at = strchrnul(pattern, '*');
	size_t steps = 0;

	for (at += !!*at; *at; at++)
		steps += *at == '[' && !class_end(at) ? strlen(at) : 1;
	return steps;
}
