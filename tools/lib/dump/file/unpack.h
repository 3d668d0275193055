/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_UNPACK_H
#define KT_UNPACK_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/*
 * If @fd is a pipe, compressed or flattened, swap it for a file that is none of
 * those. Adds its bytes to @size. Returns 0, or 1 if it ended early.
 */
int kt_unpack(int *fd, const char *name, uint64_t *size);

static inline bool kt_is_zero(const uint8_t *bytes, size_t size)
{
	return !size || (!bytes[0] && !memcmp(bytes, bytes + 1, size - 1));
}

#endif
