// SPDX-License-Identifier: GPL-2.0-only
/* Read physical memory through libkdumpfile, or from a plain image of RAM. */
#include <gelf.h>
#include <unistd.h>

#include "../error.h"
#include "../trace/io.h"
#include "memory.h"
#include "pages.h"

#define SCAN_CHUNK	((size_t)256 << 10)

/* Memory that lies in the file as it is. */
struct extent {
	uint64_t address, offset, size;
};

struct scan {
	struct kt_memory *memory;
	kt_page_fn *visit;
	void *context;
	uint8_t *buffer;
	uint64_t done;		/* bytes */
};

static int first_fd(const struct kt_memory *memory)
{
	return g_array_index(memory->input.fds, int, 0);
}

static void add_extent(struct kt_memory *memory, uint64_t address, uint64_t offset, uint64_t size)
{
	uint64_t skip = -address % memory->page_size;
	struct extent extent = { address + skip, offset + skip, size - skip };

	if (size > skip)
		g_array_append_val(memory->extents, extent);
}

/* libkdumpfile reads zeros beyond the end of an ELF file, and reports nothing. */
static int list_segments(struct kt_memory *memory)
{
	uint64_t size = lseek(first_fd(memory), 0, SEEK_END);
	size_t count = 0;
	GElf_Ehdr header;
	GElf_Phdr load;
	bool sound;
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = elf_begin(first_fd(memory), ELF_C_READ, NULL);
	sound = gelf_getehdr(elf, &header) && !elf_getphdrnum(elf, &count);
	if (sound && header.e_type != ET_CORE) {
		elf_end(elf);
		return kt_fail(EBADMSG, "%s is not a crash dump, but another kind of ELF file",
			       memory->input.name);
	}
	for (size_t i = 0; sound && i < count; i++) {
		uint64_t there;

		/* It would allocate any size that the notes claim. */
		sound = gelf_getphdr(elf, (int)i, &load) &&
			(load.p_type != PT_NOTE || load.p_filesz <= memory->input.size);
		if (!sound)
			break;
		there = load.p_offset < size ? MIN(load.p_filesz, size - load.p_offset) : 0;
		memory->unreadable |= there < load.p_filesz;
		if (load.p_type == PT_LOAD)
			add_extent(memory, load.p_paddr, load.p_offset, there);
	}
	elf_end(elf);
	return sound && count ? 0 : kt_fail(EBADMSG, "%s is cut short or damaged in its headers",
					    memory->input.name);
}

/* Nothing marks such a file, so only a trace in it shows that it is one. */
static void open_ram(struct kt_memory *memory)
{
	uint64_t size = lseek(first_fd(memory), 0, SEEK_END);

	memory->nr_pages = size / KT_MIN_PAGE_SIZE;
	add_extent(memory, 0, 0, size);
}

static kdump_status open_context(kdump_ctx_t *kdump, const struct kt_input *input)
{
	/* A mapping of a dump that was cut short would end in SIGBUS. */
	return kdump_set_number_attr(kdump, KDUMP_ATTR_FILE_MMAP_POLICY, KDUMP_MMAP_NEVER) ?:
	       kdump_open_fdset(kdump, input->fds->len, (const int *)input->fds->data);
}

static int open_pages(struct kt_memory *memory)
{
	const char *machine = g_array_index(memory->input.parts, struct kt_kdump_file, 0).machine;
	kdump_ctx_t *kdump = kdump_new();

	if (!kdump)
		return kt_fail(ENOMEM, "there is no memory to read %s", memory->input.name);
	memory->pages = kt_pages_new(kdump, memory->kdump, memory->input.parts);
	memory->kdump = kdump;
	/* QEMU names only the machine, and libkdumpfile takes all of uname or none. */
	if (!strcmp(machine, "x86_64"))
		kdump_set_string_attr(kdump, KDUMP_ATTR_ARCH_NAME, machine);
	if (open_context(kdump, &memory->input))
		return kt_fail(EIO, "cannot read %s: %s", memory->input.name, kdump_get_err(kdump));
	return 0;
}

static int open_kdump(struct kt_memory *memory)
{
	const struct kt_input *input = &memory->input;
	kdump_num_t page_size, nr_pages;
	kdump_status status;

	memory->kdump = kdump_new();
	if (!memory->kdump)
		return kt_fail(ENOMEM, "there is no memory to read %s", input->name);
	status = open_context(memory->kdump, input);
	if (status || kdump_get_number_attr(memory->kdump, KDUMP_ATTR_PAGE_SIZE, &page_size) ||
	    kdump_get_number_attr(memory->kdump, "max_pfn", &nr_pages))
		return kt_fail(EBADMSG, "%s is not a crash dump that can be read: %s", input->name,
			       kdump_get_err(memory->kdump));
	if (page_size < KT_MIN_PAGE_SIZE || page_size > KT_MAX_PAGE_SIZE)
		return kt_fail(EBADMSG, "%s is damaged: its page size makes no sense", input->name);
	memory->page_size = page_size;
	memory->nr_pages = nr_pages;
	return input->parts->len ? open_pages(memory) : 0;
}

