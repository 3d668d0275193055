/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_IMAGE_H
#define KTRACE_IMAGE_H

#include <ktrace/ring.h>

#include "memory.h"

/* An area that starts with a magic and lists its own physical pages. */
struct image {
	struct memory_area area;
	const struct memory_ops *memory;
};

int image_alloc(struct image *image, const struct memory_ops *memory, size_t size, int node);
void image_describe(const struct image *image, struct ktrace_image *header, u64 session,
		    u32 version, u32 page_list);
void image_wipe_magic(struct image *image);
void image_free(struct image *image);

static inline phys_addr_t image_address(const struct image *image)
{
	return image->memory->phys_address(&image->area, 0);
}

#endif
