// SPDX-License-Identifier: GPL-2.0-only
/* Made-up dumps, for what a real one seldom has: copies, old catalogs and lost pages. */
#include <lzo/lzo1x.h>
#include <snappy-c.h>
#include <zlib.h>
#include <zstd.h>

#include "../harness.h"
#include "dump/file/memory.h"
#include "fake_dump.h"

#define NR_NUMBERS	600
#define DESCRIPTORS	(4 * PAGE)

FIXTURE(dump) {
	char *scratch;
	struct machine machine;
};

#define M	(&self->machine)

FIXTURE_SETUP(dump)
{
	self->scratch = enter_scratch();
	start_machine(M, NR_NUMBERS);
}

FIXTURE_TEARDOWN(dump)
{
	g_free(M->file);
	leave_scratch(self->scratch);
}

static void write_dump(const char *path, const void *data, size_t size)
{
	g_assert_true(g_file_set_contents_full(path, data, size, G_FILE_SET_CONTENTS_NONE, 0600,
					       NULL));
}

static struct ktrace_trace *open_dump(struct machine *machine)
{
	write_dump("vmcore", machine->file, ELF_SIZE);
	return ktrace_trace_open_dump("vmcore", NULL);
}

/* Frees @file. */
static struct ktrace_trace *open_kdump(GByteArray *file)
{
	write_dump("vmcore", file->data, file->len);
	g_byte_array_unref(file);
	return ktrace_trace_open_dump("vmcore", NULL);
}

/* What a trace has, as "EVENTS LINES BACKTRACES"; or the error. Closes it. */
static const char *census(struct ktrace_trace *trace)
{
	unsigned int events = 0, lines = 0, backtraces = 0;
	struct ktrace_item item;
	static char text[64];

	if (!trace)
		return ktrace_error();
	while (ktrace_trace_next(trace, &item) > 0) {
		events += item.type == KTRACE_ITEM_EVENT;
		lines += item.type == KTRACE_ITEM_LOG;
		backtraces += item.type == KTRACE_ITEM_BACKTRACE;
	}
	ktrace_trace_close(trace);
	g_snprintf(text, sizeof(text), "%u %u %u", events, lines, backtraces);
	return text;
}

/* The harness would evaluate it again, on a trace that is closed. */
#define EXPECT_CENSUS(wanted, trace) do {	\
	const char *got = census(trace);	\
						\
	EXPECT_STREQ(wanted, got);		\
} while (0)

#define WHOLE		"600 10 1"
#define EVENTS_ONLY	"600 0 0"

TEST_F(dump, copies_and_older_catalogs_are_passed_over)
{
	struct ktrace_catalog *copy;
	struct outcome got;

	place_catalog(M, 99, 0, 0);
	copy = memcpy(at(M, take_page(M)), at(M, place_catalog(M, 98, 0, 0)), PAGE);
	copy->loaded = 101;
	read_numbers(open_dump(M), &got);
	EXPECT_EQ(NR_NUMBERS, got.numbers->len);
	EXPECT_EQ(0, got.lost.damaged);
	EXPECT_EQ(1, got.panics);
	EXPECT_TRUE(strstr(notes, "7 missed"));
}

TEST_F(dump, a_lost_page_costs_its_packet)
{
	struct outcome got;

	memset(at(M, M->ring - 2 * PAGE), 0, PAGE);
	read_numbers(open_dump(M), &got);
	EXPECT_EQ(1, got.lost.damaged);
	EXPECT_EQ(0, got.lost.overwritten);
	ASSERT_GT(got.numbers->len, NR_NUMBERS - PAGE / 20);
	EXPECT_EQ(NR_NUMBERS - 1, number_at(got, got.numbers->len - 1));
}

