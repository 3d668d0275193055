/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_PAGES_H
#define KTRACE_PAGES_H

#include "memory.h"

/* The page allocator. */
extern const struct memory_ops page_memory;

#endif
