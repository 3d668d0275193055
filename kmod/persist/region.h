/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_REGION_H
#define KTRACE_REGION_H

#include <linux/mm_types.h>
#include <linux/netlink.h>

#include "block.h"
#include "reserved.h"

extern struct reserved region;

int region_init(void);
void region_exit(void);
int region_mmap(unsigned long first, struct vm_area_struct *vma);

/* These need ktrace_lock. */
int region_claim(struct netlink_ext_ack *extack);
void region_release(void);
void region_discard(u64 session);
void region_describe(struct ktrace_region *description);

/* Zeroed memory in the half that is claimed, or NULL. These may sleep. */
void *region_alloc(size_t size, size_t align);
void region_free(void *block, size_t size);
bool region_has_room(u64 bytes);
struct ktrace_block *region_add_block(enum ktrace_block_type type, const void *constant,
				      size_t size, const void *state, size_t state_size);

static inline phys_addr_t region_address(const void *at)
{
	return region.address + (at - region.base);
}

#endif
