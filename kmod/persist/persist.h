/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_PERSIST_H
#define KTRACE_PERSIST_H

#include "memory/memory.h"
#include "region.h"

/* For buffers that outlast a reset. */
extern const struct memory_ops persistent_memory;

int persist_init(void);
void persist_exit(void);

/* These need ktrace_lock. */
void persist_describe(struct ktrace_region *description);
int persist_add_kallsyms(u32 number, const void *data, size_t size, struct netlink_ext_ack *extack);

/* With preemption off, in any context. */
void persist_panic(void);

#endif
