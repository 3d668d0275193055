// SPDX-License-Identifier: GPL-2.0-only
#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <inttypes.h>
#include <stdlib.h>

#include "binary.h"
#include "kernel/debug_info.h"
#include "locate.h"

enum usable_dwarf { NO_DWARF, ONLY_LINES, ALL_DWARF };

struct kt_binary {
	Dwfl *dwfl;
	Dwfl_Module *module;	/* This is NULL if the file was not found. */
	Dwarf_Addr bias;
	enum usable_dwarf dwarf;
	char *name;
	GHashTable *sites;	/* The key is twice the offset, plus 1 if it is exact. */
};

struct line {
	const char *function, *file;
	int number;
};

static void clear_frame(void *data)
{
	struct ktrace_user_frame *frame = data;

	g_free((void *)frame->text);
	g_free((void *)frame->function);
}

static void free_site(void *data)
{
	struct kt_site *site = data;

	free(site->rules);
	g_array_unref(site->frames);
	g_free(site);
}

/* Say enough for the user to look that build up elsewhere. */
static char *name_missing_file(const struct ktrace_user_file *file)
{
	GString *name = g_string_new(kt_user_file_path(file));

	g_string_append(name, file->build_id_size ? ": found no file with build ID " :
						    ": it has changed or gone");
	for (unsigned int i = 0; i < file->build_id_size; i++)
		g_string_append_printf(name, "%02x", file->build_id[i]);
	return g_string_free(name, false);
}

/*
 * DWARF can name other files, which libdw opens whatever they are. Any user can run a program
 * that names a device there, so only separate debug files, which root installs, may do that.
 */
static enum usable_dwarf check_dwarf(Dwfl_Module *module, Elf *program)
{
	Dwarf_Addr bias;
	Dwarf *dwarf = dwfl_module_getdwarf(module, &bias);
	Dwarf_CU *unit = NULL;
	const char *other;
	const void *id;
	uint8_t type;
	int status;

	if (!dwarf || dwarf_getelf(dwarf) != program)
		return dwarf ? ALL_DWARF : NO_DWARF;
	if (dwelf_dwarf_gnu_debugaltlink(dwarf, &other, &id))
		return NO_DWARF;
	do
		status = dwarf_get_units(dwarf, unit, &unit, NULL, &type, NULL, NULL);
	while (!status && type != DW_UT_skeleton);
	return status > 0 ? ALL_DWARF : ONLY_LINES;
}

struct kt_binary *kt_binary_open(const struct ktrace_user_file *file, uint32_t pid)
{
	struct kt_binary *binary = g_new0(struct kt_binary, 1);
	int fd = kt_user_file_open(file, pid);

	if (fd >= 0)
		binary->module = kt_dwarf_open_program(&binary->dwfl, fd);
	if (binary->module)
		binary->dwarf = check_dwarf(binary->module,
					    dwfl_module_getelf(binary->module, &binary->bias));
	binary->name =
		fd >= 0 ? g_path_get_basename(kt_user_file_path(file)) : name_missing_file(file);
	binary->sites = g_hash_table_new_full(NULL, NULL, NULL, free_site);
	return binary;
}

void kt_binary_close(void *data)
{
	struct kt_binary *binary = data;

	g_hash_table_destroy(binary->sites);
	dwfl_end(binary->dwfl);
	g_free(binary->name);
	g_free(binary);
}

/* Turn an offset of the file into an address of its symbols and tables. */
static bool to_address(Dwfl_Module *module, Dwarf_Addr *place)
{
	Dwarf_Addr bias;
	Elf *elf = dwfl_module_getelf(module, &bias);
	GElf_Phdr segment;

	for (int i = 0; elf && gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
		    *place - segment.p_offset <= segment.p_filesz) {
			*place += segment.p_vaddr - segment.p_offset + bias;
			return true;
		}
	}
	return false;
}

static Dwarf_Frame *find_rules(Dwfl_Module *module, Dwarf_Addr address)
{
	Dwarf_Frame *rules = NULL;
	Dwarf_Addr bias;
	Dwarf_CFI *table = dwfl_module_eh_cfi(module, &bias);

	if (table && !dwarf_cfi_addrframe(table, address - bias, &rules))
		return rules;
	table = dwfl_module_dwarf_cfi(module, &bias);
	return table && !dwarf_cfi_addrframe(table, address - bias, &rules) ? rules : NULL;
}

static void add_line(void *lines, const char *function, const char *file, int number)
{
	g_array_append_vals(lines, &(struct line){ function, file, number }, 1);
}

/* A function with no name goes by @place, which it takes, and in a flame graph by its file. */
static void add_frame(struct kt_site *site, const struct kt_binary *binary, const char *function,
		      char *place, const struct line *line)
{
	struct ktrace_user_frame frame = {
		.text = line && line->file ?
			g_strdup_printf("%s [%s] at %s:%d", place, binary->name, line->file,
					line->number) :
			g_strdup_printf("%s [%s]", place, binary->name),
		.function = function ? g_strdup_printf("%s [%s]", function, binary->name) :
				       g_strdup_printf("[%s]", binary->name),
	};

	g_array_append_val(site->frames, frame);
	g_free(place);
}

static void describe(struct kt_site *site, const struct kt_binary *binary, Dwarf_Addr address,
		     bool exact)
{
	g_autoptr(GArray) lines = g_array_new(false, false, sizeof(struct line));
	const struct line *line;
	const char *symbol;
	GElf_Off offset;
	GElf_Sym found;

	/* A call may be the last instruction of its function. */
	site->rules = find_rules(binary->module, address - !exact);
	symbol = dwfl_module_addrinfo(binary->module, address - !exact, &offset, &found, NULL,
				      NULL, NULL);
	/* In a stripped file, the nearest symbol is often that of another function. */
	if (symbol && offset >= found.st_size)
		symbol = NULL;
	if (binary->dwarf != NO_DWARF)
		kt_dwarf_lines(binary->module, address - !exact, binary->dwarf == ALL_DWARF,
			       add_line, lines);
	line = lines->len ? (const void *)lines->data : NULL;
	for (unsigned int i = 1; i < lines->len; i++, line++)
		add_frame(site, binary, line->function, g_strdup(line->function ?: "??"), line);
	add_frame(site, binary, symbol,
		  symbol ? g_strdup_printf("%s+0x%" PRIx64, symbol, offset + !exact) :
			   g_strdup_printf("0x%" PRIx64, address - binary->bias),
		  line);
}

const struct kt_site *kt_binary_site(struct kt_binary *binary, uint32_t offset, bool exact)
{
	void *key = GSIZE_TO_POINTER(2 * (size_t)offset + exact);
	struct kt_site *site = g_hash_table_lookup(binary->sites, key);
	Dwarf_Addr address = offset;

	if (site)
		return site;
	site = g_new0(struct kt_site, 1);
	site->frames = g_array_new(false, false, sizeof(struct ktrace_user_frame));
	g_array_set_clear_func(site->frames, clear_frame);
	if (binary->module && to_address(binary->module, &address))
		describe(site, binary, address, exact);
	else
		add_frame(site, binary, NULL, g_strdup_printf("0x%x", offset), NULL);
	g_hash_table_insert(binary->sites, key, site);
	return site;
}
