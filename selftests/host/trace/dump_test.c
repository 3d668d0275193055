// SPDX-License-Identifier: GPL-2.0-only
/* Made-up dumps, for what a real one seldom has: copies, old catalogs and lost pages. */
#include <elf.h>
#include <kselftest_harness.h>

#include "fixture.h"

#define PAGE		4096
#define NR_PAGES	64
#define BASE		0x100000
#define NR_NUMBERS	600

FIXTURE(dump) {
	char *scratch;
	uint8_t *file;		/* a page of ELF headers, then memory */
	unsigned int free_pages;
	uint64_t catalog, ring, buffer, probe;
};

#define MACHINE	FIXTURE_DATA(dump)

static void *at(MACHINE *self, uint64_t address)
{
	return self->file + PAGE + (address - BASE);
}

/* Downwards, so that no image is contiguous. */
static uint64_t take_page(MACHINE *self)
{
	return BASE + --self->free_pages * PAGE;
}

static uint64_t place_image(MACHINE *self, void *data, const struct ktrace_image *image)
{
	uint64_t *list = data + image->page_list;

	for (unsigned int i = 0; i < image->nr_pages; i++)
		list[i] = take_page(self);
	for (unsigned int i = 0; i < image->nr_pages; i++)
		memcpy(at(self, list[i]), data + i * PAGE, PAGE);
	return list[0];
}

static uint64_t place_entry(MACHINE *self, struct ktrace_entry *entry, const void *rows,
			    size_t row_size)
{
	uint64_t address = take_page(self);

	entry->nr_rows = 2;
	memcpy(at(self, address), entry, entry->size);
	memcpy(at(self, address + (entry->size + 63) / 64 * 64), rows, 2 * row_size);
	g_free(entry);
	return address;
}

static uint64_t place_catalog(MACHINE *self, uint64_t loaded, uint64_t buffer, uint64_t probe)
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
		.p_paddr = BASE,
		.p_filesz = NR_PAGES * PAGE,
		.p_memsz = NR_PAGES * PAGE,
	};
}

FIXTURE_SETUP(dump)
{
	const struct ktrace_counters counters[2] = { { .missed = 3 }, { .missed = 4 } };
	uint64_t rings[2] = { 0 };
	struct rig rig;

	self->scratch = enter_scratch();
	self->file = g_malloc0((NR_PAGES + 1) * PAGE);
	self->free_pages = NR_PAGES;
	write_headers(self->file);
	rig_start(&rig, 1, PAGE, 8, KTRACE_MODE_OVERWRITE);
	for (int i = 0; i < NR_NUMBERS; i++)
		write_number(&rig, i, 1000 + i);
	self->ring = place_image(self, rig.image, &rig.image->image);
	rig_stop(&rig);
	rings[1] = self->ring;
	self->buffer = place_entry(self, &new_buffer()->entry, rings, sizeof(*rings));
	self->probe = place_entry(self, &new_numbered_probe()->entry, counters, sizeof(*counters));
	self->catalog = place_catalog(self, 100, self->buffer, self->probe);
}

FIXTURE_TEARDOWN(dump)
{
	g_free(self->file);
	leave_scratch(self->scratch);
}

static struct ktrace_trace *open_dump(MACHINE *self)
{
	g_assert_true(g_file_set_contents("vmcore", (char *)self->file, (NR_PAGES + 1) * PAGE, NULL));
	return ktrace_trace_open_dump("vmcore", NULL);
}

TEST_F(dump, copies_and_older_catalogs_are_passed_over)
{
	struct ktrace_catalog *copy;
	struct outcome got;

	place_catalog(self, 99, 0, 0);
	copy = memcpy(at(self, take_page(self)), at(self, place_catalog(self, 98, 0, 0)), PAGE);
	copy->loaded = 101;
	read_numbers(open_dump(self), &got);
	EXPECT_EQ(NR_NUMBERS, got.numbers->len);
	EXPECT_EQ(0, got.lost.damaged);
	EXPECT_EQ(1, got.panics);
	EXPECT_TRUE(strstr(notes, "7 missed"));
}

TEST_F(dump, a_lost_page_costs_its_packet)
{
	struct outcome got;

	memset(at(self, self->ring - 2 * PAGE), 0, PAGE);
	read_numbers(open_dump(self), &got);
	EXPECT_EQ(1, got.lost.damaged);
	EXPECT_EQ(0, got.lost.overwritten);
	ASSERT_GT(got.numbers->len, NR_NUMBERS - PAGE / 20);
	EXPECT_EQ(NR_NUMBERS - 1, number_at(got, got.numbers->len - 1));
}

TEST_F(dump, a_lost_ring_is_named)
{
	struct outcome got;

	memset(at(self, self->ring), 0, PAGE);
	read_numbers(open_dump(self), &got);
	EXPECT_EQ(1, got.lost.damaged);
	EXPECT_EQ(1, got.panics);
	EXPECT_TRUE(strstr(notes, "buffer default on CPU 1 is lost"));
}

