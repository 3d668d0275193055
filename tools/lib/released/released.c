// SPDX-License-Identifier: GPL-2.0-only
/* The functions of release 1 that give the catalog's own structures, as that release had them. */
#include <libktrace/trace.h>

#include "catalog/inventory.h"

static const void *entry_of(const struct kt_object *object)
{
	return object ? object->released : NULL;
}

const struct ktrace_catalog *ktrace_inventory_header(const struct ktrace_inventory *inventory)
{
	return kt_inventory_header(inventory);
}

const void *ktrace_inventory_next(const struct ktrace_inventory *inventory,
				  enum ktrace_entry_type type, const void *after)
{
	const struct ktrace_entry *entry = after;

	return entry_of(kt_inventory_after(inventory, type, entry ? entry->id : 0));
}

const void *ktrace_inventory_find(const struct ktrace_inventory *inventory,
				  enum ktrace_entry_type type, uint32_t id)
{
	return entry_of(kt_inventory_find(inventory, type, id));
}

uint64_t ktrace_trace_whole_since(const struct ktrace_trace *trace,
				  const struct ktrace_buffer_entry *buffer)
{
	return ktrace_trace_covered_since(trace, buffer->entry.id);
}
