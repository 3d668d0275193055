// SPDX-License-Identifier: GPL-2.0-only
#include <linux/io.h>
#include <linux/mm.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "image.h"

/* Fail rather than wake the OOM killer. */
#define IMAGE_GFP	(GFP_KERNEL | __GFP_ZERO | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

/*
 * One request may take half of what the machine can spare. Many in a row would
 * take it all, and leave the OOM killer to the next who asks, so some is kept back.
 */
bool image_affordable(u64 bytes)
{
	u64 reserve = min_t(u64, totalram_pages() / 16, SZ_64M >> PAGE_SHIFT);
	u64 pages = DIV_ROUND_UP_ULL(bytes, PAGE_SIZE);

	return pages + max(pages, reserve) <= si_mem_available();
}

int image_alloc(struct image *image, size_t size, int node)
{
	unsigned int nr_pages = DIV_ROUND_UP(size, PAGE_SIZE);

	*image = (struct image) {};
	image->pages = kvcalloc(nr_pages, sizeof(*image->pages), IMAGE_GFP);
	if (!image->pages)
		return -ENOMEM;
	while (image->nr_pages < nr_pages) {
		struct page *page = alloc_pages_node(node, IMAGE_GFP, 0);

		if (!page)
			goto free;
		image->pages[image->nr_pages++] = page;
		cond_resched();
	}
	image->base = vmap(image->pages, nr_pages, VM_MAP, PAGE_KERNEL);
	if (image->base)
		return 0;
free:
	image_free(image);
	return -ENOMEM;
}

void image_describe(const struct image *image, struct ktrace_image *header, u64 session,
		    u32 version, u32 page_list)
{
	u64 *list = image->base + page_list;
	unsigned int i;

	header->session = session;
	header->page_size = PAGE_SIZE;
	header->nr_pages = image->nr_pages;
	header->page_list = page_list;
	header->version = version;
	for (i = 0; i < image->nr_pages; i++)
		list[i] = page_to_phys(image->pages[i]);
}

/* Wipe the magic, so that no scan of a dump takes the image for a live one. */
void image_disown(struct image *image)
{
	memzero_explicit(image->base, KTRACE_MAGIC_LEN);
}

void image_free(struct image *image)
{
	if (image->base) {
		image_disown(image);
		vunmap(image->base);
	}
	while (image->nr_pages) {
		__free_page(image->pages[--image->nr_pages]);
		cond_resched();
	}
	kvfree(image->pages);
}
