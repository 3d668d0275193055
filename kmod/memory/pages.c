// SPDX-License-Identifier: GPL-2.0-only
/* Ordinary pages, which last as long as the boot and are in its crash dump. */
#include <linux/io.h>
#include <linux/mm.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "pages.h"

/*
 * One request may take half of what the machine can spare. Many in a row would
 * take it all, and leave the OOM killer to the next who asks, so some is kept back.
 */
static bool pages_has_room(u64 bytes)
{
	u64 reserve = min_t(u64, totalram_pages() / 16, SZ_64M >> PAGE_SHIFT);
	u64 pages = DIV_ROUND_UP_ULL(bytes, PAGE_SIZE);

	return pages + max(pages, reserve) <= si_mem_available();
}

static void free_page_array(struct page **pages, unsigned int count)
{
	while (count) {
		__free_page(pages[--count]);
		cond_resched();
	}
	kvfree(pages);
}

static int pages_alloc_area(struct memory_area *area, int node)
{
	struct page **pages = kvcalloc(area->nr_pages, sizeof(*pages), PAGES_GFP);
	unsigned int count;

	if (!pages)
		return -ENOMEM;
	for (count = 0; count < area->nr_pages; count++) {
		pages[count] = alloc_pages_node(node, PAGES_GFP, 0);
		if (!pages[count])
			goto free;
		cond_resched();
	}
	area->private = pages;
	area->base = vmap(pages, count, VM_MAP, PAGE_KERNEL);
	if (area->base)
		return 0;
free:
	free_page_array(pages, count);
	return -ENOMEM;
}

static void pages_free_area(struct memory_area *area)
{
	vunmap(area->base);
	free_page_array(area->private, area->nr_pages);
}

static phys_addr_t pages_phys_address(const struct memory_area *area, unsigned int page)
{
	struct page **pages = area->private;

	return page_to_phys(pages[page]);
}

static int pages_mmap(const struct memory_area *area, unsigned int first,
		      struct vm_area_struct *vma)
{
	unsigned long count = vma_pages(vma);
	struct page **pages = area->private;

	return vm_insert_pages(vma, vma->vm_start, pages + first, &count);
}

const struct memory_ops page_memory = {
	.has_room = pages_has_room,
	.alloc_area = pages_alloc_area,
	.free_area = pages_free_area,
	.phys_address = pages_phys_address,
	.mmap = pages_mmap,
};
