/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_MEMORY_H
#define KT_MEMORY_H

#include <stdbool.h>
#include <stdint.h>

#include "input.h"
#include "kdump.h"
#include "kernel/notes.h"

/*
 * The physical memory in a dump. A page here has KT_MIN_PAGE_SIZE. No file tells the size
 * of the kernel's: QEMU writes any arm64 machine in blocks of 64K.
 */
struct kt_memory {
	struct kt_input input;
	struct kt_notes notes;
	bool plain;		/* an image of RAM, with no headers */
	GArray *extents;	/* where pages lie in the file as they are, by address, */
	struct kt_pages *pages;	/* or else this */
	struct extent *image;	/* the first segment of an ELF file, which is the kernel's */
	uint64_t pages_in_block;	/* of a kdump-compressed file */
	uint64_t nr_pages;	/* that the machine had, holes too */
	bool lacks_user_pages;	/* makedumpfile was told to leave those out */
	bool unreadable;	/* the file does not yield some page that it should have */
};

/* It takes @input over, even if it fails. */
int kt_memory_from_input(struct kt_memory *memory, const struct kt_input *input);
int kt_memory_open(struct kt_memory *memory, const char *const *paths);
void kt_memory_close(struct kt_memory *memory);

/* How many pages with data the file could hold. */
uint64_t kt_memory_capacity(const struct kt_memory *memory);

/*
 * Returns false if the dump lacks any of the bytes, and leaves those as they were. Pages of
 * zeros are often left out, so readers of data with checksums pass zeros and go on.
 */
bool kt_memory_read(struct kt_memory *memory, uint64_t address, void *to, size_t size);

typedef void kt_page_fn(uint64_t address, const void *page, void *context);

/* Visit each page that the dump has. One may come twice, and one of zeros not at all. */
void kt_memory_scan(struct kt_memory *memory, kt_page_fn *visit, void *context);

#endif
