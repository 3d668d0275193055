/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SHIM_ASM_LOCAL64_H
#define SHIM_ASM_LOCAL64_H

#include <linux/compiler.h>

typedef u64 local64_t;

#define local64_read(p)		READ_ONCE(*(p))
#define local64_set(p, value)	WRITE_ONCE(*(p), value)

static inline void local64_add(u64 n, local64_t *p)
{
	shim_step();
	__atomic_fetch_add(p, n, __ATOMIC_RELAXED);
	shim_step();
}

#endif
