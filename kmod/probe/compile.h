/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_COMPILE_H
#define KTRACE_COMPILE_H

#include "chain.h"
#include "probe.h"

/* What a usual record has before its payload. */
#define SHORT_SIZE	(sizeof(struct ktrace_short_header) + sizeof(u32))

/* How to put an integer that has a chain straight into the ring: see write_direct(). */
struct store {
	u64 scale;	/* moves it to the top of a word */
	u32 end;	/* in the payload */
	u8 rotate;	/* from there to its lanes in the checksum */
	struct chain chain;
};

int fetch_compile(struct probe *probe, size_t room, struct netlink_ext_ack *extack);

#endif
