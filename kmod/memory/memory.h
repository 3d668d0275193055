/* SPDX-License-Identifier: GPL-2.0-only */
/* Where rings and the catalog live. All that they take comes from here, zeroed. */
#ifndef KTRACE_MEMORY_H
#define KTRACE_MEMORY_H

#include <linux/mm_types.h>

/* Pages that are contiguous in the kernel's view, wherever they lie. */
struct memory_area {
	void *base;
	unsigned int nr_pages;
	void *private;		/* the memory_ops' own */
};

struct memory_ops {
	/* Can it spare that much? */
	bool (*has_room)(u64 bytes);

	/* For images. The caller sets nr_pages. */
	int (*alloc_area)(struct memory_area *area, int node);
	void (*free_area)(struct memory_area *area);
	phys_addr_t (*phys_address)(const struct memory_area *area, unsigned int page);
	/* Fill @vma with the pages from @first on. */
	int (*mmap)(const struct memory_area *area, unsigned int first, struct vm_area_struct *vma);

	/* For catalog entries, which are physically contiguous. */
	void *(*alloc_block)(size_t size);
	void (*free_block)(void *block, size_t size);
	phys_addr_t (*block_address)(void *block);
	void *(*block_at)(phys_addr_t address);
};

#endif
