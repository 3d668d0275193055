// SPDX-License-Identifier: GPL-2.0-only
/*
 * Ring images, packets, catalogs and saved folders, all the way to the printers.
 * Checksums are made right first, or nearly every change would stop at one.
 */
#include <string.h>
#include <unistd.h>

#include "format/format.h"
#include "fuzz.h"
#include "messages.h"
#include "trace/store/extract.h"
#include "trace/store/folder.h"
#include "trace/names.h"

#define RICH_ID		3
#define CALL_ID		4	/* and the next, for its exits */
#define TEXT		0xffffffff81000000
#define HEADER		sizeof(struct ktrace_packet)
#define STREAM		"buffer1_cpu0"
/* Parts one file of a folder from the next. */
#define SEPARATOR	"\n--next--\n"

static const struct format *const formats[] = {
	&format_text, &format_json, &format_perfetto, &format_tree, &format_errors,
};

/* Nearly every input would have one. */
void note(const char *format, ...)
{
}

void check_harmless(struct output *text)
{
	for (size_t i = 0; i < text->length; i++)
		if (g_ascii_iscntrl(text->data[i]) && text->data[i] != '\n' &&
		    text->data[i] != '\t')
			g_error("a control character reaches the output");
	g_assert_true(!text->length || g_utf8_validate_len(text->data, text->length, NULL));
	g_free(text->data);
}

static void print_item(const struct format *format, struct output *out, struct ktrace_trace *trace,
		       const struct ktrace_item *item)
{
	struct output label = { 0 };

	if (item->type == KTRACE_ITEM_EVENT) {
		if (format->label)
			format->label(&label, ktrace_event_probe(&item->event));
		format->event(out, trace, item, &label);
	} else if (item->type == KTRACE_ITEM_GAP) {
		format->gap(out, item);
	} else if (item->type == KTRACE_ITEM_BLIND) {
		format->blind(out, item);
	} else if (!format->marker) {
		return;
	} else if (item->type == KTRACE_ITEM_LOG) {
		format->log(out, &item->log);
	} else if (item->type == KTRACE_ITEM_BACKTRACE) {
		format->backtrace(out, item);
	} else if (item->type != KTRACE_ITEM_IDLE) {
		format->marker(out, item, "cause",
			       ktrace_inventory_probe(trace->inventory, item->marker->probe));
	}
	g_free(label.data);
}

bool drain(struct ktrace_trace *trace, size_t input_size)
{
	static struct ktrace_selection *all;
	struct style style = { .time = input_size % (TIME_DELTA + 1) };
	struct output outs[G_N_ELEMENTS(formats)] = { 0 };
	struct ktrace_item item;
	size_t events = 0;

	if (!trace)
		return false;
	all = all ?: ktrace_selection_new();
	style.selection = all;
	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
		if (formats[i]->start)
			formats[i]->start(&outs[i], trace, &style);
	while (ktrace_trace_next(trace, &item) > 0) {
		for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
			print_item(formats[i], &outs[i], trace, &item);
		events += item.type == KTRACE_ITEM_EVENT;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
		if (formats[i]->finish)
			formats[i]->finish(&outs[i]);
		check_harmless(&outs[i]);
	}
	g_assert_cmpuint(events, <=, input_size);
	ktrace_trace_close(trace);
	return events;
}

/* With a probe that has a value of every kind. */
static struct ktrace_trace *rich_trace(void)
{
	static const struct ktrace_fetch fetches[] = {
		{ "s", .size = 2, .type = KTRACE_TYPE_SIGNED },
		{ "c", .size = 1, .type = KTRACE_TYPE_CHAR },
		{ "f", .size = 8, .type = KTRACE_TYPE_SYMBOL },
		{ "x", .size = 1, .type = KTRACE_TYPE_HEX, .has_state = 1, .count = 2 },
		{ "argv", .type = KTRACE_TYPE_STRING, .has_state = 1, .count = 2 },
	};
	struct ktrace_trace *trace = new_trace();

	add_call_probes(trace, CALL_ID, "call", true);
	add_probe(trace, new_probe(RICH_ID, "rich", KTRACE_PROBE_STACK, fetches,
				   G_N_ELEMENTS(fetches)));
	return trace;
}

static void write_events(struct rig *rig, int count)
{
	static const struct {
		uint32_t flags, nr_frames;
		uint64_t exact, frames[2];
		int16_t s;
		char c;
		uint64_t f;
		char rest[12];
	} __attribute__((packed)) rich = {
		0, 2, 1, { TEXT + 8, TEXT + 0x108 }, -2, 'c', TEXT, "\0\1\2\0\xc3\xa9\0\2cut",
	};

	for (int i = 0; i < count; i++) {
		uint64_t time = 1000 + i * 1000000000ULL;
		const int64_t call[] = { 5, -i, 9 };

		if (i % 8 == 1 || i % 8 == 2)
			rig_write(rig, &(struct hit){ CALL_ID, time, 9, "a", call + 2, 3 });
		else if (i % 8 == 5 || i % 8 == 6)
			rig_write(rig, &(struct hit){ CALL_ID + 1, time, 9, "a", call, 19 });
		else if (i % 4)
			write_number(rig, i, time);
		else
			rig_write(rig, &(struct hit){ RICH_ID, time, 9, "a", &rich, sizeof(rich) });
	}
}

