// SPDX-License-Identifier: GPL-2.0-only
/* Find the catalog in a dump, and by it the rings, with physical reads alone. */
#include <inttypes.h>
#include <string.h>

#include "../error.h"
#include "../inventory.h"
#include "../trace/image.h"
#include "autopsy.h"
#include "memory.h"

/* The most CPUs that a kernel can be built for. */
#define MAX_ROWS	8192

struct dump {
	struct ktrace_trace *trace;
	struct kt_memory memory;
	uint64_t address;		/* of the catalog, or 0 */
	struct ktrace_catalog catalog;
	GHashTable *rings;		/* buffer id to a GArray of addresses, by CPU */
};

/* Copies, such as those in the page cache, are not where their list says. */
static bool is_original(struct kt_memory *memory, uint64_t address,
			const struct ktrace_image *image)
{
	uint64_t first = 0;

	if (image->page_size != memory->page_size || !image->nr_pages ||
	    image->nr_pages > memory->nr_pages || image->page_list % sizeof(first) ||
	    image->page_list > image->page_size - 2 * sizeof(first))
		return false;
	kt_memory_read(memory, address + image->page_list, &first, sizeof(first));
	return first == address;
}

/* Pages that the dump lacks are never touched, so they take no memory. */
static void *gather(struct kt_memory *memory, uint64_t address, const struct ktrace_image *image)
{
	uint8_t *data = g_try_malloc0_n(image->nr_pages, image->page_size);
	const uint64_t *list;

	if (!data) {
		kt_set_error(ENOMEM, "there is no memory for its %u pages", image->nr_pages);
		return NULL;
	}
	list = (const uint64_t *)(data + image->page_list);
	kt_memory_read(memory, address, data, image->page_size);
	for (size_t i = 1; i < image->nr_pages; i++)
		if (list[i] && list[i] % image->page_size == 0)
			kt_memory_read(memory, list[i], data + i * image->page_size,
				       image->page_size);
	return data;
}

static void consider_page(uint64_t address, void *context)
{
	struct ktrace_catalog catalog = { 0 };
	struct dump *dump = context;

	kt_memory_read(&dump->memory, address, &catalog, sizeof(catalog));
	/* Memory may outlast a reboot, and with it the catalog of an earlier boot. */
	if (kt_is_magic(catalog.magic, KTRACE_CATALOG_MAGIC_INVERTED) &&
	    is_original(&dump->memory, address, &catalog.image) &&
	    (!dump->address || catalog.loaded > dump->catalog.loaded)) {
		dump->address = address;
		dump->catalog = catalog;
	}
}

static int find_catalog(struct dump *dump, const char *path)
{
	int err = kt_memory_scan(&dump->memory, consider_page, dump);

	if (err || dump->address)
		return err;
	if (dump->memory.unreadable)
		return kt_fail(ENODATA, "%s is cut short or damaged, and what is left has no trace",
			       path);
	return kt_fail(ENODATA, "%s holds no trace: the ktrace module was not loaded", path);
}

static GArray *read_rows(struct dump *dump, uint64_t address, const struct ktrace_entry *entry,
			 unsigned int row_size)
{
	uint64_t start = (entry->size + KTRACE_ROW_ALIGN - 1) & ~(KTRACE_ROW_ALIGN - 1);
	GArray *rows = g_array_new(false, true, row_size);

	g_array_set_size(rows, entry->nr_rows);
	kt_memory_read(&dump->memory, address + start, rows->data, (size_t)rows->len * row_size);
	return rows;
}

static int load_entry(struct dump *dump, uint64_t address)
{
	struct ktrace_entry head = { 0 }, *entry;
	int err;

	kt_memory_read(&dump->memory, address, &head, sizeof(head));
	if (head.session != dump->catalog.image.session || head.size < sizeof(head) ||
	    head.size > KTRACE_MAX_ENTRY || head.nr_rows > MAX_ROWS)
		return kt_fail(EBADMSG, "the entry at 0x%" PRIx64 " is missing", address);
	if (ktrace_inventory_find(dump->trace->inventory, head.type, head.id))
		return kt_fail(EBADMSG, "two catalog entries have the id %u", head.id);
	entry = g_malloc0(head.size);
	kt_memory_read(&dump->memory, address, entry, head.size);

	if (head.type == KTRACE_ENTRY_PROBE && head.size >= sizeof(struct ktrace_probe_entry)) {
		GArray *rows = read_rows(dump, address, &head, sizeof(struct ktrace_counters));

		for (unsigned int i = 0; i < rows->len; i++)
			ktrace_counters_add(&((struct ktrace_probe_entry *)entry)->counters,
					    &g_array_index(rows, struct ktrace_counters, i));
		g_array_unref(rows);
	}
	err = kt_inventory_add(dump->trace->inventory, entry, head.size);
	g_free(entry);
	if (!err && head.type == KTRACE_ENTRY_BUFFER)
		g_hash_table_insert(dump->rings, GUINT_TO_POINTER(head.id),
				    read_rows(dump, address, &head, sizeof(uint64_t)));
	return err;
}

