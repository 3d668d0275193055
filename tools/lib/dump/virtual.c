// SPDX-License-Identifier: GPL-2.0-only
/* Read a dump as its kernel saw it: by virtual address and by symbol. */
#include <stdlib.h>
#include <string.h>

#include "../error.h"
#include "../symtab.h"
#include "memory.h"

struct kt_virtual {
	struct kt_space space;
	addrxlat_ctx_t *context;
	addrxlat_sys_t *system;
	char *vmcoreinfo;
	struct kt_symtab *symtab;
};

bool kt_memory_translate(struct kt_memory *memory, uint64_t address, uint64_t *physical)
{
	addrxlat_fulladdr_t full = { .addr = address, .as = ADDRXLAT_KVADDR };

	if (!kt_memory_space(memory) ||
	    addrxlat_fulladdr_conv(&full, ADDRXLAT_MACHPHYSADDR, memory->virtual->context,
				   memory->virtual->system))
		return false;
	*physical = full.addr;
	return full.addr / memory->page_size < memory->nr_pages;
}

static bool read_virtual(void *context, uint64_t address, void *to, size_t size)
{
	struct kt_memory *memory = context;
	uint64_t physical;

	memset(to, 0, size);
	for (size_t done = 0, part; done < size; done += part) {
		part = MIN(size - done, memory->page_size - (address + done) % memory->page_size);
		if (!kt_memory_translate(memory, address + done, &physical))
			return false;
		kt_memory_read(memory, physical, (char *)to + done, part);
	}
	return true;
}

static int open_virtual(struct kt_memory *memory, struct kt_virtual *virtual)
{
	if (!memory->kdump)
		return kt_fail(ENODATA, "a RAM image has no VMCOREINFO");
	if (kdump_set_string_attr(memory->kdump, KDUMP_ATTR_OSTYPE, "linux") == KDUMP_OK &&
	    kdump_vmcoreinfo_raw(memory->kdump, &virtual->vmcoreinfo) != KDUMP_OK)
		return kt_fail(ENODATA, "the dump has no VMCOREINFO");
	if (!virtual->vmcoreinfo ||
	    kdump_get_addrxlat(memory->kdump, &virtual->context, &virtual->system))
		return kt_fail(EBADMSG, "the dump's page tables cannot be used: %s",
			       kdump_get_err(memory->kdump));
	virtual->space = (struct kt_space){ read_virtual, memory, virtual->vmcoreinfo };
	return 0;
}

const struct kt_space *kt_memory_space(struct kt_memory *memory)
{
	if (!memory->virtual) {
		memory->virtual = g_new0(struct kt_virtual, 1);
		if (open_virtual(memory, memory->virtual))
			kt_virtual_free(g_steal_pointer(&memory->virtual));
	}
	return memory->virtual ? &memory->virtual->space : NULL;
}

struct kt_symtab *kt_memory_symtab(struct kt_memory *memory)
{
	const struct kt_space *space = kt_memory_space(memory);

	if (space && !memory->virtual->symtab)
		memory->virtual->symtab = kt_kallsyms_decode(space);
	return space ? memory->virtual->symtab : NULL;
}

struct kt_symtab *kt_memory_take_symtab(struct kt_memory *memory)
{
	return kt_memory_symtab(memory) ? g_steal_pointer(&memory->virtual->symtab) : NULL;
}

void kt_virtual_free(struct kt_virtual *virtual)
{
	if (!virtual)
		return;
	if (virtual->system)
		addrxlat_sys_decref(virtual->system);
	if (virtual->context)
		addrxlat_ctx_decref(virtual->context);
	kt_symtab_free(virtual->symtab);
	free(virtual->vmcoreinfo);
	g_free(virtual);
}
