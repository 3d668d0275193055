// SPDX-License-Identifier: GPL-2.0-only
/*
 * Load the catalog of a dump, and by it the rings, with physical reads alone.
 *
 *   anchor -> catalog -> slots -> entries -> rings
 *
 * Where a link of that chain is broken, a search of all pages stands in for it.
 */
#include <inttypes.h>
#include <string.h>

#include "catalog/inventory.h"
#include "dump.h"
#include "dump/file/unpack.h"
#include "dump_kernel.h"
#include "error.h"
#include "locate.h"
#include "ring_pages.h"
#include "state/gather.h"

#define MAX_CATALOG	(4 << 20)

struct dump {
	struct kt_source source;
	struct ktrace_trace *trace;
	struct kt_memory memory;
	bool damage_noted;
	bool may_lack_events;
	struct kt_kernel *kernel;	/* or NULL, */
	char *why_not;			/* for this reason */
	const struct kt_arch *arch;
	struct kt_survey survey;
	struct ktrace_catalog catalog;
	GArray *slots;			/* addresses of the entries */
	GTree *rings;			/* kt_ring_key() to its address */

	/* What is left of what the file could hold, so that no claim costs more than that. */
	uint64_t claims;		/* pages, whether in the dump or not, and rows */
	uint64_t pages;			/* with data */
};

static int spend(uint64_t *left, uint64_t amount)
{
	if (amount > *left)
		return kt_fail(EBADMSG, "it claims more than the dump could hold");
	*left -= amount;
	return 0;
}

/* Pages that the dump lacks are never touched, so they take no memory. */
static void *gather(struct dump *dump, uint64_t address, const struct ktrace_image *image)
{
	uint8_t page[KT_MAX_PAGE_SIZE], *data;
	const uint64_t *list;

	if (spend(&dump->claims, image->nr_pages))
		return NULL;
	data = g_malloc0_n(image->nr_pages, image->page_size);
	list = (const uint64_t *)(data + image->page_list);
	for (size_t i = 0; i < image->nr_pages; i++) {
		uint64_t from = i ? list[i] : address;

		if (!from || from % image->page_size)
			continue;
		memset(page, 0, image->page_size);
		kt_memory_read(&dump->memory, from, page, image->page_size);
		if (kt_is_zero(page, image->page_size))
			continue;
		if (spend(&dump->pages, 1)) {
			g_free(data);
			return NULL;
		}
		memcpy(data + i * image->page_size, page, image->page_size);
	}
	return data;
}

static bool read_catalog(struct dump *dump, uint64_t address)
{
	struct ktrace_catalog *catalog = &dump->catalog;
	const uint64_t *slots;
	uint8_t *data = NULL;

	memset(catalog, 0, sizeof(*catalog));
	kt_memory_read(&dump->memory, address, catalog, sizeof(*catalog));
	if (!kt_is_magic(catalog->magic, KTRACE_CATALOG_MAGIC_INVERTED) ||
	    !kt_is_original(&dump->memory, address, &catalog->image))
		return false;
	if ((uint64_t)catalog->image.nr_pages * catalog->image.page_size <= MAX_CATALOG &&
	    catalog->nr_slots <= KTRACE_CATALOG_SLOTS && catalog->slots % sizeof(*slots) == 0 &&
	    catalog->slots + catalog->nr_slots * sizeof(*slots) <=
	    (uint64_t)catalog->image.nr_pages * catalog->image.page_size)
		data = gather(dump, address, &catalog->image);
	if (!data)
		return true;
	slots = (const uint64_t *)(data + catalog->slots);
	for (uint32_t i = 0; i < catalog->nr_slots; i++)
		if (slots[i])
			g_array_append_val(dump->slots, slots[i]);
	g_free(data);
	return true;
}

/* No checksum guards the header, but its entries repeat the session. */
static bool session_is_confirmed(struct dump *dump)
{
	for (unsigned int i = 0; i < dump->slots->len; i++) {
		uint64_t session = 0;

		kt_memory_read(&dump->memory, g_array_index(dump->slots, uint64_t, i), &session,
			       sizeof(session));
		if (session && session == dump->catalog.image.session)
			return true;
	}
	return false;
}

static bool is_cut(const struct kt_memory *memory)
{
	return !memory->plain && (memory->unreadable || memory->input.partial);
}

static int fail_empty(const struct kt_memory *memory, bool anchored)
{
	const char *name = memory->input.name;

	if (memory->plain && !memory->notes.vmcoreinfo)
		return kt_fail(EBADMSG,
			       "%s is not a crash dump, nor a RAM image with a trace in it", name);
	if (is_cut(memory) || anchored)
		return kt_fail(ENODATA, "%s is cut short or damaged, and what is left has no trace",
			       name);
	/* Nothing says where an image of RAM should end. */
	return kt_fail(ENODATA, "%s holds no trace: the ktrace module was not loaded%s", name,
		       memory->plain ? ", or the image is cut short" : "");
}

