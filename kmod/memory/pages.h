/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_PAGES_H
#define KTRACE_PAGES_H

#include "memory.h"

/* Fail rather than wake the OOM killer. */
#define PAGES_GFP	(GFP_KERNEL | __GFP_ZERO | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

/* The page allocator. */
extern const struct memory_ops page_memory;

#endif
