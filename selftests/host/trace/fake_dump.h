/* SPDX-License-Identifier: GPL-2.0-only */
/* A made-up machine and its dumps, for their test and their fuzzer. */
#ifndef TRACE_TEST_FAKE_DUMP_H
#define TRACE_TEST_FAKE_DUMP_H

#include <elf.h>

#include "dump/file/unpack.h"
#include "arch/x86/unwind.h"
#include "fixture.h"

#define build build_symbols
#include "fake_kallsyms.h"
#undef build
#include "fake_printk.h"

#ifndef PAGE
#define PAGE		4096
#endif
#define NR_PAGES	64
#define RAM		0x100000
#define ALL_PAGES	(RAM / PAGE + NR_PAGES)
#define ELF_SIZE	((NR_PAGES + 1) * PAGE)
/* Where the notes are, in the first page of the ELF file and the second of the other. */
#define NOTES		256

struct machine {
	uint8_t *file;		/* a page of ELF headers, then memory */
	unsigned int free_pages;
	uint64_t catalog, ring, buffer, probe;
};

static void *at(struct machine *self, uint64_t address)
{
	return self->file + PAGE + (address - RAM);
}

/* Downwards, so that no image is contiguous. */
static uint64_t take_page(struct machine *self)
{
	return RAM + --self->free_pages * PAGE;
}

static uint64_t place_image(struct machine *self, void *data, const struct ktrace_image *image)
{
	uint64_t *list = data + image->page_list;

	for (unsigned int i = 0; i < image->nr_pages; i++)
		list[i] = take_page(self);
	for (unsigned int i = 0; i < image->nr_pages; i++)
		memcpy(at(self, list[i]), data + i * PAGE, PAGE);
	return list[0];
}

static uint64_t place_entry(struct machine *self, struct ktrace_entry *entry, const void *rows,
			    size_t row_size)
{
	uint64_t address = take_page(self);

	entry->nr_rows = 2;
	memcpy(at(self, address), entry, entry->size);
	memcpy(at(self, address + (entry->size + 63) / 64 * 64), rows, 2 * row_size);
	g_free(entry);
	return address;
}

static uint64_t place_catalog(struct machine *self, uint64_t loaded, uint64_t buffer,
			      uint64_t probe)
{
	g_autofree struct ktrace_catalog *catalog = g_malloc0(2 * PAGE);
	uint64_t *slots = (void *)catalog + PAGE;

	*catalog = test_catalog;
	ktrace_write_magic(catalog->magic, KTRACE_CATALOG_MAGIC_INVERTED);
	catalog->image.page_size = PAGE;
	catalog->image.nr_pages = 2;
	catalog->image.page_list = sizeof(*catalog);
	catalog->slots = PAGE;
	catalog->nr_slots = PAGE / sizeof(*slots);
	catalog->loaded = loaded;
	catalog->panic = (struct ktrace_marker){ .time = 99999, .cause = KTRACE_CAUSE_PANIC };
	slots[0] = buffer;
	slots[9] = probe;
	return place_image(self, catalog, &catalog->image);
}

static void write_headers(uint8_t *file)
{
	*(Elf64_Ehdr *)file = (Elf64_Ehdr) {
		.e_ident = { 0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT },
		.e_type = ET_CORE,
		.e_machine = EM_X86_64,
		.e_version = EV_CURRENT,
		.e_phoff = sizeof(Elf64_Ehdr),
		.e_ehsize = sizeof(Elf64_Ehdr),
		.e_phentsize = sizeof(Elf64_Phdr),
		.e_phnum = 1,
	};
	*(Elf64_Phdr *)(file + sizeof(Elf64_Ehdr)) = (Elf64_Phdr) {
		.p_type = PT_LOAD,
		.p_offset = PAGE,
		.p_paddr = RAM,
		.p_filesz = NR_PAGES * PAGE,
		.p_memsz = NR_PAGES * PAGE,
	};
}

static void start_machine(struct machine *self, int numbers)
{
	const union {
		struct ktrace_counters counters;
		char bytes[KTRACE_PROBE_ROW_SIZE];
	} rows[2] = { { { .missed = 3 } }, { { .missed = 4 } } };
	uint64_t rings[2] = { 0 };
	struct rig rig;

	self->file = g_malloc0(ELF_SIZE);
	self->free_pages = NR_PAGES;
	write_headers(self->file);
	rig_start(&rig, 1, PAGE, 8, KTRACE_MODE_OVERWRITE);
	for (int i = 0; i < numbers; i++)
		write_number(&rig, i, 1000 + i);
	self->ring = place_image(self, rig.image, &rig.image->image);
	rig_stop(&rig);
	rings[1] = self->ring;
	self->buffer = place_entry(self, &new_buffer()->entry, rings, sizeof(*rings));
	self->probe = place_entry(self, &new_numbered_probe()->entry, rows, sizeof(*rows));
	self->catalog = place_catalog(self, 100, self->buffer, self->probe);
}

static Elf64_Phdr *segment(struct machine *self, int index)
{
	return (Elf64_Phdr *)(self->file + sizeof(Elf64_Ehdr)) + index;
}

static void add_note(struct machine *self, const char *name, uint32_t type, const void *data,
		     size_t size)
{
	Elf64_Nhdr *note = (void *)self->file + NOTES + segment(self, 1)->p_filesz;
	size_t name_room = (strlen(name) + 4) & ~3;

	*note = (Elf64_Nhdr){ strlen(name) + 1, size, type };
	memcpy(note + 1, name, note->n_namesz);
	memcpy((char *)(note + 1) + name_room, data, size);
	segment(self, 1)->p_filesz += sizeof(*note) + name_room + ((size + 3) & ~3);
}

