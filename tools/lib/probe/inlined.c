// SPDX-License-Identifier: GPL-2.0-only
/* Find the inlined copies of a function in the DWARF that is installed. */
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <stdlib.h>

#include "globs.h"
#include "place.h"

struct search {
	struct kt_kernel *kernel;
	const char *module;
	const char *function;
	GArray *places;
	GHashTable *seen;
	Dwarf_Addr bias;
	bool has_dwarf;
	const char *why;	/* it has none */
};

static int add_copy(Dwarf_Die *die, void *context)
{
	struct search *search = context;
	const struct kt_symtab *symtab = search->kernel->symtab;
	const struct kt_ksym *symbol;
	Dwarf_Addr address, base, end;
	struct kt_place place;

	if (dwarf_entrypc(die, &address) && dwarf_ranges(die, 0, &base, &address, &end) <= 0)
		return DWARF_CB_OK;
	address += search->bias;
	symbol = kt_symtab_at(symtab, address);
	if (!symbol || !kt_ksym_is_text(symbol) ||
	    !g_hash_table_add(search->seen, g_memdup2(&address, sizeof(address))))
		return DWARF_CB_OK;
	kt_place_init(&place, symtab, symbol, address - symbol->address);
	place.entry = false;
	place.optional = true;
	place.inlined = true;
	g_array_append_val(search->places, place);
	return DWARF_CB_OK;
}

static int on_function(Dwarf_Die *die, void *context)
{
	struct search *search = context;
	const char *name = dwarf_diename(die);

	if (name && !strcmp(name, search->function) && dwarf_func_inline(die) > 0)
		dwarf_func_inline_instances(die, add_copy, search);
	return DWARF_CB_OK;
}

/* libdw reads only the first of a module's notes, which is often another. */
static void report_build_id(Dwfl_Module *module, const char *name)
{
	g_autofree char *path = g_strdup_printf("/sys/module/%s/notes/.note.gnu.build-id", name);
	g_autofree char *note = NULL;
	const size_t header = sizeof(GElf_Nhdr) + sizeof(ELF_NOTE_GNU);
	size_t size;

	if (g_file_get_contents(path, &note, &size, NULL) && size > header)
		dwfl_module_report_build_id(module, (void *)(note + header), size - header, 0);
}

static int on_module(Dwfl_Module *module, void **user, const char *name, Dwarf_Addr start,
		     void *context)
{
	struct search *search = context;
	Dwarf_Die *unit = NULL;

	if (!kt_glob_matches(search->module, strcmp(name, "kernel") ? name : ""))
		return DWARF_CB_OK;
	report_build_id(module, name);
	if (!dwfl_module_getdwarf(module, &search->bias)) {
		search->why = dwfl_errmsg(-1);
		return DWARF_CB_OK;
	}
	search->has_dwarf = true;
	while ((unit = dwfl_module_nextcu(module, unit, &search->bias)))
		dwarf_getfuncs(unit, on_function, search, 0);
	return DWARF_CB_OK;
}

/* libdw gives up on a module if sysfs lacks one section, as it does __versions. */
static int section_address(Dwfl_Module *module, void **user, const char *name, Dwarf_Addr base,
			   const char *section, GElf_Word index, const Elf64_Shdr *header,
			   Dwarf_Addr *address)
{
	if (dwfl_linux_kernel_module_section_address(module, user, name, base, section, index,
						     header, address))
		*address = (Dwarf_Addr)-1;
	return DWARF_CB_OK;
}

int kt_find_inlined(struct kt_kernel *kernel, const char *module, const char *function,
		    GArray *places)
{
	/* NULL for libdw's own, which is /usr/lib/debug. */
	char *path = getenv("KTRACE_DEBUG_PATH");
	const Dwfl_Callbacks callbacks = {
		.debuginfo_path = &path,
		.find_elf = dwfl_linux_kernel_find_elf,
		.find_debuginfo = dwfl_standard_find_debuginfo,
		.section_address = section_address,
	};
	struct search search = {
		.kernel = kernel, .module = module, .function = function, .places = places,
	};
	unsigned int before = places->len;
	Dwfl *dwfl = dwfl_begin(&callbacks);

	if (!dwfl)
		return kt_fail(ENOMEM, "libdw: %s", dwfl_errmsg(-1));
	search.seen = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	if (kt_glob_matches(module, ""))
		dwfl_linux_kernel_report_kernel(dwfl);
	dwfl_linux_kernel_report_modules(dwfl);
	dwfl_report_end(dwfl, NULL, NULL);
	dwfl_getmodules(dwfl, on_module, &search, 0);
	dwfl_end(dwfl);
	g_hash_table_destroy(search.seen);

	if (!search.has_dwarf)
		return kt_fail(ENODATA,
			       "--inlined needs DWARF, and libdw found none (%s): on Debian, install linux-image-$(uname -r)-dbg, or set KTRACE_DEBUG_PATH",
			       search.why ?: "no such module");
	if (places->len == before)
		kt_note("the DWARF that is installed has no inlined copy of %s", function);
	return places->len - before;
}