static struct rig *interrupted;
/* An outer write starts over when it is interrupted, so they must come to an end. */
static int interrupts_left = 12;

/* Seed the image as it is when an inner write has finished and the outer has not. */
static void interrupt(void)
{
	rig_step = NULL;
	write_number(interrupted, 0, 1ULL << 40);
	add_seed(interrupted->image, interrupted->size);
	rig_step = --interrupts_left ? interrupt : NULL;
}

static void seed_rings(void)
{
	struct rig rig;

	for (int i = 0; i < 8; i++) {
		rig_start(&rig, 0, 512, 4, i % 2);
		write_events(&rig, i & 2 ? 70 : 20);
		if (i & 4)
			ring_get(rig.ring);
		add_seed(rig.image, rig.size);
		interrupted = &rig;
		rig_step = i ? NULL : interrupt;
		write_number(&rig, 0, 1ULL << 40);
		rig_step = NULL;
		rig_stop(&rig);
	}
}

static void mend_packet(uint8_t *at, uint64_t size)
{
	uint64_t sum;

	memcpy(&sum, at + offsetof(struct ktrace_packet, begin), sizeof(sum));
	sum ^= ktrace_fold(at, HEADER, size);
	memcpy(at + offsetof(struct ktrace_packet, checksum), &sum, sizeof(sum));
}

static uint64_t claimed_size(const uint8_t *packet)
{
	struct ktrace_packet header;

	memcpy(&header, packet, HEADER);
	return header.content_bits / 8;
}

static void mend_ring(uint8_t *data, size_t size)
{
	struct kt_image image;

	if (kt_image_open(&image, data, size))
		return;
	for (uint64_t i = 0; i <= image.ring.abi.num_subbuf; i++) {
		uint8_t *packet = kt_image_subbuf(&image, i);

		if (packet && claimed_size(packet) - HEADER <= image.ring.abi.subbuf_size - HEADER)
			mend_packet(packet, claimed_size(packet));
	}
}

static bool read_ring(const uint8_t *data, size_t size)
{
	struct ktrace_trace *trace = rich_trace();

	add_image(trace, 0, data, size);
	return drain(trace, size);
}

static bool run_ring(uint8_t *data, size_t size)
{
	bool parsed = read_ring(data, size);

	mend_ring(data, size);
	read_ring(data, size);
	return parsed;
}

const struct target ring_target = { "ring", seed_rings, run_ring };

static int count_bytes(void *total, const void *packet, size_t size)
{
	g_free(g_memdup2(packet, size));
	*(size_t *)total += size;
	return 0;
}

static bool run_abi(uint8_t *data, size_t size)
{
	struct kt_image image;
	uint64_t lost = 0;
	size_t total = 0;

	if (!kt_image_open_abi(&image, data, size))
		kt_image_extract(&image, count_bytes, &total, &lost);
	g_assert_cmpuint(total, <=, 16 * size);
	return total;
}

const struct target abi_target = { "abi", seed_rings, run_abi };

static void mend_stream(uint8_t *data, size_t size)
{
	while (size >= HEADER && claimed_size(data) >= HEADER && claimed_size(data) <= size) {
		uint64_t step = claimed_size(data);

		mend_packet(data, step);
		data += step;
		size -= step;
	}
}

static void mend_catalog(uint8_t *data, size_t size)
{
	struct ktrace_entry head;

	for (size_t at = sizeof(struct kt_folder_header); at + sizeof(head) <= size;
	     at += head.size) {
		struct ktrace_entry *entry = (void *)(data + at);

		head = *entry;
		if (head.size < sizeof(head) || head.size > size - at || head.size % 8)
			break;
		entry->checksum = ktrace_entry_checksum(entry);
	}
}

static void mend_state(uint8_t *data, size_t size)
{
	/* It follows the magic and the version, and covers the rest. */
	if (size >= 24)
		((uint64_t *)data)[2] = ktrace_fold(data, 24, size);
}

enum { CATALOG, PACKETS, STATE, V1_EPILOGUE, NR_FILES };

static const struct {
	const char *path;
	void (*mend)(uint8_t *data, size_t size);
} files[NR_FILES] = {
	{ "folder/" KT_FOLDER_CATALOG, mend_catalog },
	{ "folder/" STREAM, mend_stream },
	{ "folder/" KT_FOLDER_STATE, mend_state },
	{ "folder/" KT_FOLDER_V1_EPILOGUE, mend_state },
};

/* A line and a backtrace. Its checksum is mended when it is run. */
static const char v1_epilogue[] =
	"ktraceend\n\0\0\1\0\0\0checksum\1\0\0\0\1\0\0\0\5\0\0\0\0\0\0\0line\0\2\0\0\0\2\0\0\0\0\0\0\0\0\0\0\0note\0frame";

