// SPDX-License-Identifier: GPL-2.0-only
/* A filter is a list of tests that jump only forward, so each runs at most once. */
#include <linux/slab.h>

#include "compat.h"
#include "probe.h"

/* Steps that a filter's globs may take for each character of their strings. */
#define MAX_RETRY_STEPS	1024

/* The task's name is always readable and terminated, so it is tested where it lies. */
static bool is_comm(const struct ktrace_fetch *fetch)
{
	return fetch->source == KTRACE_SRC_COMM && fetch->type == KTRACE_TYPE_STRING &&
	       fetch->nr_derefs == 1 && !fetch->offsets[0] && !fetch->user &&
	       (!fetch->max_length || fetch->max_length >= TASK_COMM_LEN - 1);
}

static bool needs_payload(const struct ktrace_fetch *fetch)
{
	return fetch->nr_derefs && !is_comm(fetch);
}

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
static bool match_glob(const u8 *pattern, const u8 *string)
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
static size_t retry_steps(const char *pattern)
{
	const char *at = strchrnul(pattern, '*');
	size_t steps = 0;

	for (at += !!*at; *at; at++)
		steps += *at == '[' && !class_end(at) ? strlen(at) : 1;
	return steps;
}

/* With probe->early_filter, this needs no @payload or @offsets. */
bool filter_run(const struct probe *probe, const struct hit *hit, const u8 *payload,
		const u16 *offsets)
{
	const struct ktrace_probe_entry *entry = probe->entry;
	unsigned int next = 0;

	while (next < KTRACE_FILTER_ACCEPT) {
		const struct ktrace_test *test = &ktrace_probe_tests(entry)[next];
		const struct ktrace_fetch *fetch = &entry->fetches[test->fetch];
		const u8 *fetched = needs_payload(fetch) ? payload + offsets[test->fetch] : NULL;
		bool match;
		u64 value;

		if (fetched && *fetched == KTRACE_VALUE_FAULT) {
			next = test->on_fault;
			continue;
		}
		if (fetch->type == KTRACE_TYPE_STRING) {
			match = match_glob(ktrace_probe_text(entry) + test->pattern,
					   fetched ? (const char *)fetched + 1 : current->comm);
		} else {
			value = fetched ? get_unaligned_le64(fetched + 1) :
					  fetch_direct(probe, fetch, hit);
			match = ((value - test->base) & test->mask) <= test->span;
		}
		next = match ? test->on_match : test->on_mismatch;
	}
	return next == KTRACE_FILTER_ACCEPT;
}

static bool jump_valid(unsigned int from, unsigned int to, unsigned int nr_tests)
{
	return to >= KTRACE_FILTER_ACCEPT || (to > from && to < nr_tests);
}

static int test_check(const struct ktrace_probe_entry *entry, unsigned int index,
		      struct netlink_ext_ack *extack)
{
	const struct ktrace_test *test = &ktrace_probe_tests(entry)[index];
	const struct ktrace_fetch *fetch;

	if (!jump_valid(index, test->on_match, entry->nr_tests) ||
	    !jump_valid(index, test->on_mismatch, entry->nr_tests) ||
	    !jump_valid(index, test->on_fault, entry->nr_tests))
		return refuse(extack, -EINVAL, "a filter may only jump to a later test");
	if (test->fetch >= entry->nr_fetches || entry->fetches[test->fetch].count)
		return refuse(extack, -EINVAL, "a filter tests an array, or no fetch at all");

	fetch = &entry->fetches[test->fetch];
	if (fetch->type != KTRACE_TYPE_STRING) {
		if (test->mask & ~GENMASK_ULL(fetch->size * 8 - 1, 0))
			return refuse(extack, -EINVAL, "a filter's mask is wider than its value");
	} else if (test->pattern >= entry->text_size ||
		   strlen(ktrace_probe_text(entry) + test->pattern) > KTRACE_MAX_PATTERN) {
		return refuse(extack, -EINVAL, "a filter's pattern is missing or too long");
	}
	return 0;
}

static const struct plain_test *plain_target(const struct plain_test *tests, unsigned int to)
{
	if (to == KTRACE_FILTER_REJECT)
		return NULL;
	return to == KTRACE_FILTER_ACCEPT ? tests : &tests[to];
}

static int compile_plain(struct probe *probe)
{
	const struct ktrace_probe_entry *entry = probe->entry;
	struct plain_test *tests;
	unsigned int i;

	tests = kcalloc(entry->nr_tests, sizeof(*tests), GFP_KERNEL);
	if (!tests)
		return -ENOMEM;
	for (i = 0; i < entry->nr_tests; i++) {
		const struct ktrace_test *test = &ktrace_probe_tests(entry)[i];

		tests[i] = (struct plain_test) {
			.base = test->base,
			.mask = test->mask,
			.span = test->span,
			.word = fetch_word(probe, &entry->fetches[test->fetch]),
			.on_match = plain_target(tests, test->on_match),
			.on_mismatch = plain_target(tests, test->on_mismatch),
		};
	}
	probe->plain_tests = tests;
	return 0;
}

/* After fetch_compile(). */
int filter_compile(struct probe *probe, struct netlink_ext_ack *extack)
{
	const struct ktrace_probe_entry *entry = probe->entry;
	bool plain = true;
	size_t steps = 0;
	unsigned int i;
	int err;

	if (!entry->nr_tests)
		return 0;
	probe->early_filter = true;
	for (i = 0; i < entry->nr_tests; i++) {
		const struct ktrace_test *test = &ktrace_probe_tests(entry)[i];
		const struct ktrace_fetch *fetch;

		err = test_check(entry, i, extack);
		if (err)
			return err;
		fetch = &entry->fetches[test->fetch];
		if (fetch->type == KTRACE_TYPE_STRING)
			steps += retry_steps(ktrace_probe_text(entry) + test->pattern);
		probe->early_filter &= !needs_payload(fetch);
		plain &= fetch_word(probe, fetch) >= 0;
	}
	/* Anyone may choose the string, and the CPU cannot be preempted meanwhile. */
	if (steps > MAX_RETRY_STEPS)
		return refuse(extack, -E2BIG, "the filter's globs have too much after a '*'");
	probe->plain &= plain;
	return plain ? compile_plain(probe) : 0;
}
