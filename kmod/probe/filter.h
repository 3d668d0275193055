/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_FILTER_H
#define KTRACE_FILTER_H

#include "chain.h"
#include "probe.h"

/* A struct ktrace_test, ready to run. One of a string may take two of these. */
struct test {
	u64 base;
	u64 mask;
	u64 span;
	/* A later test, FILTER_ACCEPT or FILTER_REJECT. */
	const struct test *on_match, *on_mismatch;
	const struct ktrace_test *whole;	/* for when the chain gives up */
	struct chain chain;
};

#define FILTER_ACCEPT	((const struct test *)1)
#define FILTER_REJECT	((const struct test *)NULL)

int filter_compile(struct probe *probe, struct netlink_ext_ack *extack);
bool filter_finish(const struct probe *probe, const struct test *test, const void *words,
		   struct pt_regs *regs);

/* Run tests from @test on, for as long as their chains do. Returns where that ends. */
static __always_inline const struct test *filter_run(const struct test *test, const void *words)
{
	u64 value;

	do {
		if (!chain_read(&test->chain, words, &value))
			break;
		test = ((value - test->base) & test->mask) <= test->span ? test->on_match :
									  test->on_mismatch;
	} while (test > FILTER_ACCEPT);
	return test;
}

#endif
