// SPDX-License-Identifier: GPL-2.0-only
/* Give a report's frames their files and lines, from DWARF of the same build. */
#include <elfutils/libdwelf.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "error.h"
#include "io.h"
#include "kernel/debug_info.h"
#include "parts.h"

struct search {
	struct kt_report *r;
	GHashTable *frames;	/* by module, a GPtrArray; until its file is found */
	char *refused;		/* why, for the first file of another build */
	unsigned int found;
};

static void add_line(void *lines, const char *function, const char *file, int line)
{
	g_ptr_array_add(lines,
			g_strdup_printf("%s at %s:%d", function ?: "??", file ?: "??", line));
}

/* A module's sections lie elsewhere in libdw's picture of it, so go by the symbol. */
static Dwarf_Addr address_in_module(GHashTable *symbols, const struct ktrace_chain_frame *frame)
{
	void *start;

	if (!frame->symbol || !g_hash_table_lookup_extended(symbols, frame->symbol, NULL, &start))
		return 0;
	return GPOINTER_TO_SIZE(start) + frame->offset;
}

static void describe_all(struct kt_report *r, Dwfl_Module *module, bool is_vmlinux,
			 const GPtrArray *frames)
{
	g_autoptr(GHashTable) symbols = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
	GElf_Addr address;
	GElf_Sym symbol;

	for (int i = 1, count = is_vmlinux ? 0 : dwfl_module_getsymtab(module); i < count; i++) {
		const char *name = dwfl_module_getsym_info(module, i, &symbol, &address, NULL, NULL,
							   NULL);

		if (name)
			g_hash_table_insert(symbols, (void *)name, GSIZE_TO_POINTER(address));
	}
	for (unsigned int i = 0; i < frames->len; i++) {
		struct ktrace_chain_frame *frame = frames->pdata[i];
		GPtrArray *lines;

		address = (is_vmlinux ? frame->address - r->kernel_offset :
					address_in_module(symbols, frame)) -
			  !frame->exact;
		if (g_hash_table_lookup_extended(known, GSIZE_TO_POINTER(address), NULL,
						 (void **)&frame->source))
			continue;
		lines = g_ptr_array_new();
		kt_dwarf_lines(module, address, true, add_line, lines);
		for (unsigned int k = 0; k < lines->len; k++)
			kt_report_own(r, lines->pdata[k]);
		if (lines->len)
			g_ptr_array_add(lines, NULL);
		frame->source = kt_report_own(r, g_ptr_array_free(lines, !lines->len));
		g_hash_table_insert(known, GSIZE_TO_POINTER(address), (void *)frame->source);
	}
}

/* Returns false if it has no DWARF. */
static bool use_file(struct search *search, const char *path, const char *name)
{
	Dwfl *dwfl;
	Dwfl_Module *module = kt_dwarf_open_file(&dwfl, name, path);

	if (module)
		describe_all(search->r, module, !*name, g_hash_table_lookup(search->frames, name));
	dwfl_end(dwfl);
	return module;
}

/* In hex, for g_free(); "" if it has none. */
static char *build_id_of(const char *path)
{
	GString *hex = g_string_new(NULL);
	const void *bytes;
	uint64_t size;
	int fd = kt_open_file(path, &size);
	Elf *elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ_MMAP, NULL);

	for (ssize_t i = 0, count = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0; i < count; i++)
		g_string_append_printf(hex, "%02x", ((const uint8_t *)bytes)[i]);
	elf_end(elf);
	if (fd >= 0)
		close(fd);
	return g_string_free(hex, false);
}

/* The module's name from its file's, for g_free(); or NULL. A file that was named is vmlinux. */
static char *candidate_for(const char *file, bool named)
{
	const char *end = strstr(file, ".ko");

	if (end && (!end[3] || !strcmp(end + 3, ".debug")))
		return g_strdelimit(g_strndup(file, end - file), "-", '_');
	return named || g_str_has_prefix(file, "vmlinux") ? g_strdup("") : NULL;
}

static void consider(struct search *search, const FTSENT *entry)
{
	bool named = entry->fts_level == FTS_ROOTLEVEL;
	g_autofree char *name = candidate_for(entry->fts_name, named);
	g_autofree char *id = NULL;
	const char *wanted;

	if (!name || !g_hash_table_contains(search->frames, name))
		return;
	wanted = g_hash_table_lookup(search->r->build_ids, name);
	id = build_id_of(entry->fts_path);
	if (!wanted || strcmp(id, wanted) != 0) {
		if (*id || named)
			search->refused = search->refused ?:
				g_strdup_printf("%s is of another build: its id is %s, and the dump has %s",
						entry->fts_path, *id ? id : "none", wanted ?: "none");
	} else if (use_file(search, entry->fts_path, name)) {
		g_hash_table_remove(search->frames, name);
		search->found++;
	}
}

static GHashTable *frames_by_module(const struct kt_report *r)
{
	GHashTable *modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						    (GDestroyNotify)g_ptr_array_unref);

	for (struct ktrace_chain **chain = (void *)r->chains->pdata; *chain; chain++) {
		for (uint32_t i = 0; i < (*chain)->nr_frames; i++) {
			const char *name = (*chain)->frames[i]->module;

			if (!g_hash_table_contains(modules, name))
				g_hash_table_insert(modules, g_strdup(name), g_ptr_array_new());
			g_ptr_array_add(g_hash_table_lookup(modules, name), (*chain)->frames[i]);
		}
	}
	return modules;
}

int ktrace_report_add_source(struct ktrace_report *report, const char *path)
{
	g_autoptr(GHashTable) frames = frames_by_module((struct kt_report *)report);
	struct search search = { .r = (struct kt_report *)report, .frames = frames };
	g_autofree char *refused = NULL;
	const struct ktrace_table *machine = kt_state_find(search.r->state, "machine");
	FTS *tree;

	if (path && access(path, R_OK))
		return kt_fail_errno("cannot read %s", path);
	elf_version(EV_CURRENT);
	tree = fts_open((char *[]){ (char *)(path ?: KT_DEBUG_ROOT), NULL },
			FTS_COMFOLLOW | FTS_PHYSICAL | FTS_NOCHDIR, NULL);
	for (FTSENT *entry; tree && (entry = fts_read(tree)) && g_hash_table_size(frames);)
		if (entry->fts_info == FTS_F || entry->fts_info == FTS_SL)
			consider(&search, entry);
	if (tree)
		fts_close(tree);
	refused = search.refused;
	if (!path || search.found || kt_cell_or(machine, 0, "used_debug_info", false))
		return 0;
	if (refused)
		return kt_fail(ESTALE, "%s", refused);
	return kt_fail(ENOENT, "%s has no DWARF for any of the report's frames", path);
}
