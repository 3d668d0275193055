/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_FILTER_H
#define KTRACE_FILTER_H

#include "probe.h"

/* A struct ktrace_test of a plain fetch, ready to run. */
struct plain_test {
	u64 base;
	u64 mask;
	u64 span;
	u64 word;
	/* A later test, the probe's first one to accept, or NULL to reject. */
	const struct plain_test *on_match, *on_mismatch;
};

int filter_compile(struct probe *probe, struct netlink_ext_ack *extack);
bool filter_run(const struct probe *probe, const void *words, struct pt_regs *regs,
		unsigned int depth);

static __always_inline bool filter_run_plain(const struct plain_test *first, const void *words)
{
	const struct plain_test *test = first;

	do {
		u64 value = *(const u64 *)(words + test->word);

		test = ((value - test->base) & test->mask) <= test->span ? test->on_match :
									  test->on_mismatch;
		if (!test)
			return false;
	} while (test != first);
	return true;
}

#endif
