// SPDX-License-Identifier: GPL-2.0-only
/*
 *   header | sub-header, notes | bitmaps | a descriptor for each set bit | pages
 *
 * libkdumpfile 0.5 allocates whatever size the headers claim, and cannot be closed
 * once it has refused them. It copies as much as a descriptor claims into a buffer
 * of one page, reads zeros beyond the file's end, and crashes after a bad offset.
 */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "error.h"
#include "io.h"
#include "kdump_file.h"

#define SIGNATURE	"KDUMP   "
#define FIRST_VERSION	6
#define STRETCH_WORDS	64
#define STRETCH		((uint64_t)STRETCH_WORDS * 64)

/* As a 64-bit machine writes them. */
struct header {
	char signature[8];
	uint32_t version;
	char system[65], node[65], release[65], build[65], machine[65], domain[65];
	uint8_t time[14];
	uint32_t block_size_32, unused;	/* libkdumpfile tries a 32-bit layout first */
	uint32_t status, block_size, sub_header_blocks, bitmap_blocks, nr_pages_32;
};

struct sub_header {
	uint8_t unused[12];
	uint32_t split;
	uint8_t unused_too[32];
	uint64_t notes, notes_size;
	uint8_t erased[16];
	uint64_t start, end, nr_pages;
};

struct descriptor {
	uint64_t offset;
	uint32_t size, flags;
	uint64_t page_flags;
};

/* How many of the file's pages lie in the stretch of @page, up to and with it. */
static uint64_t count_to(const struct kt_kdump_file *file, uint64_t page, bool *present)
{
	uint64_t words[STRETCH_WORDS] = { 0 }, base = page - page % STRETCH, count = 0;

	kt_read_at(file->fd, words, sizeof(words), file->bitmap + base / 8);
	*present = words[page % STRETCH / 64] >> page % 64 & 1;
	for (uint64_t at = MAX(base, file->start); at <= page; at += 64 - at % 64) {
		uint64_t word = words[at % STRETCH / 64];

		if (page / 64 == at / 64)
			word &= UINT64_MAX >> (63 - page % 64);
		count += __builtin_popcountll(word >> at % 64);
	}
	return count;
}

static void rank_pages(struct kt_kdump_file *file)
{
	uint64_t count = file->end / STRETCH + 1;
	bool present;

	file->ranks = g_new0(uint64_t, count);
	for (uint64_t i = file->start / STRETCH + 1; i < count; i++)
		file->ranks[i] = file->ranks[i - 1] + count_to(file, i * STRETCH - 1, &present);
}

static bool is_page_size(uint32_t size, uint32_t most)
{
	return size >= KT_MIN_PAGE_SIZE && size <= most && __builtin_popcount(size) == 1;
}

int kt_kdump_file_open(struct kt_kdump_file *file, int fd, const char *name, uint64_t size)
{
	struct sub_header sub = { 0 };
	struct header header = { 0 };
	uint64_t block, bits;

	kt_read_at(fd, &header, sizeof(header), 0);
	if (memcmp(header.signature, SIGNATURE, sizeof(header.signature)) != 0)
		return 0;
	if (header.version < FIRST_VERSION)
		return kt_fail(EPROTONOSUPPORT, "%s has kdump version %u; this tool reads %u and later",
			       name, header.version, FIRST_VERSION);
	block = header.block_size;
	kt_read_at(fd, &sub, sizeof(sub), block);
	*file = (struct kt_kdump_file) {
		.fd = fd,
		.length = lseek(fd, 0, SEEK_END),
		.page_size = block,
		.split = sub.split,
		.start = sub.split ? sub.start : 0,
		.end = sub.split ? sub.end : sub.nr_pages,
		.nr_pages = sub.nr_pages,
		.bitmap = (header.sub_header_blocks + 1ULL) * block,
		.notes = sub.notes,
		.notes_size = sub.notes_size,
	};
	memcpy(file->identity, &header, sizeof(file->identity));
	file->descriptors = file->bitmap + header.bitmap_blocks * block;

	/* The first of two bitmaps is of the pages that the machine had. */
	bits = header.bitmap_blocks * block * 8;
	if (sub.nr_pages <= bits / 2) {
		bits = header.bitmap_blocks / 2 * block * 8;
		file->bitmap += bits / 8;
	}
	if (header.version > INT32_MAX || !is_page_size(block, KT_MAX_PAGE_SIZE) ||
	    is_page_size(header.block_size_32, 4 * KT_MAX_PAGE_SIZE) ||
	    is_page_size(GUINT32_SWAP_LE_BE(header.block_size_32), 4 * KT_MAX_PAGE_SIZE) ||
	    file->descriptors > MIN(size, INT32_MAX) ||
	    header.nr_pages_32 > header.bitmap_blocks * block * 8 ||
	    !sub.nr_pages || sub.nr_pages > bits || file->start > file->end || file->end > bits)
		return kt_fail(EBADMSG, "%s is cut short or damaged in its headers", name);
	rank_pages(file);
	return 1;
}

void kt_kdump_file_clear(void *file)
{
	g_free(((struct kt_kdump_file *)file)->ranks);
}

int kt_kdump_blank_part(const struct kt_kdump_file *file)
{
	const struct sub_header sub = { .split = 1, .nr_pages = file->nr_pages };
	int fd = memfd_create("ktrace-blank", MFD_CLOEXEC), err;
	struct header header = { 0 };

	if (fd >= 0 && kt_read_at(file->fd, &header, sizeof(header), 0) >= 0 &&
	    !kt_write_at(fd, &header, sizeof(header), 0) &&
	    !kt_write_at(fd, &sub, sizeof(sub), file->page_size))
		return fd;
	err = kt_fail_errno("cannot copy the dump's header");
	if (fd >= 0)
		close(fd);
	return err;
}

bool kt_kdump_page_overflows(const struct kt_kdump_file *file, uint64_t page)
{
	struct descriptor descriptor = { 0 };
	uint64_t index;
	bool present;

	if (page < file->start || page >= file->end)
		return false;
	index = file->ranks[page / STRETCH] + count_to(file, page, &present) - 1;
	if (present)
		kt_read_at(file->fd, &descriptor, sizeof(descriptor),
			   file->descriptors + index * sizeof(descriptor));
	return descriptor.size > file->page_size || descriptor.offset > file->length ||
	       descriptor.size > file->length - descriptor.offset;
}
