/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_INVENTORY_H
#define KT_INVENTORY_H

#include <libktrace/catalog.h>

/* For a GTree whose keys are numbers. */
int kt_compare_keys(const void *a, const void *b, void *unused);

struct ktrace_inventory *kt_inventory_new(void);

/* Both check their untrusted bytes, which need no alignment, and copy them. */
int kt_inventory_set_header(struct ktrace_inventory *inventory, const void *header, size_t size);

/* A known id has its changing part updated in place, so pointers stay good. */
int kt_inventory_add(struct ktrace_inventory *inventory, const void *entry, size_t size);

#endif
