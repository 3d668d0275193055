// SPDX-License-Identifier: GPL-2.0-only
/* A filter is a list of tests that jump only forward, so each runs at most once. */
#include <linux/slab.h>

#include "compat/compat.h"
#include "compile.h"
#include "error.h"
#include "fetch.h"
#include "filter.h"
#include "glob.h"

/* Steps that a filter's globs may take for each character of their strings. */
#define MAX_RETRY_STEPS	1024

/* The task's name is always readable and terminated, so it is tested where it lies. */
static bool is_comm(const struct fetch *fetch)
{
	return fetch->first->size == KTRACE_SRC_COMM && fetch->last == fetch->first + 1 &&
	       fetch->last->op == KTRACE_OP_STRING && !fetch->last->operand &&
	       !fetch->last->flags &&
	       (!fetch->type->max_length || fetch->type->max_length >= TASK_COMM_LEN - 1);
}

/* Returns where to go next. Only the value that is tested is fetched. */
static unsigned int test_run(const struct probe *probe, const struct ktrace_test *test,
			     const void *words, struct pt_regs *regs, unsigned int depth)
{
	const struct fetch *fetch = &probe->fetches[test->fetch];
	const u8 *bytes = current->comm;
	u64 value;

	if (fetch->last->op == KTRACE_OP_VALUE) {
		if (!fetch_integer(fetch, words, regs, &value))
			return test->on_fault;
	} else {
		if (!is_comm(fetch)) {
			u8 *payload = this_scratch(depth)->payload;

			fetch_one(probe, fetch, words, regs, payload);
			if (*payload == KTRACE_VALUE_FAULT)
				return test->on_fault;
			bytes = payload + 1;
		}
		if (!fetch->type->size)
			return match_glob(ktrace_probe_text(probe->entry) + test->pattern, bytes) ?
			       test->on_match : test->on_mismatch;
		value = get_unaligned_le64(bytes + test->pattern);
	}
	return ((value - test->base) & test->mask) <= test->span ? test->on_match :
								   test->on_mismatch;
}

bool filter_run(const struct probe *probe, const void *words, struct pt_regs *regs,
		unsigned int depth)
{
	const struct ktrace_test *tests = ktrace_probe_tests(probe->entry);
	unsigned int next = 0;

	while (next < KTRACE_FILTER_ACCEPT)
		next = test_run(probe, &tests[next], words, regs, depth);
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
	size_t size;

	if (!jump_valid(index, test->on_match, entry->nr_tests) ||
	    !jump_valid(index, test->on_mismatch, entry->nr_tests) ||
	    !jump_valid(index, test->on_fault, entry->nr_tests))
		return refuse(extack, -EINVAL, "a filter may only jump to a later test");
	if (test->fetch >= entry->nr_fetches)
		return refuse(extack, -EINVAL, "a filter tests no fetch at all");

	fetch = &entry->fetches[test->fetch];
	size = fetch->size * (fetch->count ?: 1);
	if (fetch->count && test->pattern >= size)
		return refuse(extack, -EINVAL,
			      "a filter tests an array of strings, or past an array's end");
	if (fetch->type != KTRACE_TYPE_STRING) {
		size = min_t(size_t, size - (fetch->count ? test->pattern : 0), sizeof(u64));
		if (test->mask & ~GENMASK_ULL(size * 8 - 1, 0))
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
			.word = fetch_plain_word(probe, test->fetch),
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

	probe->has_filter = entry->nr_tests;
	if (!probe->has_filter)
		return 0;
	for (i = 0; i < entry->nr_tests; i++) {
		const struct ktrace_test *test = &ktrace_probe_tests(entry)[i];
		const struct ktrace_fetch *fetch;

		err = test_check(entry, i, extack);
		if (err)
			return err;
		fetch = &entry->fetches[test->fetch];
		if (fetch->type == KTRACE_TYPE_STRING)
			steps += glob_retry_steps(ktrace_probe_text(entry) + test->pattern);
		plain &= fetch_plain_word(probe, test->fetch) >= 0;
	}
	/* Anyone may choose the string, and the CPU cannot be preempted meanwhile. */
	if (steps > MAX_RETRY_STEPS)
		return refuse(extack, -E2BIG, "the filter's globs have too much after a '*'");
	probe->plain &= plain;
	return plain ? compile_plain(probe) : 0;
}
