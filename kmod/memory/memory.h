/* SPDX-License-Identifier: GPL-2.0-only */
/* Where rings and the catalog's table live. All that they take comes from here, zeroed. */
#ifndef KTRACE_MEMORY_H
#define KTRACE_MEMORY_H

#include <linux/mm_types.h>
#include <linux/netlink.h>

struct ring;

/* Pages that are contiguous in the kernel's view, wherever they lie. */
struct memory_area {
	void *base;
	unsigned int nr_pages;
	void *private;		/* the memory_ops' own */
};

struct memory_ops {
	/* Can it spare that much? */
	bool (*has_room)(u64 bytes);

	/* The caller sets nr_pages. */
	int (*alloc_area)(struct memory_area *area, int node);
	void (*free_area)(struct memory_area *area);
	phys_addr_t (*phys_address)(const struct memory_area *area, unsigned int page);
	/* Fill @vma with the pages from @first on. */
	int (*mmap)(const struct memory_area *area, unsigned int first, struct vm_area_struct *vma);

	/* Optional. Around the life of a buffer, under ktrace_lock; */
	int (*get)(struct netlink_ext_ack *extack);
	void (*put)(void);
	/* and once an area holds @ring, whose address a reader of dumps finds in @row. */
	void (*ring_ready)(struct memory_area *area, const struct ring *ring, u64 *row);
};

#endif
