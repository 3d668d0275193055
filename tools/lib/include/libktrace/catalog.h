/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A checked copy of the catalog, from the kernel, a dump or a saved trace. The entries
 * that these functions give hold just what release 1 knows; info.h has the rest.
 */
#ifndef LIBKTRACE_CATALOG_H
#define LIBKTRACE_CATALOG_H

#include <stddef.h>
#include <stdint.h>
#include <ktrace/catalog.h>

struct ktrace_inventory;

/**
 * ktrace_inventory_free() - free a copy of the catalog
 * @inventory: or NULL
 */
void ktrace_inventory_free(struct ktrace_inventory *inventory);

/**
 * ktrace_inventory_header() - the machine, its clock and its panic marker
 * @inventory: a copy of the catalog
 *
 * Return: the catalog's header.
 */
const struct ktrace_catalog *ktrace_inventory_header(const struct ktrace_inventory *inventory);

/**
 * ktrace_inventory_next() - step through the entries of one type, by id
 * @inventory: a copy of the catalog
 * @type: which entries
 * @after: the entry before, or NULL for the first
 *
 * Return: the structure for @type, or NULL after the last.
 */
const void *ktrace_inventory_next(const struct ktrace_inventory *inventory,
				  enum ktrace_entry_type type, const void *after);

/**
 * ktrace_inventory_find() - look an entry up
 * @inventory: a copy of the catalog
 * @type: what it must be
 * @id: its id
 *
 * Return: the structure for @type, or NULL, with no error set.
 */
const void *ktrace_inventory_find(const struct ktrace_inventory *inventory,
				  enum ktrace_entry_type type, uint32_t id);

#define ktrace_for_each_entry(entry, inventory, type) \
	for ((entry) = NULL; ((entry) = ktrace_inventory_next(inventory, type, entry));)

#endif
