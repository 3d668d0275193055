/* SPDX-License-Identifier: GPL-2.0-only */
/* Find the blocks in a region, as uapi/ktrace/region.h has them. */
#ifndef KT_BLOCKS_H
#define KT_BLOCKS_H

#include <stdbool.h>
#include <stdint.h>
#include <glib.h>
#include <ktrace/region.h>

struct kt_block {
	struct ktrace_block header;
	const uint8_t *start;
	uint64_t size;			/* less than it was, if the region now ends inside it */
};

/* The blocks of one boot. */
struct kt_boot {
	uint64_t session;
	uint64_t loaded;		/* as in its catalog; 0 if that is lost */
	GArray *blocks;			/* those whose constant part is whole */
	unsigned int damaged;		/* the others, and packets that fail their seals */
	unsigned int version;		/* of a block that we cannot read, or 0 */
	bool moved;
};

uint32_t kt_crc(uint32_t crc, const void *data, size_t size);

/* Returns each struct kt_boot, the oldest first. They point into the untrusted @bytes. */
GPtrArray *kt_boots_scan(const uint8_t *bytes, uint64_t size, uint64_t address);

/* The constant part, or NULL unless @block is of @type and that part has @size bytes or more. */
const void *kt_block_constant(const struct kt_block *block, enum ktrace_block_type type,
			      size_t size);

/* A copy of the state that is whole, or NULL. */
const void *kt_block_state(const struct kt_block *block);

#define kt_for_each_block(block, boot) \
	for ((block) = (const struct kt_block *)(boot)->blocks->data; \
	     (block) && \
	     (block) < (const struct kt_block *)(boot)->blocks->data + (boot)->blocks->len; \
	     (block)++)

#endif
