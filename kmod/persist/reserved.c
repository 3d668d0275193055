// SPDX-License-Identifier: GPL-2.0-only
/* Find the memory that persist= names, and make sure that nobody else uses it. */
#include <linux/ctype.h>
#include <linux/fs.h>
#include <linux/io.h>
#include <linux/ioport.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "compat/compat.h"
#include "reserved.h"

#define MIN_SIZE	SZ_1M
#define MAX_SIZE	SZ_4G
#define MAX_LINE	SZ_64K

static char *persist = "";
module_param(persist, charp, 0400);
MODULE_PARM_DESC(persist,
		 "Memory that outlasts a reset: reserve_mem='s NAME, or memmap='s SIZE@ADDRESS");

#define reject(error, why)	({ pr_err("ktrace: persist=%s: %s\n", persist, why); error; })

static int parse(struct reserved *memory)
{
	char *end;

	memory->named = reserve_mem_find_by_name(persist, &memory->address, &memory->size);
	if (memory->named)
		return 0;
	if (!isdigit(*persist))
		return reject(-ENOENT, __is_defined(HAVE_RESERVE_MEM) ?
			      "the kernel's command line has no reserve_mem= of that name" :
			      "this kernel has no reserve_mem=; use memmap= and SIZE@ADDRESS");
	memory->size = memparse(persist, &end);
	if ((*end == '@' || *end == '$') && isdigit(end[1]))
		memory->address = memparse(end + 1, &end);
	if (*end || !memory->address)
		return reject(-EINVAL, "expected NAME, or SIZE@ADDRESS such as 64M@0x140000000");
	return 0;
}

/* Is @value a name or an address of @memory? */
static bool names(const char *value, const struct reserved *memory)
{
	size_t length = strcspn(value, ",^:");

	if (isdigit(*value))
		return memparse(value, NULL) - memory->address < memory->size;
	return length == strlen(persist) && !strncmp(value, persist, length);
}

/* ramoops and tracefs claim no resource, so only the command line tells what they use. */
static bool gives_away(const char *word, const struct reserved *memory)
{
	if (str_has_prefix(word, "ramoops.mem_name=") ||
	    str_has_prefix(word, "ramoops.mem_address="))
		return names(strchr(word, '=') + 1, memory);
	if (str_has_prefix(word, "trace_instance=") && strchr(word, '@'))
		return names(strchr(word, '@') + 1, memory);
	return false;
}

/* In /proc/iomem, what memmap= reserves looks just like the firmware's own memory. */
static bool reserves(char *word, const struct reserved *memory)
{
	u64 size, start;

	if (!str_has_prefix(word, "memmap="))
		return false;
	for (word = strchr(word, '='); word; word = strchr(word, ',')) {
		size = memparse(word + 1, &word);
		start = *word == '$' ? memparse(word + 1, &word) : U64_MAX;
		if (start <= memory->address && memory->address + memory->size <= start + size)
			return true;
	}
	return false;
}

/* saved_command_line is not exported. */
static int read_command_line(char *line)
{
	struct file *file = filp_open("/proc/cmdline", O_RDONLY, 0);
	loff_t position = 0;
	ssize_t got;

	if (IS_ERR(file))
		return PTR_ERR(file);
	got = kernel_read(file, line, MAX_LINE - 1, &position);
	filp_close(file, NULL);
	return min_t(ssize_t, got, 0);
}

static int check_command_line(const struct reserved *memory)
{
	char *line = kvzalloc(MAX_LINE, GFP_KERNEL), *rest = line, *word;
	int err = line ? read_command_line(line) : -ENOMEM;
	bool reserved = memory->named, given = false;

	while (!err && (word = strsep(&rest, " \t\n\""))) {
		reserved |= reserves(word, memory);
		given |= gives_away(word, memory);
	}
	kvfree(line);
	if (err)
		return reject(err, "cannot read /proc/cmdline");
	if (given)
		return reject(-EBUSY,
			      "the kernel's command line gives that memory to ramoops or tracefs");
	return reserved ? 0 :
			  reject(-ENXIO,
				 "no memmap=SIZE$ADDRESS on the kernel's command line covers that");
}

static int claim(const struct reserved *memory)
{
	int err;

	if (!memory->named &&
	    region_intersects(memory->address, memory->size, IORESOURCE_SYSTEM_RAM,
			      IORES_DESC_NONE) != REGION_DISJOINT)
		return reject(-EBUSY,
			      "the kernel uses that memory; 'ktracectl doctor' says how to set some aside");
	err = check_command_line(memory);
	if (!err && !memory->named &&
	    !request_mem_region(memory->address, memory->size, KBUILD_MODNAME))
		return reject(-EBUSY, "a driver uses that memory; see /proc/iomem");
	return err;
}

int reserved_get(struct reserved *memory)
{
	int err;

	if (!*persist)
		return 0;
	err = parse(memory);
	if (err)
		return err;
	if (memory->size < MIN_SIZE || memory->size > MAX_SIZE)
		return reject(-EINVAL, "the size must be from 1M to 4G");
	if (!PAGE_ALIGNED(memory->address) || !IS_ALIGNED(memory->size, 2 * PAGE_SIZE) ||
	    memory->address + memory->size < memory->address)
		return reject(-EINVAL,
			      "the address must be a multiple of one page, and the size of two");
	err = claim(memory);
	if (err)
		return err;
	memory->base = memremap(memory->address, memory->size, MEMREMAP_WB);
	if (memory->base)
		return 0;
	reserved_put(memory);
	return -ENOMEM;
}

void reserved_put(struct reserved *memory)
{
	if (memory->base)
		memunmap(memory->base);
	if (memory->size && !memory->named)
		release_mem_region(memory->address, memory->size);
}
