// SPDX-License-Identifier: GPL-2.0-only
/* Read physical memory through libkdumpfile. */
#include <gelf.h>
#include <unistd.h>

#include "../error.h"
#include "../trace/io.h"
#include "memory.h"

#define MIN_PAGE_SIZE	4096
#define MAX_PAGE_SIZE	65536

/* libkdumpfile reads zeros beyond the end of an ELF file, and reports nothing. */
static bool is_cut_elf(int fd)
{
	uint64_t size = lseek(fd, 0, SEEK_END);
	size_t count = 0;
	bool cut = false;
	GElf_Phdr load;
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	if (elf_kind(elf) == ELF_K_ELF)
		cut = elf_getphdrnum(elf, &count);
	for (size_t i = 0; !cut && i < count; i++)
		cut = !gelf_getphdr(elf, (int)i, &load) ||
		      (load.p_filesz && load.p_offset + load.p_filesz > size);
	elf_end(elf);
	return cut;
}

static int open_kdump(struct kt_memory *memory, const char *path)
{
	kdump_num_t page_size, nr_pages;

	memory->kdump = kdump_new();
	if (!memory->kdump)
		return kt_fail(ENOMEM, "there is no memory to read %s", path);
	/* A mapping of a dump that was cut short would end in SIGBUS. */
	if (kdump_set_number_attr(memory->kdump, KDUMP_ATTR_FILE_MMAP_POLICY, KDUMP_MMAP_NEVER) ||
	    kdump_open_fd(memory->kdump, memory->fd) ||
	    kdump_get_number_attr(memory->kdump, KDUMP_ATTR_PAGE_SIZE, &page_size) ||
	    kdump_get_number_attr(memory->kdump, "max_pfn", &nr_pages))
		return kt_fail(EBADMSG, "%s is not a crash dump that can be read: %s", path,
			       kdump_get_err(memory->kdump));
	if (page_size < MIN_PAGE_SIZE || page_size > MAX_PAGE_SIZE)
		return kt_fail(EBADMSG, "%s is damaged: its page size makes no sense", path);
	memory->page_size = page_size;
	memory->nr_pages = nr_pages;
	memory->unreadable = is_cut_elf(memory->fd);
	return 0;
}

int kt_memory_open(struct kt_memory *memory, const char *path)
{
	uint64_t size;
	int err;

	*memory = (struct kt_memory){ .fd = kt_open_file(path, &size) };
	if (memory->fd < 0 && errno == ESPIPE)
		return kt_fail(ESPIPE, "%s is not a regular file", path);
	if (memory->fd < 0)
		return kt_fail_errno("cannot read %s", path);
	err = kt_unflatten(&memory->fd, path) ?: open_kdump(memory, path);
	if (err)
		kt_memory_close(memory);
	return err;
}

void kt_memory_close(struct kt_memory *memory)
{
	kt_virtual_free(memory->virtual);
	if (memory->kdump)
		kdump_free(memory->kdump);
	close(memory->fd);
}

void kt_memory_read(struct kt_memory *memory, uint64_t address, void *to, size_t size)
{
	for (size_t done = 0, part; done < size; done += part) {
		kdump_status status;
		size_t length;

		part = MIN(size - done, memory->page_size - (address + done) % memory->page_size);
		length = part;
		status = kdump_read(memory->kdump, KDUMP_MACHPHYSADDR, address + done,
				    (char *)to + done, &length);
		if (status != KDUMP_OK && status != KDUMP_ERR_NODATA)
			memory->unreadable = true;
	}
}

int kt_memory_scan(struct kt_memory *memory, void (*visit)(uint64_t address, void *context),
		   void *context)
{
	kdump_attr_t pages;

	if (kdump_get_attr(memory->kdump, KDUMP_ATTR_FILE_PAGEMAP, &pages))
		return kt_fail(EBADMSG, "cannot list the dump's pages: %s",
			       kdump_get_err(memory->kdump));
	for (kdump_addr_t page = 0;
	     !kdump_bmp_find_set(pages.val.bitmap, &page) && page < memory->nr_pages; page++)
		visit(page * memory->page_size, context);
	return 0;
}
