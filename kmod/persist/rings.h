/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_PERSIST_RINGS_H
#define KTRACE_PERSIST_RINGS_H

#include "memory/memory.h"

/* Of struct memory_ops. */
int rings_alloc_area(struct memory_area *area, int node);
void rings_free_area(struct memory_area *area);
phys_addr_t rings_phys_address(const struct memory_area *area, unsigned int page);
int rings_mmap(const struct memory_area *area, unsigned int first, struct vm_area_struct *vma);
void rings_ring_ready(struct memory_area *area, const struct ring *ring, u64 *row);

/* Write back and seal what was committed since the last time. May sleep. */
void rings_write_back(void);

/* The same when the machine is going down, in any context. */
void rings_write_back_last(void);
void rings_copy_for_dump(void);

#endif
