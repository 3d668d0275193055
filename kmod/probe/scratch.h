/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_SCRATCH_H
#define KTRACE_SCRATCH_H

#include <ktrace/probe.h>

#include "guard.h"

/* Where a hit puts its payload together. Each CPU has one for each depth of nesting. */
struct scratch {
	u8 *payload;	/* KTRACE_MAX_PAYLOAD bytes */
	size_t size;
};

DECLARE_PER_CPU(struct scratch, hit_scratch[GUARD_MAX_DEPTH]);

int scratch_init(void);
void scratch_exit(void);

static __always_inline struct scratch *this_scratch(unsigned int depth)
{
	return this_cpu_ptr(&hit_scratch[depth]);
}

#endif
