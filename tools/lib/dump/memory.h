/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_MEMORY_H
#define KT_MEMORY_H

#include <stdbool.h>
#include <stdint.h>
#include <libkdumpfile/kdumpfile.h>

/* The physical memory in a dump. */
struct kt_memory {
	kdump_ctx_t *kdump;
	int fd;
	uint64_t page_size;
	uint64_t nr_pages;	/* that the machine had, holes too */
	bool unreadable;	/* the file does not yield some page that it should have */
};

int kt_memory_open(struct kt_memory *memory, const char *path);
void kt_memory_close(struct kt_memory *memory);

/*
 * Bytes that the dump does not have are left as they were, so pass zeros: pages
 * of zeros are often left out. Checksums tell those from pages that are lost.
 */
void kt_memory_read(struct kt_memory *memory, uint64_t address, void *to, size_t size);

/* Call @visit with the address of each page that the dump has. */
int kt_memory_scan(struct kt_memory *memory, void (*visit)(uint64_t address, void *context),
		   void *context);

/* If @fd is in makedumpfile's flattened format, swap it for a file that is not. */
int kt_unflatten(int *fd, const char *path);

#endif
