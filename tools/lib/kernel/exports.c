// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "exports.h"
#include "image_search.h"
#include "scan.h"

#define MAX_NAME	256
#define MAX_EXPORTS	(1 << 17)
#define MAX_TRIES	8
/* A symbol that every kernel exports. */
#define KNOWN		"init_task"

/* The forms of struct kernel_symbol: from 5.4 on, from 4.19 on, and before. */
static const struct form {
	unsigned int size;
	bool is_relative;
} forms[] = { { 12, true }, { 8, true }, { 16, false } };

struct exports {
	const struct kt_space *space;
	uint64_t start, end;	/* of the image */
	GArray *symbols;
	GStringChunk *names;
};

/* Other variables lie between these, so each is given a size that names only its start. */
static void add_variable(GArray *symbols, const char *name, uint64_t address, uint32_t size)
{
	const struct kt_ksym symbol = {
		.address = address, .name = name, .module = "", .size = size, .type = 'D',
	};

	g_array_append_val(symbols, symbol);
}

/* Field 0 is the value, and field 1 the name. Returns 0 if it cannot be read. */
static uint64_t read_field(const struct exports *exports, const struct form *form, uint64_t entry,
			   uint64_t field)
{
	uint64_t word = 0, place = entry + field * (form->is_relative ? 4 : 8);
	int32_t offset;

	if (form->is_relative)
		return kt_space_read(exports->space, place, &offset, 4) ? place + offset : 0;
	return kt_space_word(exports->space, place, &word) ? word : 0;
}

static bool add_entry(struct exports *exports, const struct form *form, uint64_t entry)
{
	uint64_t address = read_field(exports, form, entry, 1);
	char name[MAX_NAME];

	/* The names follow all of the entries, and each comes after the NUL of another. */
	if (address < entry + form->size || address >= exports->end ||
	    !kt_space_string(exports->space, address, name, sizeof(name)) || !*name ||
	    name[kt_identifier_length(name)] || exports->symbols->len > MAX_EXPORTS)
		return false;
	add_variable(exports->symbols, g_string_chunk_insert(exports->names, name),
		     read_field(exports, form, entry, 0), 1);
	return true;
}

/* The entry of init_task has that name, and a value in .data, which lies after the names. */
static bool is_known_entry(struct exports *exports, const struct form *form, uint64_t entry,
			   uint64_t name)
{
	return read_field(exports, form, entry, 1) == name &&
	       read_field(exports, form, entry, 0) > name;
}

/* The table with the entry for @name goes on both ways. A wrong form ends within a few. */
static bool add_table(struct exports *exports, uint64_t name)
{
	const struct form *last = forms + G_N_ELEMENTS(forms) - 1;
	uint64_t entry = name & ~3ULL;

	while (entry > exports->start && name - entry < 32ULL * MAX_EXPORTS &&
	       !is_known_entry(exports, forms, entry, name) &&
	       !is_known_entry(exports, last, entry, name))
		entry -= 4;
	for (const struct form *form = forms; form <= last; form++) {
		g_array_set_size(exports->symbols, 0);
		for (uint64_t at = entry; add_entry(exports, form, at);)
			at += form->size;
		for (uint64_t at = entry - form->size; add_entry(exports, form, at);)
			at -= form->size;
		if (is_known_entry(exports, form, entry, name) && exports->symbols->len > 100)
			return true;
	}
	g_array_set_size(exports->symbols, 0);
	return false;
}

static void add_vmcoreinfo(struct exports *exports)
{
	g_auto(GStrv) lines = g_strsplit(exports->space->vmcoreinfo, "\n", 0);

	for (char **line = lines; *line; line++) {
		const char *name = *line, *value = strstr(name, ")=");

		/* It gives mem_section the value of that pointer, and not its address. */
		if (value && kt_scan(&name, "SYMBOL(") && !g_str_has_prefix(name, "mem_section"))
			add_variable(exports->symbols,
				     g_string_chunk_insert_len(exports->names, name, value - name),
				     g_ascii_strtoull(value + 2, NULL, 16), 1);
	}
}

struct kt_symtab *kt_add_exports(const struct kt_space *space, struct kt_symtab *symtab)
{
	g_autoptr(GArray) symbols = g_array_new(false, false, sizeof(struct kt_ksym));
	g_autoptr(GStringChunk) names = g_string_chunk_new(KT_MIN_PAGE_SIZE);
	struct exports exports = { .space = space, .symbols = symbols, .names = names };
	uint64_t found = kt_symtab_address(symtab, "_etext");

	for (int i = 0;
	     i < MAX_TRIES && kt_image_bounds(space, &exports.start, &exports.end); i++) {
		found = kt_search_image(space, found + 1, KNOWN, sizeof(KNOWN));
		if (!found || add_table(&exports, found))
			break;
	}
	add_vmcoreinfo(&exports);
	/* These two would otherwise name all the data after them. */
	for (size_t i = 0; i < symtab->count; i++)
		if (g_strv_contains((const char *[]){ "_etext", "_einittext", NULL },
				    symtab->symbols[i].name) ||
		    g_str_has_prefix(symtab->symbols[i].name, "__stop_"))
			symtab->symbols[i].size = 1;
	return kt_symtab_extend(symtab, symbols);
}

/* BTF has their offsets in their section, and those that are exported tell where that starts. */
struct kt_symtab *kt_add_percpu_variables(struct kt_symtab *symtab, const struct btf *btf)
{
	g_autoptr(GArray) symbols = g_array_new(false, false, sizeof(struct kt_ksym));
	int id = btf ? btf__find_by_name_kind(btf, ".data..percpu", BTF_KIND_DATASEC) : -1;
	const struct btf_type *section = id > 0 ? btf__type_by_id(btf, id) : NULL;
	uint64_t base = UINT64_MAX;

	for (unsigned int i = 0; section && i < btf_vlen(section); i++) {
		const struct btf_var_secinfo *place = &btf_var_secinfos(section)[i];
		const struct btf_type *variable = btf__type_by_id(btf, place->type);
		const char *name = kt_btf_name(btf, variable ? variable->name_off : 0);
		const struct kt_ksym *known = kt_symtab_find(symtab, "", name);

		if (known && !kt_ksym_is_text(known))
			base = known->address - place->offset;
		add_variable(symbols, name, place->offset, MAX(place->size, 1));
	}
	if (base == UINT64_MAX)
		return symtab;
	add_variable(symbols, "__per_cpu_start", 0, 1);
	add_variable(symbols, "__per_cpu_end", section->size, 1);
	for (unsigned int i = 0; i < symbols->len; i++)
		g_array_index(symbols, struct kt_ksym, i).address += base;
	return kt_symtab_extend(symtab, symbols);
}