static int open_format(struct kt_memory *memory)
{
	char magic[SELFMAG] = { 0 };

	if (memory->input.parts->len)
		return open_kdump(memory);
	memory->extents = g_array_new(false, false, sizeof(struct extent));
	kt_read_at(first_fd(memory), magic, sizeof(magic), 0);
	if (!memcmp(magic, ELFMAG, SELFMAG))
		return list_segments(memory) ?: open_kdump(memory);
	open_ram(memory);
	return 0;
}

int kt_memory_open_parts(struct kt_memory *memory, const char *const *paths)
{
	int err;

	*memory = (struct kt_memory){ .page_size = KT_MIN_PAGE_SIZE };
	err = kt_input_open(&memory->input, paths) ?: open_format(memory);
	if (err)
		kt_memory_close(memory);
	return err;
}

int kt_memory_open(struct kt_memory *memory, const char *path)
{
	return kt_memory_open_parts(memory, (const char *[]){ path, NULL });
}

void kt_memory_close(struct kt_memory *memory)
{
	kt_virtual_free(memory->virtual);
	if (memory->kdump)
		kdump_free(memory->kdump);
	kt_pages_free(memory->pages);
	if (memory->extents)
		g_array_unref(memory->extents);
	kt_input_close(&memory->input);
}

uint64_t kt_memory_capacity(const struct kt_memory *memory)
{
	uint64_t least = memory->pages ? KT_KDUMP_DESCRIPTOR_SIZE : memory->page_size;

	return memory->input.size / least + 1;
}

void kt_memory_read(struct kt_memory *memory, uint64_t address, void *to, size_t size)
{
	if (!memory->kdump) {
		memory->unreadable |= kt_read_at(first_fd(memory), to, size, address) !=
				      (ssize_t)size;
		return;
	}
	for (size_t done = 0, part; done < size; done += part) {
		kdump_status status;
		size_t length;

		part = MIN(size - done, memory->page_size - (address + done) % memory->page_size);
		length = part;
		if (memory->pages)
			status = kt_pages_read(memory->pages, address + done, (char *)to + done, part);
		else
			status = kdump_read(memory->kdump, KDUMP_MACHPHYSADDR, address + done,
					    (char *)to + done, &length);
		if (status != KDUMP_OK && status != KDUMP_ERR_NODATA)
			memory->unreadable = true;
	}
}

/* Holes are skipped, and segments that overlap cannot make it read much more than the file. */
static void scan_extent(struct scan *scan, const struct extent *extent)
{
	struct kt_memory *memory = scan->memory;
	uint64_t page = memory->page_size, limit = 2 * memory->input.size + SCAN_CHUNK;

	for (uint64_t at = 0; at < extent->size && scan->done < limit; at += SCAN_CHUNK) {
		off_t data = lseek(first_fd(memory), (off_t)(extent->offset + at), SEEK_DATA);
		ssize_t got;

		if (data < 0 && errno == ENXIO)
			return;
		if (data > 0)
			at = MAX(at, (data - extent->offset) / page * page);
		if (at >= extent->size)
			return;
		got = kt_read_at(first_fd(memory), scan->buffer, MIN(SCAN_CHUNK, extent->size - at),
				 extent->offset + at);
		memory->unreadable |= got < 0;
		got = MAX(got, 0);
		memset(scan->buffer + got, 0, -got % page);
		for (ssize_t i = 0; i < got; i += (ssize_t)page)
			scan->visit(extent->address + at + i, scan->buffer + i, scan->context);
		scan->done += MAX((uint64_t)got, page);
		kt_progress("searching", extent->offset + at, memory->input.size);
	}
}

static int scan_bitmap(struct scan *scan)
{
	struct kt_memory *memory = scan->memory;
	/* The file has a bit for each page. */
	uint64_t end = MIN(memory->nr_pages, 8 * memory->input.size);
	kdump_attr_t pages;

	if (kdump_get_attr(memory->kdump, KDUMP_ATTR_FILE_PAGEMAP, &pages))
		return kt_fail(EBADMSG, "cannot list the dump's pages: %s",
			       kdump_get_err(memory->kdump));
	for (kdump_addr_t page = 0; page < end; page++) {
		/* libkdumpfile 0.5 looks no further than the end of one part. */
		if (kdump_bmp_find_set(pages.val.bitmap, &page))
			continue;
		memset(scan->buffer, 0, memory->page_size);
		kt_memory_read(memory, page * memory->page_size, scan->buffer, memory->page_size);
		scan->visit(page * memory->page_size, scan->buffer, scan->context);
		kt_progress("searching", page * memory->page_size, end * memory->page_size);
	}
	return 0;
}

int kt_memory_scan(struct kt_memory *memory, kt_page_fn *visit, void *context)
{
	struct scan scan = { memory, visit, context, g_malloc(SCAN_CHUNK), 0 };
	int err = memory->extents ? 0 : scan_bitmap(&scan);

	for (unsigned int i = 0; memory->extents && i < memory->extents->len; i++)
		scan_extent(&scan, &g_array_index(memory->extents, struct extent, i));
	kt_progress(NULL, 0, 0);
	g_free(scan.buffer);
	return err;
}
