/* SPDX-License-Identifier: GPL-2.0-only */
/* Carry out the steps of fetches, in a hit. */
#ifndef KTRACE_FETCH_H
#define KTRACE_FETCH_H

#include <ktrace/steps.h>

#include "probe.h"
#include "scratch.h"

/* A source of our own: the operand is an offset among the hit's words. */
#define SOURCE_WORD	0xff

struct fetch {
	const struct ktrace_step *first, *last;
	const struct ktrace_fetch *type;
};

bool fetch_integer(const struct fetch *fetch, const void *words, struct pt_regs *regs, u64 *value);
void fetch_one(const struct probe *probe, const struct fetch *fetch, const void *words,
	       struct pt_regs *regs, u8 *to);
void fetch_all(const struct probe *probe, const void *words, struct pt_regs *regs,
	       struct scratch *scratch);

#endif
