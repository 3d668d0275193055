/* SPDX-License-Identifier: GPL-2.0-only */
/* What libkdumpfile does not tell, or does not check, of a kdump-compressed file. */
#ifndef KT_KDUMP_FILE_H
#define KT_KDUMP_FILE_H

#include <stdbool.h>
#include <stdint.h>

#define KT_MIN_PAGE_SIZE	4096
#define KT_MAX_PAGE_SIZE	65536

struct kt_kdump_file {
	int fd;
	uint8_t identity[424];		/* the same in all parts of one dump */
	uint64_t length;		/* in bytes, holes too */
	uint32_t page_size;
	bool split;
	uint64_t start, end;		/* the page frames that this file is about */
	uint64_t nr_pages;		/* of the machine */
	uint64_t bitmap, descriptors;	/* offsets */
	uint64_t notes, notes_size;
	uint64_t *ranks;		/* descriptors before each stretch of the bitmap */
};

/* A descriptor is all that a page need take. */
#define KT_KDUMP_DESCRIPTOR_SIZE	24

/* Returns 1, or 0 if @fd is of another format. It really holds at most @size bytes. */
int kt_kdump_file_open(struct kt_kdump_file *file, int fd, const char *name, uint64_t size);
void kt_kdump_file_clear(void *file);

/* Returns a new descriptor, of one more part of the same dump, with no page and no note. */
int kt_kdump_blank_part(const struct kt_kdump_file *file);

/* Is that page in this file, and said to be larger than a page, or beyond the file's end? */
bool kt_kdump_page_overflows(const struct kt_kdump_file *file, uint64_t page);

#endif