TEST_F(dump, a_lost_ring_is_named)
{
	struct outcome got;

	memset(at(M, M->ring), 0, PAGE);
	read_numbers(open_dump(M), &got);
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
		{ M->catalog, PAGE, 0, "first page is lost" },
		{ M->catalog + offsetof(struct ktrace_catalog, image.session), 1, 1, "" },
		{ M->catalog + offsetof(struct ktrace_catalog, nr_slots), 4, 1, "" },
		{ M->catalog - PAGE, PAGE, 1, "" },
		{ M->catalog - PAGE, 8, 1, "" },
		{ M->catalog - PAGE + 9 * 8, 8, 1, "" },
		{ M->buffer, PAGE, 1, "called lost_" },
		{ M->buffer + (sizeof(struct ktrace_buffer_entry) + 63) / 64 * 64, 16, 1, "" },
	};
	uint8_t saved[PAGE];
	struct outcome got;

	for (size_t i = 0; i < 2 * G_N_ELEMENTS(losses); i++) {
		void *place = at(M, losses[i / 2].address);

		memcpy(saved, place, losses[i / 2].size);
		memset(place, i % 2 ? 0xa5 : 0, losses[i / 2].size);
		read_numbers(open_dump(M), &got);
		EXPECT_EQ(NR_NUMBERS, got.numbers->len) TH_LOG("loss %zu", i);
		EXPECT_EQ(losses[i / 2].panics, got.panics);
		EXPECT_TRUE(strstr(notes, losses[i / 2].note));
		memcpy(place, saved, losses[i / 2].size);
	}
}

TEST_F(dump, claimed_sizes_cost_nothing)
{
	Elf64_Phdr *load = segment(M, 0);
	struct ktrace_ring *ring = at(M, M->ring);
	struct outcome got;

	load->p_filesz = 1ULL << 50;
	load->p_memsz = 1ULL << 50;
	ring->image.nr_pages = UINT32_MAX;
	ring->abi.mmap_length = (uint64_t)UINT32_MAX * PAGE;
	read_numbers(open_dump(M), &got);
	EXPECT_EQ(1, got.lost.damaged);
	EXPECT_TRUE(strstr(notes, "claims more than the dump could hold"));
}

TEST_F(dump, flattened_pieces_come_in_any_order)
{
	g_autoptr(GByteArray) flat = flattened(M->file, ELF_SIZE);
	struct outcome got;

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
	struct ktrace_catalog *catalog = at(M, M->catalog);

	catalog->image.version = 9;
	EXPECT_EQ(NULL, open_dump(M));
	EXPECT_TRUE(strstr(ktrace_error(), "version 9"));
	catalog->magic[0] = 0;
	*(char *)at(M, M->ring) = 0;
	EXPECT_EQ(NULL, open_dump(M));
	EXPECT_TRUE(strstr(ktrace_error(), "module was not loaded"));
	ASSERT_EQ(0, truncate("vmcore", 8 * PAGE));
	EXPECT_EQ(NULL, ktrace_trace_open_dump("vmcore", NULL));
	EXPECT_TRUE(strstr(ktrace_error(), "is cut short"));
	memset(M->file, 'x', PAGE);
	EXPECT_EQ(NULL, open_dump(M));
	EXPECT_TRUE(strstr(ktrace_error(), "is not a crash dump"));
	ASSERT_EQ(0, shell("mkfifo pipe"));
	EXPECT_EQ(NULL, ktrace_trace_open_dump("pipe", NULL));
	EXPECT_TRUE(strstr(ktrace_error(), "it is empty"));
	EXPECT_EQ(NULL, ktrace_trace_open_dump("/dev/zero", NULL));
	EXPECT_TRUE(strstr(ktrace_error(), "not a regular file"));
}

TEST_F(dump, a_bad_line_of_vmcoreinfo_costs_only_itself)
{
	static const char *const lines[] = {
		"", "OSRELEASE=6\n.12\n", "PAGESIZE=0\n", "PAGESIZE=4097\n", "PAGESIZE=8192\n",
		"A=1\nA.b=2\n", "SIZE(a)=1\nSIZE(a.b)=2\n", "OSRELEASE=x\n", "\n\n=\n",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
		add_kernel(M, lines[i], KT_X86_PRSTATUS_SIZE);
		EXPECT_CENSUS(WHOLE, open_dump(M));
		EXPECT_CENSUS(WHOLE, open_kdump(kdump_of(M, 0, ALL_PAGES, ALL_PAGES)));
	}
	add_kernel(M, "A=#\n", KT_X86_PRSTATUS_SIZE);
	*(char *)memchr(M->file + NOTES, '#', PAGE - NOTES) = 0;
	EXPECT_CENSUS(WHOLE, open_dump(M));
}

