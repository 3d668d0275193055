/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_SCRATCH_H
#define KTRACE_SCRATCH_H

#include <ktrace/probe.h>

#include "guard.h"

/*
 * Where a hit puts together a payload whose size is not known beforehand. Each CPU has
 * KTRACE_MAX_PAYLOAD bytes for each depth of nesting.
 */
DECLARE_PER_CPU(u8 *, hit_scratch[GUARD_MAX_DEPTH]);

int scratch_init(void);
void scratch_exit(void);

/* Of the hit that is being handled. */
static __always_inline u8 *this_scratch(void)
{
	return __this_cpu_read(hit_scratch[guard_depth() - 1]);
}

static __always_inline u8 *outermost_scratch(void)
{
	return __this_cpu_read(hit_scratch[0]);
}

#endif
