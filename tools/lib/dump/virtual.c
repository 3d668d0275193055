// SPDX-License-Identifier: GPL-2.0-only
/* Read a dump as its kernel saw it: by virtual address and by symbol. */
#include <string.h>
#include <libkdumpfile/addrxlat.h>

#include "error.h"
#include "memory.h"
#include "symtab.h"

/* The only one for which there is a module. */
#define ARCHITECTURE	"x86_64"

struct kt_virtual {
	struct kt_space space;
	addrxlat_ctx_t *context;
	addrxlat_sys_t *system;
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

static void put_table(const addrxlat_buffer_t *buffer)
{
	g_free((void *)buffer->ptr);
}

/* A table that is missing maps nothing. */
static addrxlat_status get_table(const addrxlat_cb_t *cb, addrxlat_buffer_t *buffer)
{
	const struct kt_space *space = cb->priv;
	struct kt_memory *memory = space->context;
	void *table = g_malloc0(memory->page_size);

	buffer->addr.addr -= buffer->addr.addr % memory->page_size;
	kt_memory_read(memory, buffer->addr.addr, table, memory->page_size);
	buffer->ptr = table;
	buffer->size = memory->page_size;
	buffer->byte_order = ADDRXLAT_HOST_ENDIAN;
	buffer->put_page = put_table;
	return ADDRXLAT_OK;
}

static unsigned long only_physical(const addrxlat_cb_t *cb)
{
	return ADDRXLAT_CAPS(ADDRXLAT_MACHPHYSADDR);
}

static addrxlat_status look_up(const addrxlat_cb_t *cb, const char *kind, const char *name,
			       addrxlat_addr_t *to)
{
	g_autofree char *key = g_strdup_printf("%s(%s)", kind, name);

	return kt_vmcoreinfo(cb->priv, key, to) ? ADDRXLAT_ERR_NODATA : ADDRXLAT_OK;
}

static addrxlat_status get_symbol(const addrxlat_cb_t *cb, const char *name, addrxlat_addr_t *to)
{
	return look_up(cb, "SYMBOL", name, to);
}

static addrxlat_status get_number(const addrxlat_cb_t *cb, const char *name, addrxlat_addr_t *to)
{
	return look_up(cb, "NUMBER", name, to);
}

/* libaddrxlat 0.5's default would take our @cb->priv for its own. */
static addrxlat_status no_register(const addrxlat_cb_t *cb, const char *name, addrxlat_addr_t *to)
{
	return ADDRXLAT_ERR_NODATA;
}

static void connect_callbacks(struct kt_virtual *virtual)
{
	addrxlat_cb_t *callbacks;

	virtual->context = addrxlat_ctx_new();
	virtual->system = addrxlat_sys_new();
	callbacks = virtual->context ? addrxlat_ctx_add_cb(virtual->context) : NULL;
	if (!callbacks || !virtual->system)
		g_error("out of memory");
	callbacks->priv = &virtual->space;
	callbacks->get_page = get_table;
	callbacks->read_caps = only_physical;
	callbacks->reg_value = no_register;
	callbacks->sym_value = get_symbol;
	callbacks->num_value = get_number;
}

static int open_virtual(struct kt_memory *memory, struct kt_virtual *virtual)
{
	addrxlat_opt_t options[3];
	uint64_t base, root;

	if (!memory->notes.vmcoreinfo)
		return kt_fail(ENODATA, "%s has no VMCOREINFO",
			       memory->plain ? "a RAM image" : "the dump");
	virtual->space = (struct kt_space){ read_virtual, memory, memory->notes.vmcoreinfo };
	if (kt_vmcoreinfo(&virtual->space, "NUMBER(phys_base)", &base) ||
	    kt_vmcoreinfo(&virtual->space, "SYMBOL(init_top_pgt)", &root))
		return kt_errno();
	connect_callbacks(virtual);
	addrxlat_opt_arch(&options[0], ARCHITECTURE);
	addrxlat_opt_os_type(&options[1], "linux");
	addrxlat_opt_phys_base(&options[2], base);
	if (addrxlat_sys_os_init(virtual->system, virtual->context, G_N_ELEMENTS(options), options))
		return kt_fail(EBADMSG, "the dump's page tables cannot be used: %s",
			       addrxlat_ctx_get_err(virtual->context) ?: "they make no sense");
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
	g_free(virtual);
}