/* Save a folder with something of everything, unless it is there. */
static void need_folder(void)
{
	static const struct kt_ksym symbols[] = {
		{ TEXT, "_stext", "" }, { TEXT + 0x100, "f", "" }, { TEXT + 0x200, "_end", "" },
	};
	struct ktrace_module_entry module = {
		ENTRY_HEAD(MODULE, 9, sizeof(module), offsetof(typeof(module), name)),
		.name = "module", .start = TEXT + 0x100, .size = 0x10,
	};
	struct ktrace_catalog catalog = test_catalog;
	struct ktrace_trace *trace;
	struct kt_symtab *symtab;
	struct rig rig;

	if (!access("folder", F_OK))
		return;
	trace = rich_trace();
	catalog.panic = (struct ktrace_marker){ 1ULL << 40, KTRACE_CAUSE_PANIC, .comm = "end" };
	module.entry.checksum = ktrace_entry_checksum(&module.entry);
	g_assert_false(kt_inventory_set_header(trace->inventory, &catalog, sizeof(catalog)) ||
		       kt_inventory_add(trace->inventory, &module, sizeof(module)));
	symtab = kt_symtab_new(g_memdup2(symbols, sizeof(symbols)), G_N_ELEMENTS(symbols), NULL);
	kt_names_use_symtab(trace->names, symtab);
	add_state(trace, 5, "Kernel panic", 0, "f", "cut");
	rig_start(&rig, 0, 512, 2, KTRACE_MODE_OVERWRITE);
	write_events(&rig, 30);
	g_assert_false(add_image(trace, 0, rig.image, rig.size));
	rig_stop(&rig);
	g_assert_false(save(trace, "folder", KTRACE_FORM_STREAMS));
	write_file(files[V1_EPILOGUE].path, v1_epilogue, sizeof(v1_epilogue));
	kt_symtab_free(symtab);
}

static void seed_files(int first, int last)
{
	g_autoptr(GString) seed = g_string_new(NULL);

	need_folder();
	for (int i = first; i <= last; i++) {
		g_autofree char *data = NULL;
		gsize size;

		g_assert_true(g_file_get_contents(files[i].path, &data, &size, NULL));
		g_string_append(g_string_append_len(seed, data, size), i < last ? SEPARATOR : "");
	}
	add_seed(seed->str, seed->len);
}

static bool run_files(int first, int last, const uint8_t *data, size_t size)
{
	const uint8_t *end = data + size;
	struct ktrace_trace *trace;

	need_folder();
	for (int i = first; i <= last; i++) {
		const uint8_t *stop = memmem(data, end - data, SEPARATOR, strlen(SEPARATOR));
		size_t length = (stop && i < last ? stop : end) - data;
		g_autofree uint8_t *file = g_memdup2(data, length);

		files[i].mend(file, length);
		write_file(files[i].path, file, length);
		data = stop ? stop + strlen(SEPARATOR) : end;
	}
	trace = ktrace_trace_open_folder("folder", NULL);
	if (trace)
		g_string_free(kt_metadata(trace->inventory), true);
	return drain(trace, MAX(size, 1024));
}

static void seed_catalog(void)
{
	static const char *const stored[] = {
		RELEASED "/b3c984a/snapshot/" KT_FOLDER_CATALOG,
		RELEASED "/09893ab/snapshot/" KT_FOLDER_CATALOG,
	};

	seed_files(CATALOG, CATALOG);
	for (size_t i = 0; i < G_N_ELEMENTS(stored); i++) {
		g_autofree char *data = NULL;
		gsize size;

		g_assert_true(g_file_get_contents(stored[i], &data, &size, NULL));
		add_seed(data, size);
	}
}

/*
 * A stored catalog has other buffers than the folder's stream, so its probes show that it parses.
 */
static bool run_catalog(uint8_t *data, size_t size)
{
	struct ktrace_trace *trace;
	bool has_probes;

	run_files(CATALOG, CATALOG, data, size);
	trace = ktrace_trace_open_folder("folder", NULL);
	has_probes = trace && ktrace_inventory_next_probe(trace->inventory, NULL);
	ktrace_trace_close(trace);
	return has_probes;
}

const struct target catalog_target = { "catalog", seed_catalog, run_catalog };

static void seed_packets(void)
{
	seed_files(PACKETS, PACKETS);
}

static bool run_packets(uint8_t *data, size_t size)
{
	return run_files(PACKETS, PACKETS, data, size);
}

const struct target packets_target = { "packets", seed_packets, run_packets };

static void seed_folder(void)
{
	seed_files(CATALOG, V1_EPILOGUE);
}

static bool run_folder(uint8_t *data, size_t size)
{
	return run_files(CATALOG, V1_EPILOGUE, data, size);
}

const struct target folder_target = { "folder", seed_folder, run_folder };
