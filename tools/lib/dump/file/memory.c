// SPDX-License-Identifier: GPL-2.0-only
/* Read physical memory from an ELF file, a kdump-compressed one, or a plain image of RAM. */
#include <stdlib.h>
#include <unistd.h>

#include "error.h"
#include "kernel/elf_core.h"
#include "memory.h"
#include "pages.h"
#include "unpack.h"

#define DL_EXCLUDE_USER_DATA	8
#define SCAN_CHUNK	((size_t)256 << 10)

/* Memory that lies in the file as it is. */
struct extent {
	uint64_t address, offset, size;
	const struct kt_file *file;
};

struct scan {
	struct kt_memory *memory;
	kt_page_fn *visit;
	void *context;
	uint8_t *buffer;
	uint64_t done;		/* bytes */
};

static int compare_extents(const void *a, const void *b)
{
	const struct extent *one = a, *other = b;

	return (one->address > other->address) - (one->address < other->address);
}

/* The kernel's own image is in an ELF dump twice. Keep each page once, from its start. */
static void add_extents(struct kt_memory *memory, GArray *segments)
{
	uint64_t end = 0;

	g_array_sort(segments, compare_extents);
	for (unsigned int i = 0; i < segments->len; i++) {
		struct extent extent = g_array_index(segments, struct extent, i);
		uint64_t start = MAX(end - end % KT_MIN_PAGE_SIZE, extent.address);
		uint64_t skip = start + -start % KT_MIN_PAGE_SIZE - extent.address;

		if (skip >= extent.size || extent.address + extent.size <= end)
			continue;
		/* The last extent ends within a page of which this one has more. */
		if (extent.address + skip < end)
			g_array_index(memory->extents, struct extent,
				      memory->extents->len - 1).size -= end % KT_MIN_PAGE_SIZE;
		end = extent.address + extent.size;
		extent = (struct extent){ extent.address + skip, extent.offset + skip,
					  extent.size - skip, extent.file };
		g_array_append_val(memory->extents, extent);
	}
}

static int open_elf(struct kt_memory *memory)
{
	g_autoptr(GArray) segments = g_array_new(false, false, sizeof(struct extent));
	const struct kt_file *file = kt_input_file(&memory->input, 0);
	struct kt_elf_core core;
	int err = kt_elf_core_read(&core, file, memory->input.name, &memory->notes);

	memory->unreadable = core.cut_short;
	for (unsigned int i = 0; i < core.loads->len; i++) {
		const Elf64_Phdr *load = &g_array_index(core.loads, Elf64_Phdr, i);
		const struct extent extent = { load->p_paddr, load->p_offset,
					       load->p_filesz, file };

		if (!kt_segment_is_ram(load))
			continue;
		g_array_append_val(segments, extent);
		memory->nr_pages = MAX(memory->nr_pages, extent.address / KT_MIN_PAGE_SIZE +
				       MAX(load->p_memsz, extent.size) / KT_MIN_PAGE_SIZE);
	}
	g_array_unref(core.loads);
	if (segments->len)
		memory->image = g_memdup2(segments->data, sizeof(*memory->image));
	add_extents(memory, segments);
	return err;
}

/* Each file follows the one before it, unless it was given an address. */
static void open_ram(struct kt_memory *memory)
{
	g_autoptr(GArray) images = g_array_new(false, false, sizeof(struct extent));
	uint64_t end = 0;

	memory->plain = true;
	for (unsigned int i = 0; i < memory->input.files->len; i++) {
		uint64_t address = g_array_index(memory->input.addresses, uint64_t, i);
		const struct kt_file *file = kt_input_file(&memory->input, i);
		const struct extent image = {
			address == KT_NO_ADDRESS ? end : address, 0, file->size, file,
		};

		end = image.address + image.size;
		memory->nr_pages = MAX(memory->nr_pages, end / KT_MIN_PAGE_SIZE);
		g_array_append_val(images, image);
	}
	add_extents(memory, images);
}

static int open_kdump(struct kt_memory *memory)
{
	const struct kt_kdump *file = (const void *)memory->input.parts->data;

	memory->pages_in_block = file->page_size / KT_MIN_PAGE_SIZE;
	memory->nr_pages = file->nr_pages * memory->pages_in_block;
	kt_notes_read(&memory->notes, &file->bytes, file->notes, file->notes_size);
	memory->lacks_user_pages = file->level & DL_EXCLUDE_USER_DATA;
	memory->pages = kt_pages_new(memory->input.parts);
	return 0;
}

static int open_format(struct kt_memory *memory)
{
	char magic[SELFMAG] = { 0 };

	if (memory->input.parts->len)
		return open_kdump(memory);
	memory->extents = g_array_new(false, false, sizeof(struct extent));
	kt_file_read(kt_input_file(&memory->input, 0), magic, sizeof(magic), 0);
	if (!memcmp(magic, ELFMAG, SELFMAG))
		return open_elf(memory);
	open_ram(memory);
	return 0;
}

int kt_memory_from_input(struct kt_memory *memory, const struct kt_input *input)
{
	int err;

	*memory = (struct kt_memory){ .input = *input, .pages_in_block = 1 };
	err = open_format(memory);
	if (err)
		kt_memory_close(memory);
	return err;
}

