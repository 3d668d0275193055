// SPDX-License-Identifier: GPL-2.0-only
/* A copy of the catalog. */
#include <elf.h>
#include <string.h>

#include "error.h"
#include "inventory.h"

struct ktrace_inventory {
	struct ktrace_catalog header;
	struct ktrace_machine_info machine;
	GTree *objects[KT_NR_ENTRY_TYPES];	/* by id */
};

int kt_compare_keys(const void *a, const void *b, void *unused)
{
	return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

struct ktrace_inventory *kt_inventory_new(void)
{
	struct ktrace_inventory *inventory = g_new0(struct ktrace_inventory, 1);

	for (int type = 0; type < KT_NR_ENTRY_TYPES; type++)
		inventory->objects[type] = g_tree_new_full(kt_compare_keys, NULL, NULL,
							   kt_object_free);
	inventory->machine = (struct ktrace_machine_info) {
		.release = inventory->header.release,
		.hostname = inventory->header.hostname,
		.architecture = EM_X86_64,
	};
	return inventory;
}

void ktrace_inventory_free(struct ktrace_inventory *inventory)
{
	if (!inventory)
		return;
	for (int type = 0; type < KT_NR_ENTRY_TYPES; type++)
		g_tree_destroy(inventory->objects[type]);
	g_free(inventory);
}

const struct ktrace_catalog *kt_inventory_header(const struct ktrace_inventory *inventory)
{
	return &inventory->header;
}

const struct ktrace_machine_info *ktrace_inventory_machine(const struct ktrace_inventory *inventory)
{
	return &inventory->machine;
}

struct kt_object *kt_inventory_find(const struct ktrace_inventory *inventory, uint32_t type,
				    uint32_t id)
{
	if (type >= KT_NR_ENTRY_TYPES)
		return NULL;
	return g_tree_lookup(inventory->objects[type], GUINT_TO_POINTER(id));
}

struct kt_object *kt_inventory_after(const struct ktrace_inventory *inventory, uint32_t type,
				     uint32_t id)
{
	GTreeNode *node;

	if (type >= KT_NR_ENTRY_TYPES)
		return NULL;
	node = g_tree_upper_bound(inventory->objects[type], GUINT_TO_POINTER(id));
	return node ? g_tree_node_value(node) : NULL;
}

uint32_t kt_inventory_last_id(const struct ktrace_inventory *inventory, uint32_t type)
{
	GTreeNode *node = g_tree_node_last(inventory->objects[type]);

	return node ? GPOINTER_TO_UINT(g_tree_node_key(node)) : 0;
}

/* An object starts with its ktrace_*_info. */
const struct ktrace_buffer_info *ktrace_inventory_buffer(const struct ktrace_inventory *inventory,
							uint32_t id)
{
	return (void *)kt_inventory_find(inventory, KTRACE_ENTRY_BUFFER, id);
}

const struct ktrace_buffer_info *
ktrace_inventory_next_buffer(const struct ktrace_inventory *inventory,
			     const struct ktrace_buffer_info *after)
{
	return (void *)kt_inventory_after(inventory, KTRACE_ENTRY_BUFFER, after ? after->id : 0);
}

const struct ktrace_probe_info *ktrace_inventory_probe(const struct ktrace_inventory *inventory,
							uint32_t id)
{
	return (void *)kt_inventory_find(inventory, KTRACE_ENTRY_PROBE, id);
}

const struct ktrace_probe_info *
ktrace_inventory_next_probe(const struct ktrace_inventory *inventory,
			     const struct ktrace_probe_info *after)
{
	return (void *)kt_inventory_after(inventory, KTRACE_ENTRY_PROBE, after ? after->id : 0);
}

const struct ktrace_module_info *ktrace_inventory_module(const struct ktrace_inventory *inventory,
							uint32_t id)
{
	return (void *)kt_inventory_find(inventory, KTRACE_ENTRY_MODULE, id);
}

const struct ktrace_module_info *
ktrace_inventory_next_module(const struct ktrace_inventory *inventory,
			     const struct ktrace_module_info *after)
{
	return (void *)kt_inventory_after(inventory, KTRACE_ENTRY_MODULE, after ? after->id : 0);
}

int kt_inventory_set_header(struct ktrace_inventory *inventory, const void *header, size_t size)
{
	uint64_t session = inventory->header.image.session;
	struct ktrace_catalog copy;

	if (size < sizeof(copy))
		return kt_fail(EBADMSG, "the catalog's header is cut short");
	memcpy(&copy, header, sizeof(copy));
	if (copy.image.version != KTRACE_CATALOG_VERSION)
		return kt_fail(EPROTONOSUPPORT, "the catalog has version %u; this tool reads %u",
			       copy.image.version, KTRACE_CATALOG_VERSION);
	if (!copy.image.session)
		return kt_fail(EBADMSG, "the catalog names no session");
	if (session && session != copy.image.session)
		return kt_fail(ESTALE, "the module has been reloaded");

	/* A scan of a later dump must not find this copy. */
	memset(copy.magic, 0, sizeof(copy.magic));
	copy.release[sizeof(copy.release) - 1] = 0;
	copy.hostname[sizeof(copy.hostname) - 1] = 0;
	kt_tidy_marker(&copy.panic);
	inventory->header = copy;
	inventory->machine.session = copy.image.session;
	inventory->machine.real_offset = copy.real_offset;
	inventory->machine.panic = copy.panic;
	return 0;
}

static void insert(struct ktrace_inventory *inventory, struct kt_object *object)
{
	const struct ktrace_entry *entry = object->stored;

	g_tree_insert(inventory->objects[entry->type], GUINT_TO_POINTER(entry->id), object);
	if (entry->type == KTRACE_ENTRY_PROBE && !object->probe.decodable)
		kt_note("probe %s needs a later ktrace: its events, and the rest of their packets, count as damaged",
			object->probe.name);
}

int kt_inventory_add(struct ktrace_inventory *inventory, const void *entry, size_t size)
{
	uint64_t session = inventory->machine.session;
	struct kt_object *object = NULL, *known;
	struct ktrace_entry head, *copy;
	const char *fault;

	if (size < sizeof(head))
		return kt_fail(EBADMSG, "a catalog entry is cut short");
	memcpy(&head, entry, sizeof(head));
	if (head.size < sizeof(head) || head.size > MIN(size, KTRACE_MAX_EXTENDED_ENTRY) ||
	    head.size % 8)
		return kt_fail(EBADMSG, "catalog entry %u has a wrong size", head.id);
	if (!head.type || head.type >= KT_NR_ENTRY_TYPES)
		return 0;

	if (!head.id || !head.session || (session && head.session != session)) {
		fault = "it is not of this session";
	} else {
		copy = g_memdup2(entry, head.size);
		copy->nr_rows = 0;
		fault = kt_object_new(copy, &object);
	}
	if (fault)
		return kt_fail(EBADMSG, "catalog entry %u is damaged: %s", head.id, fault);
	known = kt_inventory_find(inventory, head.type, head.id);
	if (!known)
		insert(inventory, object);
	else if (!kt_object_update(known, object))
		return kt_fail(EBADMSG, "two catalog entries have the id %u", head.id);
	if (head.type == KTRACE_ENTRY_MACHINE) {
		const struct ktrace_machine_entry *machine = (void *)(known ?: object)->stored;

		inventory->machine.architecture = machine->architecture;
		inventory->machine.clocks = machine->clocks;
		inventory->machine.ending = kt_extension_value(&machine->entry, KTRACE_EXT_ENDING);
	}
	return 0;
}
