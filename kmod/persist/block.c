// SPDX-License-Identifier: GPL-2.0-only
/* Write the blocks of uapi/ktrace/region.h so that a reset at any store leaves none torn. */
#include <linux/string.h>

#include "arch.h"
#include "block.h"
#include "catalog.h"

size_t block_size(size_t constant_size, size_t state_size)
{
	const struct ktrace_block block = { .constant_size = constant_size,
					    .state_size = state_size };

	return ALIGN(ktrace_block_state(&block, 2), KTRACE_BLOCK_ALIGN);
}

static u32 header_check(const struct ktrace_block *block)
{
	return block_crc(0, (void *)(block + 1) - KTRACE_BLOCK_CHECKED, KTRACE_BLOCK_CHECKED);
}

bool block_is_sound(const struct ktrace_block *block)
{
	return block->magic == KTRACE_BLOCK_MAGIC && block->check == header_check(block) &&
	       block->size && IS_ALIGNED(block->size, KTRACE_BLOCK_ALIGN);
}

/* @block has no magic, and has its constant part. */
void block_publish(struct ktrace_block *block, phys_addr_t address, const struct block_spec *spec,
		   const void *state)
{
	*block = (struct ktrace_block) {
		.session = spec->type == KTRACE_BLOCK_LABEL ? 0 : ktrace_catalog->image.session,
		.address = address,
		.size = spec->size,
		.constant_size = spec->constant_size,
		.constant_crc = block_crc(0, block + 1, spec->constant_size),
		.state_size = spec->state_size,
		.type = spec->type,
		.version = KTRACE_REGION_VERSION,
	};
	block->check = header_check(block);
	if (state)
		block_set_state(block, state);
	arch_write_back(block, ktrace_block_state(block, 0));
	WRITE_ONCE(block->magic, KTRACE_BLOCK_MAGIC);
	arch_write_back(block, sizeof(*block));
}

void block_set_state(struct ktrace_block *block, const void *state)
{
	size_t size = block->state_size;
	u64 crc = block_crc(0, state, size);
	unsigned int copy;

	for (copy = 0; copy < 2; copy++) {
		void *to = (void *)block + ktrace_block_state(block, copy);

		memcpy(to, state, size);
		*(u64 *)(to + size) = crc;
		arch_write_back(to, size + sizeof(crc));
	}
}

void block_wipe(void *block, size_t size)
{
	WRITE_ONCE(((struct ktrace_block *)block)->magic, 0);
	arch_write_back(block, sizeof(u32));
	memset(block, 0, size);
	arch_write_back(block, size);
}
