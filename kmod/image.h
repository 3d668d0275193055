/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_IMAGE_H
#define KTRACE_IMAGE_H

#include <linux/mm_types.h>
#include <ktrace/ring.h>

/* Zeroed memory that starts with a magic and lists its own physical pages. */
struct image {
	void *base;
	struct page **pages;
	unsigned int nr_pages;
};

bool image_affordable(u64 bytes);
int image_alloc(struct image *image, size_t size, int node);
void image_describe(const struct image *image, struct ktrace_image *header, u64 session,
		    u32 version, u32 page_list);
void image_disown(struct image *image);
void image_free(struct image *image);

#endif