static int find_catalog(struct dump *dump)
{
	const struct kt_found *newest;
	uint64_t anchor, orphan;
	bool unlisted, found;

	anchor = kt_follow_anchor(dump->kernel, &unlisted);
	found = anchor && read_catalog(dump, anchor);
	if (found && session_is_confirmed(dump))
		return 0;
	/* A search of all pages could find only an earlier boot's. */
	if (unlisted && dump->trace->may_be_empty)
		return fail_empty(&dump->memory, false);
	kt_survey(&dump->memory, &dump->survey);
	/* If the anchor leads to a lost page, any catalog elsewhere is an earlier boot's. */
	newest = anchor ? NULL : kt_survey_newest(&dump->survey);
	orphan = kt_survey_orphan(&dump->survey);
	if (newest)
		found = read_catalog(dump, newest->address);
	if (!found && !orphan)
		return fail_empty(&dump->memory, anchor);

	if (unlisted)
		kt_note("the kernel does not list ktrace's device, so this trace may be an earlier boot's");
	if (!found) {
		kt_note("the catalog's first page is lost, and with it the panic marker and the date");
		dump->catalog = (struct ktrace_catalog){ .image.version = KTRACE_CATALOG_VERSION };
	}
	if (orphan && !session_is_confirmed(dump))
		dump->catalog.image.session = orphan;
	else if (orphan)
		kt_note("passing over rings of another boot, whose catalog is lost");
	return 0;
}

static void *read_rows(struct dump *dump, uint64_t address, const struct ktrace_entry *entry,
		       size_t row_size)
{
	uint64_t start = (entry->size + KTRACE_ROW_ALIGN - 1) & ~(KTRACE_ROW_ALIGN - 1);
	void *rows = g_malloc0_n(entry->nr_rows, row_size);

	kt_memory_read(&dump->memory, address + start, rows, entry->nr_rows * row_size);
	return rows;
}

static void add_rings(struct dump *dump, uint64_t address, const struct ktrace_entry *buffer)
{
	uint64_t *rows = read_rows(dump, address, buffer, sizeof(*rows));

	for (uint32_t cpu = 0; cpu < buffer->nr_rows; cpu++)
		if (rows[cpu])
			g_tree_insert(dump->rings, kt_ring_key(buffer->id, cpu),
				      GSIZE_TO_POINTER(rows[cpu]));
	g_free(rows);
}

static int load_entry(struct dump *dump, uint64_t address)
{
	struct ktrace_entry head = { 0 }, *entry;
	g_autofree void *rows = NULL;
	int err;

	kt_memory_read(&dump->memory, address, &head, sizeof(head));
	if (head.session != dump->catalog.image.session || head.size < sizeof(head) ||
	    head.size > KTRACE_MAX_ENTRY || head.nr_rows > KT_MAX_CPUS)
		return kt_fail(EBADMSG, "the entry at 0x%" PRIx64 " is missing", address);
	if (kt_inventory_find(dump->trace->inventory, head.type, head.id))
		return kt_fail(EBADMSG, "two catalog entries have the id %u", head.id);
	/* Only those in the kernel have rows. A copy may be of a buffer that is long gone. */
	if (!head.nr_rows && (head.type == KTRACE_ENTRY_BUFFER || head.type == KTRACE_ENTRY_PROBE))
		return kt_fail(EBADMSG, "the entry at 0x%" PRIx64 " is a copy", address);
	err = spend(&dump->claims, head.size / 64 + 16 * head.nr_rows);
	if (err)
		return err;

	entry = g_malloc0(head.size);
	kt_memory_read(&dump->memory, address, entry, head.size);
	memcpy(entry, &head, sizeof(head));
	if (head.type == KTRACE_ENTRY_PROBE)
		rows = read_rows(dump, address, &head, KTRACE_PROBE_ROW_SIZE);
	err = kt_inventory_add_rows(dump->trace->inventory, entry, head.size, rows);
	g_free(entry);
	if (!err && head.type == KTRACE_ENTRY_BUFFER)
		add_rings(dump, address, &head);
	return err;
}

static const struct ktrace_buffer_info *buffer_of(const struct dump *dump, uint32_t id)
{
	return ktrace_inventory_buffer(dump->trace->inventory, id);
}

static bool has_probes(const struct dump *dump)
{
	return ktrace_inventory_next_probe(dump->trace->inventory, NULL);
}

