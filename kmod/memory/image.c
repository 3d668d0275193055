// SPDX-License-Identifier: GPL-2.0-only
#include <linux/math.h>
#include <linux/string.h>

#include "image.h"

int image_alloc(struct image *image, const struct memory_ops *memory, size_t size, int node)
{
	*image = (struct image) { .area.nr_pages = DIV_ROUND_UP(size, PAGE_SIZE),
				  .memory = memory };
	return memory->alloc_area(&image->area, node);
}

void image_describe(const struct image *image, struct ktrace_image *header, u64 session,
		    u32 version, u32 page_list)
{
	u64 *list = image->area.base + page_list;
	unsigned int i;

	header->session = session;
	header->page_size = PAGE_SIZE;
	header->nr_pages = image->area.nr_pages;
	header->page_list = page_list;
	header->version = version;
	for (i = 0; i < image->area.nr_pages; i++)
		list[i] = image->memory->phys_address(&image->area, i);
}

/* So that no scan of a dump takes the image for a live one. */
void image_wipe_magic(struct image *image)
{
	memzero_explicit(image->area.base, KTRACE_MAGIC_LEN);
}

void image_free(struct image *image)
{
	image_wipe_magic(image);
	image->memory->free_area(&image->area);
}
