// SPDX-License-Identifier: GPL-2.0-only
/* A copy of the catalog. */
#include <elf.h>
#include <string.h>

#include "error.h"
#include "inventory.h"
#include "version1.h"

struct ktrace_inventory {
	struct ktrace_catalog header;
	struct ktrace_machine_info machine;
	GTree *objects[KT_NR_ENTRY_TYPES];	/* by id */
	struct kt_journal *journal;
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
							   kt_entry_free);
	inventory->journal = kt_journal_new();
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
	kt_journal_free(inventory->journal);
	g_free(inventory);
}

struct kt_journal *kt_inventory_journal(const struct ktrace_inventory *inventory)
{
	return inventory->journal;
}

const struct ktrace_catalog *kt_inventory_header(const struct ktrace_inventory *inventory)
{
	return &inventory->header;
}

const struct ktrace_machine_info *ktrace_inventory_machine(const struct ktrace_inventory *inventory)
{
	return &inventory->machine;
}

struct kt_entry *kt_inventory_find(const struct ktrace_inventory *inventory, uint32_t type,
				    uint32_t id)
{
	if (type >= KT_NR_ENTRY_TYPES)
		return NULL;
	return g_tree_lookup(inventory->objects[type], GUINT_TO_POINTER(id));
}

struct kt_entry *kt_inventory_after(const struct ktrace_inventory *inventory, uint32_t type,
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

const struct ktrace_episode *ktrace_inventory_next_episode(const struct ktrace_inventory *inventory,
							   const struct ktrace_episode *after)
{
	return kt_journal_after(inventory->journal, after);
}

int64_t ktrace_inventory_real_offset(const struct ktrace_inventory *inventory, uint64_t time)
{
	const GArray *steps = inventory->journal->steps;

	for (unsigned int i = 0; i < steps->len; i++)
		if (time <= g_array_index(steps, struct kt_clock_step, i).time)
			return g_array_index(steps, struct kt_clock_step, i).real_offset;
	return inventory->machine.real_offset;
}

void kt_inventory_had_offset(struct ktrace_inventory *inventory, uint64_t time, int64_t offset)
{
	uint64_t difference = (uint64_t)ktrace_inventory_real_offset(inventory, time) - offset;

	if (time && offset && MIN(difference, -difference) > KT_CLOCK_STEP_NS)
		kt_journal_add_step(inventory->journal, time, offset);
}

int kt_inventory_set_header(struct ktrace_inventory *inventory, const void *header, size_t size)
{
	uint64_t session = inventory->header.image.session;
	struct ktrace_catalog copy;

	if (size < sizeof(copy))
		return kt_fail(EBADMSG, "the catalog's header is cut short");
	memcpy(&copy, header, sizeof(copy));
	if (kt_check_version("the catalog", copy.image.version, KTRACE_CATALOG_VERSION))
		return kt_errno();
	if (!copy.image.session)
		return kt_fail(EBADMSG, "the catalog names no session");
	if (session && session != copy.image.session)
		return kt_fail(ESTALE, "the module has been reloaded");

	/* The header is the same in both versions, and the entries are converted. */
	copy.image.version = KTRACE_CATALOG_VERSION;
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

/* Make an object of today's version, with totals in place of rows. Returns what is wrong. */
static const char *new_object(const void *bytes, size_t size, const void *rows,
			      struct kt_entry **object)
{
	g_autofree struct ktrace_entry *entry = g_memdup2(bytes, size);
	const char *fault = NULL;

	if (entry->constant > size || entry->checksum != ktrace_entry_checksum(entry))
		return "its checksum is wrong";
	if (!entry->version)
		fault = kt_entry_from_version1(&entry, rows);
	else if (entry->version != KTRACE_CATALOG_VERSION)
		fault = "it is of an unknown version";
	else if (rows && entry->type == KTRACE_ENTRY_PROBE &&
		 size >= sizeof(struct ktrace_probe_entry))
		ktrace_counters_add_rows(&((struct ktrace_probe_entry *)entry)->counters, rows,
					 entry->nr_rows);
	entry->nr_rows = 0;
	return fault ?: kt_entry_new(g_steal_pointer(&entry), object);
}

static int add_journal(struct ktrace_inventory *inventory, const void *bytes, size_t size)
{
	g_autofree struct ktrace_journal_entry *journal = g_memdup2(bytes, size);
	const struct ktrace_entry *entry = &journal->entry;

	if (size < sizeof(*journal) || entry->constant > size ||
	    entry->version != KTRACE_CATALOG_VERSION ||
	    entry->checksum != ktrace_entry_checksum(entry))
		return kt_fail(EBADMSG, "catalog entry %u is damaged: it is no journal", entry->id);
	kt_journal_add_entry(inventory->journal, journal);
	return 0;
}

static int add_entry(struct ktrace_inventory *inventory, const void *entry, size_t size,
		     const void *rows, bool older)
{
	uint64_t session = inventory->machine.session;
	struct kt_entry *object = NULL, *known;
	struct ktrace_entry head;
	const char *fault;

	if (size < sizeof(head))
		return kt_fail(EBADMSG, "a catalog entry is cut short");
	memcpy(&head, entry, sizeof(head));
	if (head.size < sizeof(head) || head.size > MIN(size, KT_MAX_SAVED_ENTRY) || head.size % 8)
		return kt_fail(EBADMSG, "catalog entry %u has a wrong size", head.id);
	if (!head.type || head.type > KTRACE_ENTRY_JOURNAL)
		return 0;
	known = kt_inventory_find(inventory, head.type, head.id);
	/* A folder of version 1 has its freeze only in the buffer's entry. */
	if (older && known && head.type != KTRACE_ENTRY_BUFFER)
		return 0;

	if (!head.id || !head.session || (session && head.session != session))
		return kt_fail(EBADMSG, "catalog entry %u is damaged: it is not of this session",
			       head.id);
	if (head.type == KTRACE_ENTRY_JOURNAL)
		return add_journal(inventory, entry, head.size);
	fault = new_object(entry, head.size, rows, &object);
	if (fault)
		return kt_fail(EBADMSG, "catalog entry %u is damaged: %s", head.id, fault);
	if (head.type == KTRACE_ENTRY_BUFFER)
		kt_journal_add_buffer(inventory->journal, (const void *)object->entry);
	else if (head.type == KTRACE_ENTRY_PROBE)
		kt_journal_add_probe(inventory->journal, (const void *)object->entry);
	if (older && known) {
		kt_entry_free(object);
		return 0;
	}
	if (!known)
		g_tree_insert(inventory->objects[head.type], GUINT_TO_POINTER(head.id), object);
	else if (!kt_entry_update(known, object))
		return kt_fail(EBADMSG, "two catalog entries have the id %u", head.id);
	if (head.type == KTRACE_ENTRY_MACHINE) {
		const struct ktrace_machine_entry *machine = (void *)(known ?: object)->entry;

		inventory->machine.architecture = machine->architecture;
		inventory->machine.clocks = machine->clocks;
		inventory->machine.ending = kt_extension_value(&machine->entry, KTRACE_EXT_ENDING);
	}
	return 0;
}

int kt_inventory_add(struct ktrace_inventory *inventory, const void *entry, size_t size)
{
	return add_entry(inventory, entry, size, NULL, false);
}

int kt_inventory_add_rows(struct ktrace_inventory *inventory, const void *entry, size_t size,
			  const void *rows)
{
	return add_entry(inventory, entry, size, rows, false);
}

int kt_inventory_add_older(struct ktrace_inventory *inventory, const void *entry, size_t size)
{
	return add_entry(inventory, entry, size, NULL, true);
}