/* The default buffer has no rings until it is used. */
static bool is_unused(const struct dump *dump)
{
	const struct ktrace_buffer_info *buffer;
	bool has_default = false;

	ktrace_for_each_buffer(buffer, dump->trace->inventory) {
		if (strcmp(buffer->name, "default") != 0)
			return false;
		has_default = true;
	}
	return has_default && !has_probes(dump) && !g_tree_nnodes(dump->rings);
}

/* A lost page of slots looks like free ones, so look also for what should be there. */
static bool load_slots(struct dump *dump)
{
	const struct ktrace_probe_info *probe;
	unsigned int damaged = 0;

	for (unsigned int i = 0; i < dump->slots->len; i++)
		damaged += !!load_entry(dump, g_array_index(dump->slots, uint64_t, i));
	if (damaged) {
		kt_note("%u of the catalog's slots lead to no whole entry; the last: %s", damaged,
			ktrace_error());
		return false;
	}
	ktrace_for_each_probe(probe, dump->trace->inventory)
		if (probe->state != KTRACE_STATE_DELETED && !buffer_of(dump, probe->buffer))
			return false;
	return g_tree_nnodes(dump->rings) || is_unused(dump);
}

static void consider_entries(uint64_t address, const void *page, void *context)
{
	struct dump *dump = context;
	const uint64_t *words = page;

	for (size_t i = 0; i < KT_MIN_PAGE_SIZE / sizeof(*words); i++)
		if (words[i] == dump->catalog.image.session)
			load_entry(dump, address + i * sizeof(*words));
}

/* A ring says all that decoding needs to know of its buffer. */
static void stand_in_for_buffer(struct dump *dump, const struct kt_found *found)
{
	struct ktrace_ring ring = { 0 };
	struct ktrace_buffer_entry buffer = {
		.entry = {
			.session = found->session,
			.size = sizeof(buffer),
			.id = found->buffer,
			.type = KTRACE_ENTRY_BUFFER,
			.version = KTRACE_CATALOG_VERSION,
			.constant = offsetof(struct ktrace_buffer_entry, name),
		},
	};

	kt_memory_read(&dump->memory, found->address, &ring, sizeof(ring));
	g_snprintf(buffer.name, sizeof(buffer.name), "lost_%u", found->buffer);
	buffer.size = ring.abi.buf_size;
	buffer.subbuf_size = ring.abi.subbuf_size;
	buffer.mode = ring.abi.mode;
	buffer.entry.checksum = ktrace_entry_checksum(&buffer.entry);
	if (!kt_inventory_add(dump->trace->inventory, &buffer, sizeof(buffer)))
		kt_note("a buffer's catalog entry is lost; it is called %s here", buffer.name);
}

static void search_for_the_rest(struct dump *dump)
{
	kt_survey(&dump->memory, &dump->survey);
	kt_memory_scan(&dump->memory, consider_entries, dump);
	for (unsigned int i = 0; i < dump->survey.rings->len; i++) {
		const struct kt_found *ring = &g_array_index(dump->survey.rings, struct kt_found,
							     i);

		if (ring->session != dump->catalog.image.session || ring->cpu >= KT_MAX_CPUS)
			continue;
		if (!buffer_of(dump, ring->buffer))
			stand_in_for_buffer(dump, ring);
		g_tree_insert(dump->rings, kt_ring_key(ring->buffer, ring->cpu),
			      GSIZE_TO_POINTER(ring->address));
	}
	if (!has_probes(dump))
		kt_note("no probe's catalog entry is left, and an event cannot be decoded without it");
}

static int read_ring_header(struct dump *dump, void *key, uint64_t address,
			    struct ktrace_ring *ring)
{
	memset(ring, 0, sizeof(*ring));
	kt_memory_read(&dump->memory, address, ring, sizeof(*ring));
	if (!kt_is_original(&dump->memory, address, &ring->image) ||
	    (uint64_t)ring->image.nr_pages * ring->image.page_size != ring->abi.mmap_length ||
	    kt_ring_key(ring->buffer, ring->cpu) != key)
		return kt_fail(EBADMSG, "its first page is missing or damaged");
	return 0;
}

static bool rings_agree(struct dump *dump)
{
	struct ktrace_ring ring;

	for (GTreeNode *node = g_tree_node_first(dump->rings); node; node = g_tree_node_next(node))
		if (read_ring_header(dump, g_tree_node_key(node),
				     GPOINTER_TO_SIZE(g_tree_node_value(node)), &ring) ||
		    (!has_probes(dump) && ring.produced != ring.consumed))
			return false;
	return true;
}

