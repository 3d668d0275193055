/* SPDX-License-Identifier: GPL-2.0-only */
/* Carry out the steps of fetches, in a hit. */
#ifndef KTRACE_FETCH_H
#define KTRACE_FETCH_H

#include "chain.h"
#include "probe.h"
#include "scratch.h"

struct fetch {
	const struct ktrace_step *first, *last;
	const struct ktrace_fetch *type;
	u32 op;		/* of the last step */
	u32 size;	/* of an integer or an array, or the most of a string */
	struct chain chain;
};

/* Where the next value goes in a scratch, and how many bytes strings may yet take. */
struct put {
	u8 *to;
	size_t room;
};

bool fetch_integer(const struct fetch *fetch, const void *words, struct pt_regs *regs, u64 *value);
struct put fetch_by_steps(const struct fetch *fetch, const void *words, struct pt_regs *regs,
			  struct put put);

#endif
