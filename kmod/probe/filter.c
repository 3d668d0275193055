// SPDX-License-Identifier: GPL-2.0-only
/* A filter is a list of tests that jump only forward, so each runs at most once. */
#include <linux/slab.h>

#include "compat/compat.h"
#include "error.h"
#include "filter.h"
#include "glob.h"
#include "put.h"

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
			     const void *words, struct pt_regs *regs)
{
	const struct fetch *fetch = &probe->fetches[test->fetch];
	const u8 *bytes = current->comm;
	u64 value;

	if (fetch->last->op == KTRACE_OP_VALUE) {
		if (!fetch_integer(fetch, words, regs, &value))
			return test->on_fault;
	} else {
		if (!is_comm(fetch)) {
			u8 *payload = this_scratch();

			put_fetch(fetch, words, regs, &(struct put){ payload, probe->string_room });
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

/* Each test has two places, for the two words of a string. */
static const struct test *test_at(const struct test *tests, unsigned int index)
{
	if (index >= KTRACE_FILTER_ACCEPT)
		return index == KTRACE_FILTER_ACCEPT ? FILTER_ACCEPT : FILTER_REJECT;
	return &tests[2 * index];
}

/* Go on from where filter_run() has ended. */
bool filter_finish(const struct probe *probe, const struct test *test, const void *words,
		   struct pt_regs *regs)
{
	while (test > FILTER_ACCEPT) {
		test = test_at(probe->tests, test_run(probe, test->whole, words, regs));
		if (test > FILTER_ACCEPT)
			test = filter_run(test, words);
	}
	return test == FILTER_ACCEPT;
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

/* A short word, or one with a '*' after it, is compared as one number or two. */
static void compile_string(struct test *test, const struct fetch *fetch, const char *pattern)
{
	size_t length = strcspn(pattern, "*?[\\"), compared = length + !pattern[length];
	u64 text[2] = {}, mask[2] = {};

	if ((pattern[length] && strcmp(pattern + length, "*")) || !compared ||
	    compared > min_t(size_t, sizeof(text), fetch->size) ||
	    fetch->last->flags & KTRACE_STEP_USER) {
		test->chain.kind = CHAIN_NONE;
		return;
	}
	memcpy(text, pattern, length);
	memset(mask, 0xff, compared);
	test[1] = test[0];
	test[1].chain.offset += sizeof(u64);
	for (length = 0; length < ARRAY_SIZE(text); length++) {
		test[length].base = text[length];
		test[length].mask = mask[length];
		test[length].span = 0;
	}
	if (mask[1])
		test->on_match = test + 1;
}

static void compile_test(struct probe *probe, unsigned int index)
{
	const struct ktrace_test *whole = &ktrace_probe_tests(probe->entry)[index];
	const struct fetch *fetch = &probe->fetches[whole->fetch];
	struct test *test = &probe->tests[2 * index];

	*test = (struct test) {
		.base = whole->base, .mask = whole->mask, .span = whole->span,
		.on_match = test_at(probe->tests, whole->on_match),
		.on_mismatch = test_at(probe->tests, whole->on_mismatch),
		.whole = whole, .chain = fetch->chain,
	};
	if (fetch->op == KTRACE_OP_STRING)
		compile_string(test, fetch, ktrace_probe_text(probe->entry) + whole->pattern);
	else if (fetch->op != KTRACE_OP_VALUE)
		test->chain.kind = CHAIN_NONE;
}

/* After fetch_compile(). */
int filter_compile(struct probe *probe, struct netlink_ext_ack *extack)
{
	const struct ktrace_probe_entry *entry = probe->entry;
	size_t steps = 0;
	unsigned int i;
	int err;

	if (!entry->nr_tests)
		return 0;
	probe->tests = kcalloc(2 * entry->nr_tests, sizeof(*probe->tests), GFP_KERNEL);
	if (!probe->tests)
		return -ENOMEM;
	for (i = 0; i < entry->nr_tests; i++) {
		const struct ktrace_test *test = &ktrace_probe_tests(entry)[i];
		const struct ktrace_fetch *fetch;

		err = test_check(entry, i, extack);
		if (err)
			return err;
		fetch = &entry->fetches[test->fetch];
		if (fetch->type == KTRACE_TYPE_STRING)
			steps += glob_retry_steps(ktrace_probe_text(entry) + test->pattern);
		compile_test(probe, i);
	}
	/* Anyone may choose the string, and the CPU cannot be preempted meanwhile. */
	if (steps > MAX_RETRY_STEPS)
		return refuse(extack, -E2BIG, "the filter's globs have too much after a '*'");
	return 0;
}