TEST_F(dump, a_search_stands_in_for_each_lost_link)
{
	const struct {
		uint64_t address, size;
		unsigned int panics;
		const char *note;
	} losses[] = {
		{ self->catalog, PAGE, 0, "first page is lost" },
		{ self->catalog + offsetof(struct ktrace_catalog, image.session), 1, 1, "" },
		{ self->catalog + offsetof(struct ktrace_catalog, nr_slots), 4, 1, "" },
		{ self->catalog - PAGE, PAGE, 1, "" },
		{ self->catalog - PAGE, 8, 1, "" },
		{ self->catalog - PAGE + 9 * 8, 8, 1, "" },
		{ self->buffer, PAGE, 1, "called lost_" },
		{ self->buffer + (sizeof(struct ktrace_buffer_entry) + 63) / 64 * 64, 16, 1, "" },
	};
	uint8_t saved[PAGE];
	struct outcome got;

	for (size_t i = 0; i < 2 * G_N_ELEMENTS(losses); i++) {
		void *place = at(self, losses[i / 2].address);

		memcpy(saved, place, losses[i / 2].size);
		memset(place, i % 2 ? 0xa5 : 0, losses[i / 2].size);
		read_numbers(open_dump(self), &got);
		EXPECT_EQ(NR_NUMBERS, got.numbers->len) TH_LOG("loss %zu", i);
		EXPECT_EQ(losses[i / 2].panics, got.panics);
		EXPECT_TRUE(strstr(notes, losses[i / 2].note));
		memcpy(place, saved, losses[i / 2].size);
	}
}

TEST_F(dump, claimed_sizes_cost_nothing)
{
	Elf64_Phdr *load = (Elf64_Phdr *)(self->file + sizeof(Elf64_Ehdr));
	struct ktrace_ring *ring = at(self, self->ring);
	struct outcome got;

	load->p_filesz = 1ULL << 50;
	load->p_memsz = 1ULL << 50;
	ring->image.nr_pages = UINT32_MAX;
	ring->abi.mmap_length = (uint64_t)UINT32_MAX * PAGE;
	read_numbers(open_dump(self), &got);
	EXPECT_EQ(1, got.lost.damaged);
	EXPECT_TRUE(strstr(notes, "claims more than the dump could hold"));
}

TEST_F(dump, flattened_pieces_come_in_any_order)
{
	g_autoptr(GByteArray) flat = g_byte_array_new();
	const uint8_t header[PAGE] = { 'm', 'a', 'k', 'e', 'd', 'u', 'm', 'p', 'f', 'i', 'l', 'e',
				       [23] = 1, [31] = 1 };
	const int64_t end[2] = { -1, -1 };
	struct outcome got;

	g_byte_array_append(flat, header, sizeof(header));
	for (uint64_t page = NR_PAGES + 1; page--;) {
		uint64_t piece[2] = { GUINT64_TO_BE(page * PAGE), GUINT64_TO_BE(PAGE) };

		g_byte_array_append(flat, (uint8_t *)piece, sizeof(piece));
		g_byte_array_append(flat, self->file + page * PAGE, PAGE);
	}
	g_byte_array_append(flat, (uint8_t *)end, sizeof(end));
	ASSERT_TRUE(g_file_set_contents("flat", (char *)flat->data, flat->len, NULL));
	read_numbers(ktrace_trace_open_dump("flat", NULL), &got);
	EXPECT_EQ(NR_NUMBERS, got.numbers->len);
	EXPECT_FALSE(strstr(notes, "cut short"));

	ASSERT_EQ(0, truncate("flat", flat->len - 1));
	read_numbers(ktrace_trace_open_dump("flat", NULL), &got);
	EXPECT_EQ(NR_NUMBERS, got.numbers->len);
	EXPECT_TRUE(strstr(notes, "cut short"));
}

TEST_F(dump, each_refusal_has_its_own_words)
{
	struct ktrace_catalog *catalog = at(self, self->catalog);

	catalog->image.version = 9;
	EXPECT_EQ(NULL, open_dump(self));
	EXPECT_TRUE(strstr(ktrace_error(), "version 9"));
	catalog->magic[0] = 0;
	*(char *)at(self, self->ring) = 0;
	EXPECT_EQ(NULL, open_dump(self));
	EXPECT_TRUE(strstr(ktrace_error(), "module was not loaded"));
	ASSERT_EQ(0, truncate("vmcore", 8 * PAGE));
	EXPECT_EQ(NULL, ktrace_trace_open_dump("vmcore", NULL));
	EXPECT_TRUE(strstr(ktrace_error(), "is cut short"));
	memset(self->file, 'x', PAGE);
	EXPECT_EQ(NULL, open_dump(self));
	EXPECT_TRUE(strstr(ktrace_error(), "is not a crash dump"));
	ASSERT_EQ(0, shell("mkfifo pipe"));
	EXPECT_EQ(NULL, ktrace_trace_open_dump("pipe", NULL));
	EXPECT_TRUE(strstr(ktrace_error(), "it is empty"));
	EXPECT_EQ(NULL, ktrace_trace_open_dump("/dev/zero", NULL));
	EXPECT_TRUE(strstr(ktrace_error(), "not a regular file"));
}

TEST_HARNESS_MAIN
