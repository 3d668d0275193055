/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A hit has the registers and an array of words: the registers again, a tracepoint's
 * arguments, or what a return probe has saved. A fetch that is just one of those
 * words is "plain". Where all are, they go straight from there to the ring.
 */
#ifndef KTRACE_COMPILE_H
#define KTRACE_COMPILE_H

#include "probe.h"

/* How to store a plain fetch: see write_plain(). */
struct plain_store {
	u32 word;
	u32 at;
	u16 shift;
	u16 rotate;
};

int fetch_compile(struct probe *probe, size_t room, struct netlink_ext_ack *extack);
int fetch_plain_word(const struct probe *probe, unsigned int index);

#endif