static int load_catalog(struct dump *dump)
{
	const struct ktrace_catalog *catalog = &dump->catalog;
	unsigned int damaged = 0;
	const uint64_t *slots;
	uint8_t *data;
	int err;

	err = kt_inventory_set_header(dump->trace->inventory, catalog, sizeof(*catalog));
	if (err)
		return err;
	if (catalog->nr_slots > KTRACE_CATALOG_SLOTS || catalog->slots % sizeof(*slots) ||
	    catalog->slots + catalog->nr_slots * sizeof(*slots) >
	    (uint64_t)catalog->image.nr_pages * catalog->image.page_size)
		return kt_fail(EBADMSG, "the catalog is damaged: its slots lie outside it");
	data = gather(&dump->memory, dump->address, &catalog->image);
	if (!data)
		return kt_fail(ENOMEM, "cannot read the catalog: %s", ktrace_error());

	slots = (const uint64_t *)(data + catalog->slots);
	for (uint32_t i = 0; i < catalog->nr_slots; i++)
		if (slots[i] && load_entry(dump, slots[i]))
			damaged++;
	g_free(data);
	if (damaged)
		kt_note("%u of the catalog's entries are lost, and the events that need them; the last: %s",
			damaged, ktrace_error());
	return 0;
}

static int load_ring(struct dump *dump, const struct ktrace_buffer_entry *buffer, uint32_t cpu,
		     uint64_t address)
{
	struct ktrace_ring ring = { 0 };
	uint64_t size;
	void *data;

	kt_memory_read(&dump->memory, address, &ring, sizeof(ring));
	size = (uint64_t)ring.image.nr_pages * ring.image.page_size;
	if (!is_original(&dump->memory, address, &ring.image) || size != ring.abi.mmap_length ||
	    ring.buffer != buffer->entry.id || ring.cpu != cpu)
		return kt_fail(EBADMSG, "its first page is missing or damaged");
	data = gather(&dump->memory, address, &ring.image);
	return data ? kt_trace_add_image(dump->trace, buffer, cpu, data, size) : kt_errno();
}

static void load_rings(struct dump *dump)
{
	const struct ktrace_buffer_entry *buffer;

	ktrace_for_each_entry(buffer, dump->trace->inventory, KTRACE_ENTRY_BUFFER) {
		GArray *rows = g_hash_table_lookup(dump->rings, GUINT_TO_POINTER(buffer->entry.id));

		for (uint32_t cpu = 0; kt_trace_wants(dump->trace, buffer) && cpu < rows->len;
		     cpu++) {
			uint64_t address = g_array_index(rows, uint64_t, cpu);

			if (address && load_ring(dump, buffer, cpu, address))
				kt_trace_add_lost(dump->trace, buffer, cpu);
		}
	}
}

struct ktrace_trace *ktrace_trace_open_dump(const char *path, const char *buffer)
{
	struct dump dump = { .trace = kt_trace_new(buffer) };
	int err = kt_memory_open(&dump.memory, path);

	if (err)
		return kt_trace_opened(dump.trace, err);
	dump.rings = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	err = find_catalog(&dump, path) ?: load_catalog(&dump) ?: kt_trace_check_buffer(dump.trace);
	if (!err) {
		load_rings(&dump);
		kt_autopsy(dump.trace, &dump.memory);
	}
	if (!err && dump.memory.unreadable)
		kt_note("%s is cut short or damaged: some of its pages cannot be read", path);
	g_hash_table_destroy(dump.rings);
	kt_memory_close(&dump.memory);
	return kt_trace_opened(dump.trace, err);
}
