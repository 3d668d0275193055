/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_RESERVED_H
#define KTRACE_RESERVED_H

#include <linux/types.h>

/* Memory that the kernel's command line has set aside. */
struct reserved {
	phys_addr_t address, size;
	bool named;		/* by reserve_mem=, and so in a vmcore too */
	void *base;
};

/* Maps what the parameter persist= names. Without that, the size is 0. */
int reserved_get(struct reserved *memory);
void reserved_put(struct reserved *memory);

#endif
