/* SPDX-License-Identifier: GPL-2.0-only */
/* How the judge in the kernel and the program that checks it sum up a stack. */
#ifndef STACK_HASH_H
#define STACK_HASH_H

#include <linux/types.h>

static inline __u64 stack_hash(__u64 hash, __u64 frame)
{
	hash = (hash ^ frame) * 0x9e3779b97f4a7c15ULL;
	return hash ^ hash >> 29;
}

#endif