TEST_F(dump, bad_notes_cost_no_event)
{
	GByteArray *file;

	add_kernel(M, "", KT_X86_PRSTATUS_SIZE - 8);
	EXPECT_CENSUS("600 10 0", open_dump(M));
	EXPECT_CENSUS("600 10 0", open_kdump(kdump_of(M, 0, ALL_PAGES, ALL_PAGES)));

	add_kernel(M, "", KT_X86_PRSTATUS_SIZE);
	file = kdump_of(M, 0, ALL_PAGES, ALL_PAGES);
	set_field(file, KD_NOTES_SIZE, 1ULL << 60, 8);
	EXPECT_CENSUS(WHOLE, open_kdump(file));
	file = kdump_of(M, 0, ALL_PAGES, ALL_PAGES);
	set_field(file, KD_NOTES, 1ULL << 63, 8);
	EXPECT_CENSUS(EVENTS_ONLY, open_kdump(file));
	EXPECT_TRUE(strstr(notes, "has no VMCOREINFO"));
	segment(M, 1)->p_filesz = 1ULL << 60;
	EXPECT_CENSUS(WHOLE, open_dump(M));
	segment(M, 1)->p_offset = 1ULL << 63;
	EXPECT_CENSUS(EVENTS_ONLY, open_dump(M));
}

TEST_F(dump, elf_fields_that_are_not_needed_may_be_wrong)
{
	Elf64_Ehdr *header = (Elf64_Ehdr *)M->file;

	add_kernel(M, "", KT_X86_PRSTATUS_SIZE);
	header->e_phentsize = 0;
	EXPECT_CENSUS(WHOLE, open_dump(M));
	header->e_shnum = 1;
	header->e_machine = EM_S390;
	segment(M, 0)->p_memsz = 1;
	segment(M, 0)->p_vaddr = FAKE_BASE + PAGE;
	EXPECT_CENSUS(WHOLE, open_dump(M));
}

TEST_F(dump, segments_may_overlap_and_come_in_any_order)
{
	Elf64_Phdr all = *segment(M, 0);

	add_kernel(M, "", KT_X86_PRSTATUS_SIZE);
	((Elf64_Ehdr *)M->file)->e_phnum = 3;
	for (int cut = 1; cut < NR_PAGES; cut += 9) {
		*segment(M, 0) = all;
		segment(M, 0)->p_paddr += cut * PAGE;
		segment(M, 0)->p_offset += cut * PAGE;
		segment(M, 0)->p_filesz -= cut * PAGE;
		*segment(M, 2) = all;
		segment(M, 2)->p_filesz = cut * PAGE + 5000;
		EXPECT_CENSUS(WHOLE, open_dump(M));
	}
}

TEST_F(dump, kdump_fields_that_are_not_needed_may_be_wrong)
{
	GByteArray *file = kdump_of(M, 0, ALL_PAGES, ALL_PAGES);

	set_field(file, KD_NR_PAGES_32, 1 << 30, 4);
	set_field(file, KD_MICROSECONDS, 256, 4);
	set_field(file, KD_STATUS, 1, 4);
	EXPECT_CENSUS(EVENTS_ONLY, open_kdump(file));
	file = kdump_of(M, 0, ALL_PAGES, ALL_PAGES);
	set_field(file, KD_NR_PAGES, 1 << 30, 8);
	EXPECT_CENSUS("vmcore is cut short or damaged in its headers", open_kdump(file));
}