int kt_memory_open(struct kt_memory *memory, const char *const *paths)
{
	struct kt_input input = { 0 };
	int err = kt_input_open(&input, paths);

	if (!err)
		return kt_memory_from_input(memory, &input);
	kt_input_close(&input);
	return err;
}

void kt_memory_close(struct kt_memory *memory)
{
	kt_notes_clear(&memory->notes);
	kt_pages_free(memory->pages);
	g_free(memory->image);
	if (memory->extents)
		g_array_unref(memory->extents);
	kt_input_close(&memory->input);
}

uint64_t kt_memory_capacity(const struct kt_memory *memory)
{
	uint64_t least = memory->pages ? KT_KDUMP_DESCRIPTOR_SIZE : KT_MIN_PAGE_SIZE;

	return (memory->input.size / least + 1) * memory->pages_in_block;
}

static int compare_address(const void *address, const void *element)
{
	const struct extent *extent = element;
	uint64_t at = *(const uint64_t *)address;

	return at < extent->address ? -1 : at - extent->address >= extent->size;
}

/*
 * The newest arm64 kernels take their own data out of the linear map, so /proc/kcore has zeros
 * there. The image's segment cannot simply come first, as it lacks the pages that boot has freed.
 */
static void read_image(const struct extent *image, uint64_t address, void *to, size_t size)
{
	uint64_t at = address - image->address;

	if (at < image->size && size <= image->size - at && kt_is_zero(to, size) &&
	    kt_file_read(image->file, to, size, image->offset + at) != (ssize_t)size)
		memset(to, 0, size);
}

/* As kt_pages_read(). */
static enum kt_page_state read_extent(struct kt_memory *memory, uint64_t address, void *to,
				      size_t size)
{
	const struct extent *extent = NULL;
	size_t present;

	if (memory->extents->len)
		extent = bsearch(&address, memory->extents->data, memory->extents->len,
				 sizeof(*extent), compare_address);
	if (!extent)
		return memory->plain ? KT_PAGE_DAMAGED : KT_PAGE_LEFT_OUT;
	address -= extent->address;
	present = MIN(size, extent->size - address);
	if (kt_file_read(extent->file, to, present, extent->offset + address) != (ssize_t)present)
		return KT_PAGE_DAMAGED;
	if (memory->image)
		read_image(memory->image, extent->address + address, to, present);
	return present == size ? KT_PAGE_READ : KT_PAGE_LEFT_OUT;
}

bool kt_memory_read(struct kt_memory *memory, uint64_t address, void *to, size_t size)
{
	bool whole = true;

	for (size_t done = 0, part; done < size; done += part) {
		uint64_t from = address + done;
		enum kt_page_state state;

		part = MIN(size - done, KT_MIN_PAGE_SIZE - from % KT_MIN_PAGE_SIZE);
		state = memory->pages ?
				kt_pages_read(memory->pages, from, (char *)to + done, part) :
				read_extent(memory, from, (char *)to + done, part);
		memory->unreadable |= state == KT_PAGE_DAMAGED;
		whole &= state == KT_PAGE_READ;
	}
	return whole;
}

/* Holes are skipped, and segments that overlap cannot make it read much more than the file. */
static void scan_extent(struct scan *scan, const struct extent *extent)
{
	struct kt_memory *memory = scan->memory;
	uint64_t page = KT_MIN_PAGE_SIZE, limit = 2 * memory->input.size + SCAN_CHUNK;

	for (uint64_t at = 0; at < extent->size && scan->done < limit; at += SCAN_CHUNK) {
		off_t data = extent->file->pieces ? 0 :
			     lseek(extent->file->fd, (off_t)(extent->offset + at), SEEK_DATA);
		ssize_t got;

		if (data < 0 && errno == ENXIO)
			return;
		if (data > 0)
			at = MAX(at, (data - extent->offset) / page * page);
		if (at >= extent->size)
			return;
		got = kt_file_read(extent->file, scan->buffer, MIN(SCAN_CHUNK, extent->size - at),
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

static void scan_bitmap(struct scan *scan)
{
	struct kt_memory *memory = scan->memory;
	uint64_t size = memory->pages_in_block * KT_MIN_PAGE_SIZE;

	for (uint64_t block = 0; kt_pages_next(memory->pages, &block); block++) {
		memset(scan->buffer, 0, size);
		kt_memory_read(memory, block * size, scan->buffer, size);
		for (uint64_t at = 0; at < size; at += KT_MIN_PAGE_SIZE)
			scan->visit(block * size + at, scan->buffer + at, scan->context);
		kt_progress("searching", block * size, memory->nr_pages * KT_MIN_PAGE_SIZE);
	}
}

void kt_memory_scan(struct kt_memory *memory, kt_page_fn *visit, void *context)
{
	struct scan scan = { memory, visit, context, g_malloc(SCAN_CHUNK), 0 };

	if (memory->pages)
		scan_bitmap(&scan);
	for (unsigned int i = 0; memory->extents && i < memory->extents->len; i++)
		scan_extent(&scan, &g_array_index(memory->extents, struct extent, i));
	kt_progress(NULL, 0, 0);
	g_free(scan.buffer);
}
