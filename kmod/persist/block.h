/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_BLOCK_H
#define KTRACE_BLOCK_H

#include <linux/crc32.h>
#include <ktrace/region.h>

/* What a header is made from. */
struct block_spec {
	enum ktrace_block_type type;
	size_t constant_size, state_size;
	size_t size;		/* of the block */
};

/* zlib's, which starts from 0. */
static inline u32 block_crc(u32 crc, const void *data, size_t size)
{
	return ~crc32_le(~crc, data, size);
}

/* The least that a block can take. */
size_t block_size(size_t constant_size, size_t state_size);

/* These are safe in any context, and write back what they store. */
void block_publish(struct ktrace_block *block, phys_addr_t address, const struct block_spec *spec,
		   const void *state);
void block_set_state(struct ktrace_block *block, const void *state);
void block_wipe(void *block, size_t size);

/* Of any version. @block is untrusted. */
bool block_is_sound(const struct ktrace_block *block);

#endif
