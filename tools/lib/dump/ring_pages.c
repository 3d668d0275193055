// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "error.h"
#include "ring_pages.h"

struct ring_pages {
	struct kt_backing backing;
	struct kt_memory *memory;
	uint64_t address;
	struct ktrace_image image;
	uint64_t *list;		/* NULL while it rests */
};

static void read_pages(struct ring_pages *ring, uint64_t offset, uint8_t *to, size_t size)
{
	uint64_t page_size = ring->image.page_size;

	for (size_t part; size; size -= part, offset += part, to += part) {
		uint64_t page = offset / page_size;
		uint64_t from = !page ? ring->address :
				page < ring->image.nr_pages ? ring->list[page] : 0;

		part = MIN(size, page_size - offset % page_size);
		memset(to, 0, part);
		if (from && from % page_size == 0)
			kt_memory_read(ring->memory, from + offset % page_size, to, part);
	}
}

static int ring_read(struct kt_backing *backing, uint64_t offset, void *to, size_t size)
{
	struct ring_pages *ring = (struct ring_pages *)backing;

	if (!ring->list) {
		ring->list = g_try_new0(uint64_t, ring->image.nr_pages);
		if (!ring->list)
			return kt_fail(ENOMEM, "there is no memory for a list of %u pages",
				       ring->image.nr_pages);
		/* Each page of the list is named in the part before it. */
		read_pages(ring, ring->image.page_list, (uint8_t *)ring->list,
			   ring->image.nr_pages * sizeof(*ring->list));
	}
	read_pages(ring, offset, to, size);
	return 0;
}

static void ring_rest(struct kt_backing *backing)
{
	g_clear_pointer(&((struct ring_pages *)backing)->list, g_free);
}

struct kt_backing *kt_ring_pages_new(struct kt_memory *memory, uint64_t address,
				     const struct ktrace_image *image)
{
	struct ring_pages *ring = g_new(struct ring_pages, 1);

	*ring = (struct ring_pages) {
		{ (uint64_t)image->nr_pages * image->page_size, ring_read, ring_rest },
		memory, address, *image, NULL,
	};
	return &ring->backing;
}