/* A log, symbols and one CPU. VMCOREINFO starts with @lines. */
static void add_linux(struct machine *self, const char *lines, const void *prstatus, size_t size)
{
	g_autofree char *info = g_strconcat(lines, space.vmcoreinfo, INFO BASE_INFO, NULL);

	build(9);
	build_symbols(BASE_RELATIVE);
	memcpy(at(self, RAM), fake_memory, FAKE_SIZE);
	((Elf64_Ehdr *)self->file)->e_phnum = 2;
	*segment(self, 1) = (Elf64_Phdr){ .p_type = PT_NOTE, .p_offset = NOTES };
	add_note(self, "CORE", NT_PRSTATUS, prstatus, size);
	add_note(self, "VMCOREINFO", 0, info, strlen(info));
}

/* The same for x86, with four levels of page tables. */
static inline void add_kernel(struct machine *self, const char *lines, size_t prstatus_size)
{
	const uint64_t root = RAM + FAKE_SIZE, prstatus[KT_X86_PRSTATUS_SIZE / 8] = { 1 };
	g_autofree char *info = g_strconcat(lines, "PAGESIZE=4096\nNUMBER(phys_base)=-15728640\n",
		"SYMBOL(init_top_pgt)=ffffffff81008000\n", NULL);
	uint64_t *table = at(self, root);

	for (int level = 1; level < 4; level++, table += 512)
		table[FAKE_BASE >> (48 - 9 * level) & 511] = root + level * PAGE + 1;
	for (int i = 0; i <= FAKE_SIZE / PAGE; i++)
		table[i] = RAM + i * PAGE + 1;
	add_linux(self, info, prstatus, prstatus_size);
}

/* Offsets in a kdump-compressed file. Its bitmaps follow two pages of headers. */
enum {
	KD_VERSION = 8, KD_MICROSECONDS = 416, KD_STATUS = 424, KD_BLOCK = 428, KD_SUB_BLOCKS = 432,
	KD_BITMAP_BLOCKS = 436, KD_NR_PAGES_32 = 440, KD_SPLIT = PAGE + 12, KD_NOTES = PAGE + 48,
	KD_NOTES_SIZE = PAGE + 56, KD_START = PAGE + 80, KD_END = PAGE + 88,
	KD_NR_PAGES = PAGE + 96,
};

static void set_field(GByteArray *file, size_t offset, uint64_t value, size_t size)
{
	memcpy(file->data + offset, &value, size);
}

/* The part for page frames @start to @end, of @total. Pages of zeros are left out. */
static inline GByteArray *kdump_of(struct machine *self, uint64_t start, uint64_t end,
				   uint64_t total)
{
	size_t bitmap = (total + 8 * PAGE - 1) / (8 * PAGE) * PAGE, next = 2 * PAGE + 2 * bitmap;
	GByteArray *file = g_byte_array_new_take(g_malloc0(next + PAGE), next + PAGE);

	memcpy(file->data, "KDUMP   ", 8);
	set_field(file, KD_VERSION, 6, 4);
	set_field(file, KD_BLOCK, PAGE, 4);
	set_field(file, KD_SUB_BLOCKS, 1, 4);
	set_field(file, KD_BITMAP_BLOCKS, 2 * bitmap / PAGE, 4);
	set_field(file, KD_NR_PAGES_32, total, 4);
	set_field(file, KD_SPLIT, end - start < total, 4);
	set_field(file, KD_NOTES, PAGE + NOTES, 8);
	set_field(file, KD_NOTES_SIZE, segment(self, 1)->p_filesz, 8);
	set_field(file, KD_START, start, 8);
	set_field(file, KD_END, end, 8);
	set_field(file, KD_NR_PAGES, total, 8);
	memcpy(file->data + PAGE + NOTES, self->file + NOTES, PAGE - NOTES);
	for (uint64_t page = MAX(start, RAM / PAGE); page < MIN(end, RAM / PAGE + NR_PAGES);
	     page++) {
		if (kt_is_zero(at(self, page * PAGE), PAGE))
			continue;
		file->data[2 * PAGE + bitmap + page / 8] |= 1 << page % 8;
		set_field(file, next, file->len, 8);
		set_field(file, next + 8, PAGE, 4);
		next += 24;
		g_byte_array_append(file, at(self, page * PAGE), PAGE);
	}
	return file;
}

/* As makedumpfile -F writes it, but with the last piece first. */
static inline GByteArray *flattened(const uint8_t *file, size_t size)
{
	const uint8_t header[4096] = { 'm', 'a', 'k', 'e', 'd', 'u', 'm', 'p', 'f', 'i', 'l', 'e',
				       [23] = 1, [31] = 1 };
	GByteArray *flat = g_byte_array_append(g_byte_array_new(), header, sizeof(header));
	const int64_t end[2] = { -1, -1 };

	for (uint64_t page = size / PAGE; page--;) {
		uint64_t piece[2] = { GUINT64_TO_BE(page * PAGE), GUINT64_TO_BE(PAGE) };

		g_byte_array_append(flat, (uint8_t *)piece, sizeof(piece));
		g_byte_array_append(flat, file + page * PAGE, PAGE);
	}
	return g_byte_array_append(flat, (uint8_t *)end, sizeof(end));
}

#endif