static gboolean load_ring(void *key, void *value, void *context)
{
	uint64_t address = GPOINTER_TO_SIZE(value);
	uint32_t cpu = GPOINTER_TO_UINT(key);
	const struct ktrace_buffer_info *buffer;
	struct dump *dump = context;
	struct ktrace_ring ring;

	buffer = buffer_of(dump, GPOINTER_TO_SIZE(key) >> 32);
	if (!buffer || !kt_trace_wants(dump->trace, buffer))
		return false;
	if (read_ring_header(dump, key, address, &ring) ||
	    spend(&dump->claims, ring.image.nr_pages))
		kt_trace_add_lost(dump->trace, buffer, cpu);
	else
		kt_trace_add_ring(dump->trace, buffer, cpu,
				  kt_ring_pages_new(&dump->memory, address, &ring.image));
	return false;
}

static void note_damage(struct dump *dump)
{
	if (dump->memory.unreadable && !dump->damage_noted)
		kt_note("%s is cut short or damaged: some of its pages cannot be read, so whole rings may be missing",
			dump->memory.input.name);
	dump->damage_noted = dump->memory.unreadable;
}

static int load_rings(struct dump *dump)
{
	int err = find_catalog(dump) ?:
		  kt_inventory_set_header(dump->trace->inventory, &dump->catalog,
					  sizeof(dump->catalog));

	if (err)
		return err;
	if (!(load_slots(dump) && rings_agree(dump)))
		search_for_the_rest(dump);
	if (!g_tree_nnodes(dump->rings) && !is_unused(dump))
		kt_note("the dump has a catalog and no ring: every buffer was destroyed, or is lost");
	g_tree_foreach(dump->rings, load_ring, dump);
	return 0;
}

static int load(struct dump *dump)
{
	int err = load_rings(dump);

	if (err == -ENODATA && dump->trace->may_be_empty && !dump->kernel && !is_cut(&dump->memory))
		return kt_fail(ENODATA, "%s: %s, and it holds no trace", dump->memory.input.name,
			       dump->why_not);
	if (err && !(err == -ENODATA && dump->trace->may_be_empty && dump->kernel))
		return err;
	dump->may_lack_events = err && (is_cut(&dump->memory) || dump->memory.plain);
	if (dump->kernel)
		dump->trace->state = kt_state_gather_brief(dump->trace, dump->kernel, dump->arch);
	else
		kt_note("%s, so there is no log, no backtrace and no name in vmlinux",
			dump->why_not);
	note_damage(dump);
	return 0;
}

/* The rings are read as they are needed, so damage may show only at the end. */
static int dump_round(struct kt_source *source)
{
	struct dump *dump = (struct dump *)source;

	note_damage(dump);
	return !dump->trace->rounds;
}

static bool lacks_pages(const struct kt_state *state)
{
	const struct ktrace_table *missing = kt_state_find(state, "missing");

	for (size_t row = 0; row < ktrace_table_rows(missing); row++)
		if (strstr(ktrace_table_text(missing, row, "text"), "not in the dump"))
			return true;
	return false;
}

static struct kt_state *dump_state(struct kt_source *source)
{
	struct dump *dump = (struct dump *)source;
	struct kt_state *state;

	if (!dump->kernel)
		return NULL;
	state = kt_state_gather(dump->trace, dump->kernel, dump->arch);
	kt_put_flag(kt_state_machine(state), "may_lack_events", dump->may_lack_events);
	if (is_cut(&dump->memory))
		kt_state_lacks(state, "whatever was in the pages that cannot be read: the dump is cut short or damaged");
	else if (dump->memory.lacks_user_pages && lacks_pages(state))
		kt_state_lacks(state, "pages of the kernel's: makedumpfile may take those of a newer kernel for user data; use -d 23, or a newer makedumpfile");
	return state;
}

static void dump_free(struct kt_source *source)
{
	kt_kernel_free(((struct dump *)source)->kernel);
	kt_memory_close(&((struct dump *)source)->memory);
	g_free(source);
}

int kt_dump_load(struct ktrace_trace *trace, const struct kt_input *input)
{
	struct dump *dump = g_new0(struct dump, 1);
	int err = kt_memory_from_input(&dump->memory, input);

	if (err) {
		g_free(dump);
		return err;
	}
	dump->source = (struct kt_source){ dump_round, dump_free, KT_SOURCE_SAVED,
					   dump_state, NULL };
	dump->trace = trace;
	trace->source = &dump->source;
	dump->slots = g_array_new(false, false, sizeof(uint64_t));
	dump->rings = g_tree_new_with_data(kt_compare_keys, NULL);
	dump->claims = dump->memory.input.size;
	dump->pages = kt_memory_capacity(&dump->memory);
	kt_dump_search_vmcoreinfo(&dump->memory);
	dump->kernel = kt_dump_kernel(&dump->memory, trace->debug_info, &dump->arch);
	dump->why_not = dump->kernel ? NULL : g_strdup(ktrace_error());
	err = load(dump);
	g_free(dump->why_not);
	g_tree_destroy(dump->rings);
	g_array_unref(dump->slots);
	kt_survey_clear(&dump->survey);
	return err;
}