/* Returns the size, and sets the descriptor's @flags. */
static size_t compress_page(int method, const uint8_t *page, uint8_t *to, uint32_t *flags)
{
	static const uint32_t method_flags[] = { 1, 2, 4, 0x20 };
	static uint8_t work[LZO1X_1_MEM_COMPRESS];
	size_t size = 2 * PAGE;

	*flags = method_flags[method];
	if (method == 0)
		compress(to, &size, page, PAGE);
	else if (method == 1)
		lzo1x_1_compress(page, PAGE, to, &size, work);
	else if (method == 2)
		snappy_compress((const char *)page, PAGE, (char *)to, &size);
	else
		size = ZSTD_compress(to, size, page, PAGE, 1);
	return size;
}

TEST_F(dump, each_compression_is_read_and_checked)
{
	add_kernel(M, "", KT_X86_PRSTATUS_SIZE);
	for (int round = 0; round < 8; round++) {
		GByteArray *file = kdump_of(M, 0, ALL_PAGES, ALL_PAGES);
		bool cut = round >= 4;
		uint8_t packed[2 * PAGE];
		uint64_t offset;
		uint32_t flags;

		for (size_t at = DESCRIPTORS; (offset = *(uint64_t *)(file->data + at)); at += 24) {
			size_t size = compress_page(round % 4, file->data + offset, packed, &flags);

			if (size >= PAGE)
				continue;
			memcpy(file->data + offset, packed, size);
			set_field(file, at + 8, size - cut, 4);
			set_field(file, at + 12, flags, 4);
		}
		EXPECT_CENSUS(cut ? "vmcore is cut short or damaged, and what is left has no trace" :
				    WHOLE, open_kdump(file));
	}
}

TEST_F(dump, another_architecture_costs_no_event)
{
	add_kernel(M, "", KT_X86_PRSTATUS_SIZE);
	*(char *)memmem(M->file + NOTES, PAGE - NOTES, "init_top_pgt", 12) = 'x';
	EXPECT_CENSUS(EVENTS_ONLY, open_dump(M));
	EXPECT_TRUE(strstr(notes, "not of x86_64"));
}

TEST_F(dump, a_page_outside_the_file_is_unreadable)
{
	const uint64_t offsets[] = { 1ULL << 63, -1ULL, 1ULL << 30 };
	struct kt_memory memory;

	add_kernel(M, "", KT_X86_PRSTATUS_SIZE);
	for (size_t i = 0; i < G_N_ELEMENTS(offsets); i++) {
		g_autoptr(GByteArray) file = kdump_of(M, 0, ALL_PAGES, ALL_PAGES);
		uint64_t word = 7;

		set_field(file, DESCRIPTORS, offsets[i], 8);
		write_dump("vmcore", file->data, file->len);
		ASSERT_EQ(0, kt_memory_open(&memory, (const char *[]){ "vmcore", NULL }));
		kt_memory_read(&memory, RAM - PAGE, &word, sizeof(word));
		EXPECT_FALSE(memory.unreadable);
		kt_memory_read(&memory, RAM, &word, sizeof(word));
		EXPECT_TRUE(memory.unreadable);
		EXPECT_EQ(7, word);
		kt_memory_close(&memory);
	}
}

TEST_F(dump, split_parts_come_in_any_order)
{
	const uint64_t cuts[] = { 0, RAM / PAGE + 6, RAM / PAGE + 59, ALL_PAGES };
	const char *const paths[] = { "b", "c", "a", NULL };

	add_kernel(M, "", KT_X86_PRSTATUS_SIZE);
	for (int i = 0; i < 3; i++) {
		g_autoptr(GByteArray) file = kdump_of(M, cuts[i], cuts[i + 1], ALL_PAGES);

		write_dump((char []){ 'a' + i, 0 }, file->data, file->len);
	}
	EXPECT_CENSUS(WHOLE, ktrace_trace_open_parts(paths, NULL));
}

TEST_F(dump, a_machine_of_256_gib)
{
	EXPECT_CENSUS(EVENTS_ONLY, open_kdump(kdump_of(M, 0, 1 << 26, 1 << 26)));
}

TEST_HARNESS_MAIN
