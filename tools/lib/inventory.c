// SPDX-License-Identifier: GPL-2.0-only
/*
 * A copy of the catalog. Every entry passes through here, so decoders and
 * printers may trust its sizes, its enums and the NULs that end its strings.
 */
#include <stdbool.h>
#include <string.h>

#include "error.h"
#include "inventory.h"

#define NR_TYPES	(KTRACE_ENTRY_SYMBOLS + 1)
#define terminated(array)	(memchr(array, 0, sizeof(array)) != NULL)

struct ktrace_inventory {
	struct ktrace_catalog header;
	GTree *entries[NR_TYPES];	/* by id */
};

int kt_compare_keys(const void *a, const void *b, void *unused)
{
	return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

struct ktrace_inventory *kt_inventory_new(void)
{
	struct ktrace_inventory *inventory = g_new0(struct ktrace_inventory, 1);

	for (int type = 0; type < NR_TYPES; type++)
		inventory->entries[type] = g_tree_new_full(kt_compare_keys, NULL, NULL, g_free);
	return inventory;
}

void ktrace_inventory_free(struct ktrace_inventory *inventory)
{
	if (!inventory)
		return;
	for (int type = 0; type < NR_TYPES; type++)
		g_tree_destroy(inventory->entries[type]);
	g_free(inventory);
}

const struct ktrace_catalog *ktrace_inventory_header(const struct ktrace_inventory *inventory)
{
	return &inventory->header;
}

const void *ktrace_inventory_next(const struct ktrace_inventory *inventory,
				  enum ktrace_entry_type type, const void *after)
{
	const struct ktrace_entry *entry = after;
	GTreeNode *node;

	if ((unsigned int)type >= NR_TYPES)
		return NULL;
	node = g_tree_upper_bound(inventory->entries[type],
				  GUINT_TO_POINTER(entry ? entry->id : 0));
	return node ? g_tree_node_value(node) : NULL;
}

const void *ktrace_inventory_find(const struct ktrace_inventory *inventory,
				  enum ktrace_entry_type type, uint32_t id)
{
	if ((unsigned int)type >= NR_TYPES)
		return NULL;
	return g_tree_lookup(inventory->entries[type], GUINT_TO_POINTER(id));
}

/* No checksum guards a marker, and a scribble on one must not cost the events. */
static void tidy_marker(struct ktrace_marker *marker)
{
	marker->comm[sizeof(marker->comm) - 1] = 0;
	if (marker->cause > KTRACE_CAUSE_PROBE) {
		kt_note("the catalog has a marker of unknown cause %u; ignoring it", marker->cause);
		memset(marker, 0, sizeof(*marker));
	}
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
	tidy_marker(&copy.panic);
	inventory->header = copy;
	return 0;
}

/* Each check_*() returns what is wrong, or NULL. */
static const char *check_buffer(void *entry)
{
	struct ktrace_buffer_entry *buffer = entry;

	if (!terminated(buffer->name))
		return "its name has no end";
	if (buffer->mode > KTRACE_MODE_DISCARD)
		return "its mode is unknown";
	tidy_marker(&buffer->frozen);
	return NULL;
}

static bool is_identifier(const char *name)
{
	return *name && !g_ascii_isdigit(*name) &&
	       !name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_")];
}

static const char *check_fetch(const struct ktrace_fetch *fetch)
{
	bool string = fetch->type == KTRACE_TYPE_STRING;

	if (!terminated(fetch->name) || (!fetch->hidden && !is_identifier(fetch->name)))
		return "a value's name is no identifier";
	if (fetch->source > KTRACE_SRC_CPU || fetch->type > KTRACE_TYPE_STRING)
		return "a value's source or type is unknown";
	if (fetch->nr_derefs > KTRACE_MAX_DEREFS || fetch->count > KTRACE_MAX_ARRAY ||
	    fetch->max_length > KTRACE_MAX_STRING)
		return "a value exceeds the limits";
	if ((string || fetch->count) && !fetch->nr_derefs)
		return "a string or an array is not in memory";
	if (string ? fetch->size : fetch->size > 8 || __builtin_popcount(fetch->size) != 1)
		return "a value's size does not suit its type";
	return NULL;
}

static const char *check_probe(void *entry)
{
	const struct ktrace_probe_entry *probe = entry;
	const char *fault;

	if (!terminated(probe->name) || !terminated(probe->module) || !terminated(probe->symbol))
		return "a name has no end";
	if (probe->entry.id > INT32_MAX)
		return "its id does not fit a record";
	if (probe->state > KTRACE_STATE_DELETED || probe->attach > KTRACE_ATTACH_TRACEPOINT ||
	    probe->flags & ~KTRACE_PROBE_FLAGS)
		return "its state or flags are unknown";
	/* The module adds two NULs to the text that it is given. */
	if (probe->nr_fetches > KTRACE_MAX_FETCHES || probe->nr_tests > KTRACE_MAX_TESTS ||
	    probe->text_size > KTRACE_MAX_TEXT + 2)
		return "it exceeds the limits";
	if (sizeof(*probe) + probe->nr_fetches * sizeof(struct ktrace_fetch) +
	    probe->nr_tests * sizeof(struct ktrace_test) + probe->text_size > probe->entry.size)
		return "its parts do not fit";
	if (probe->text_size && ktrace_probe_text(probe)[probe->text_size - 1])
		return "its text has no end";

	for (unsigned int i = 0; i < probe->nr_fetches; i++) {
		fault = check_fetch(&probe->fetches[i]);
		if (fault)
			return fault;
		if (i && probe->fetches[i - 1].hidden && !probe->fetches[i].hidden)
			return "a hidden value comes before a recorded one";
	}
	for (unsigned int i = 0; i < probe->nr_tests; i++)
		if (ktrace_probe_tests(probe)[i].fetch >= probe->nr_fetches)
			return "its filter tests a value that it does not fetch";
	return NULL;
}

static const char *check_module(void *entry)
{
	const struct ktrace_module_entry *module = entry;

	if (!terminated(module->name))
		return "its name has no end";
	if (module->start + module->size < module->start)
		return "its text wraps around";
	return NULL;
}

static const char *check_symbols(void *entry)
{
	const struct ktrace_symbols_entry *symbols = entry;
	size_t size = symbols->entry.size - sizeof(*symbols), at = 0;

	for (uint32_t i = 0; i < symbols->count; i++) {
		at += sizeof(uint64_t) + sizeof(uint32_t);
		if (at >= size || !memchr(symbols->symbols + at, 0, size - at))
			return "its symbols do not fit";
		at += strlen((const char *)symbols->symbols + at) + 1;
	}
	return NULL;
}

#define ENTRY_TYPE(type, first_constant, check) \
	{ sizeof(struct type), offsetof(struct type, first_constant), check }

static const struct entry_type {
	size_t size;
	size_t constant;
	const char *(*check)(void *entry);
} entry_types[NR_TYPES] = {
	[KTRACE_ENTRY_BUFFER] = ENTRY_TYPE(ktrace_buffer_entry, name, check_buffer),
	[KTRACE_ENTRY_PROBE] = ENTRY_TYPE(ktrace_probe_entry, name, check_probe),
	[KTRACE_ENTRY_MODULE] = ENTRY_TYPE(ktrace_module_entry, name, check_module),
	[KTRACE_ENTRY_SYMBOLS] = ENTRY_TYPE(ktrace_symbols_entry, module, check_symbols),
};

static const char *check_entry(const struct ktrace_inventory *inventory,
			       struct ktrace_entry *entry)
{
	const struct entry_type *type = &entry_types[entry->type];
	uint64_t session = inventory->header.image.session;

	if (!entry->id || !entry->session || (session && entry->session != session))
		return "it is not of this session";
	if (entry->size < type->size || entry->constant != type->constant)
		return "its size does not suit its type";
	if (entry->checksum != ktrace_entry_checksum(entry))
		return "its checksum is wrong";
	return type->check(entry);
}

int kt_inventory_add(struct ktrace_inventory *inventory, const void *entry, size_t size)
{
	g_autofree struct ktrace_entry *copy = NULL;
	struct ktrace_entry head, *known;
	const char *fault;

	if (size < sizeof(head))
		return kt_fail(EBADMSG, "a catalog entry is cut short");
	memcpy(&head, entry, sizeof(head));
	if (head.size < sizeof(head) || head.size > MIN(size, KTRACE_MAX_ENTRY) || head.size % 8)
		return kt_fail(EBADMSG, "catalog entry %u has a wrong size", head.id);
	if (head.type >= NR_TYPES || !entry_types[head.type].check)
		return 0;

	copy = g_memdup2(entry, head.size);
	copy->nr_rows = 0;
	fault = check_entry(inventory, copy);
	if (fault)
		return kt_fail(EBADMSG, "catalog entry %u is damaged: %s", head.id, fault);

	known = g_tree_lookup(inventory->entries[head.type], GUINT_TO_POINTER(head.id));
	if (!known) {
		g_tree_insert(inventory->entries[head.type], GUINT_TO_POINTER(head.id),
			      g_steal_pointer(&copy));
		return 0;
	}
	if (known->size != head.size ||
	    memcmp((char *)known + head.constant, (char *)copy + head.constant,
		   head.size - head.constant))
		return kt_fail(EBADMSG, "two catalog entries have the id %u", head.id);
	memcpy(known, copy, head.constant);
	return 0;
}
