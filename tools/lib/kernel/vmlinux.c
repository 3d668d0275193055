// SPDX-License-Identifier: GPL-2.0-only
#include <gelf.h>
#include <string.h>
#include <unistd.h>

#include "debug_info.h"
#include "error.h"
#include "io.h"
#include "vmlinux.h"

#define MAX_BANNER	512

struct vmlinux {
	int fd;
	Elf *elf;
	GArray *symbols;	/* Their names point into @elf. */
	const char *banner;	/* or NULL */
	size_t banner_size;
	uint64_t banner_address, stext;
};

/* The file that was given, or one in a folder as the distributions lay it out. For g_free(). */
static char *find_file(const struct kt_kernel *kernel)
{
	const char *line = kt_vmcoreinfo_text(kernel->space, "OSRELEASE") ?: "";
	const char *root = kernel->debug_info ?: KT_DEBUG_ROOT;
	g_autofree char *release = g_strndup(line, strcspn(line, "/\n"));
	const char *const places[][3] = {
		{ "", "", "" }, { "/vmlinux-", release, "" }, { "/boot/vmlinux-", release, "" },
		{ "/lib/modules/", release, "/vmlinux" }, { "/vmlinux", "", "" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
		char *path = g_strconcat(root, places[i][0], places[i][1], places[i][2], NULL);

		if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
			return path;
		g_free(path);
	}
	return NULL;
}

static void add_symbol(struct vmlinux *file, GElf_Sym elf, const char *name)
{
	bool has_section = elf.st_shndx < SHN_LORESERVE;
	Elf_Scn *section = has_section ? elf_getscn(file->elf, elf.st_shndx) : NULL;
	struct kt_ksym symbol = { .address = elf.st_value, .name = name, .module = "" };
	const Elf_Data *data;
	GElf_Shdr header;

	if (!name || strchr("$.", *name) || !gelf_getshdr(section, &header) ||
	    !(header.sh_flags & SHF_ALLOC))
		return;
	symbol.type = header.sh_flags & SHF_EXECINSTR ? 't' : 'd';
	g_array_append_val(file->symbols, symbol);
	if (!strcmp(name, "_stext"))
		file->stext = symbol.address;
	data = strcmp(name, "linux_banner") ? NULL : elf_getdata(section, NULL);
	if (data && data->d_buf && symbol.address - header.sh_addr < data->d_size) {
		file->banner = (const char *)data->d_buf + (symbol.address - header.sh_addr);
		file->banner_size = strnlen(file->banner,
					    data->d_size - (symbol.address - header.sh_addr));
		file->banner_address = symbol.address;
	}
}

static void open_vmlinux(struct vmlinux *file, const char *path)
{
	GElf_Shdr header;
	GElf_Sym symbol;
	uint64_t size;

	elf_version(EV_CURRENT);
	*file = (struct vmlinux){
		.fd = kt_open_file(path, &size),
		.symbols = g_array_new(false, false, sizeof(struct kt_ksym)),
	};
	file->elf = elf_begin(file->fd, ELF_C_READ_MMAP, NULL);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_SYMTAB)
			continue;
		for (int i = 1; gelf_getsym(elf_getdata(section, NULL), i, &symbol); i++)
			add_symbol(file, symbol,
				   elf_strptr(file->elf, header.sh_link, symbol.st_name));
	}
}

static void close_vmlinux(struct vmlinux *file)
{
	g_array_unref(file->symbols);
	elf_end(file->elf);
	if (file->fd >= 0)
		close(file->fd);
}

/* The banner has the number and the time of the build. Sets @shift to how far KASLR moved it. */
static bool is_same_build(const struct kt_space *space, const struct vmlinux *file, uint64_t *shift)
{
	char banner[MAX_BANNER];

	if (!file->banner || kt_vmcoreinfo(space, "SYMBOL(_stext)", shift))
		return false;
	*shift -= file->stext;
	return kt_space_string(space, file->banner_address + *shift, banner, sizeof(banner)) &&
	       strlen(banner) == file->banner_size &&
	       !memcmp(banner, file->banner, file->banner_size);
}

bool kt_vmlinux_symbols(struct kt_kernel *kernel, struct kt_symtab **symtab)
{
	g_autofree char *path = find_file(kernel);
	struct vmlinux file;
	uint64_t shift;
	bool fits;

	if (!path) {
		kt_set_error(ENOENT, "give its vmlinux with --debug-info");
		return false;
	}
	open_vmlinux(&file, path);
	fits = is_same_build(kernel->space, &file, &shift);
	/* On x86 before 6.15, the per-CPU variables lie at small addresses, and do not move. */
	for (unsigned int i = 0; fits && i < file.symbols->len; i++)
		if ((int64_t)g_array_index(file.symbols, struct kt_ksym, i).address < 0)
			g_array_index(file.symbols, struct kt_ksym, i).address += shift;
	if (fits)
		*symtab = kt_symtab_extend(*symtab, file.symbols);
	else
		kt_set_error(ESTALE, "%s is no vmlinux of this build", path);
	kernel->used_debug_info |= fits;
	close_vmlinux(&file);
	return fits;
}

/*
 * BTF alone has no id, but VMCOREINFO has the sizes of some structs, which depend on most options.
 */
static bool has_same_sizes(const struct kt_kernel *kernel, const struct btf *btf)
{
	static const char *const tags[] = { "page", "zone", "pglist_data" };
	uint64_t task = kernel->symtab ? kt_symtab_address(kernel->symtab, "init_task") : 0, size;
	int id = btf__find_by_name_kind(btf, "task_struct", BTF_KIND_STRUCT);
	char name[sizeof("swapper")];
	struct kt_member comm;

	if (id < 0 || !kt_btf_member(btf, btf__type_by_id(btf, id), "comm", &comm) ||
	    (task &&
	     kt_space_string(kernel->space, task + comm.bit_offset / 8, name, sizeof(name)) &&
	     strcmp(name, "swapper") != 0))
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(tags); i++) {
		g_autofree char *key = g_strdup_printf("SIZE(%s)", tags[i]);

		id = btf__find_by_name_kind(btf, tags[i], BTF_KIND_STRUCT);
		if (!kt_vmcoreinfo(kernel->space, key, &size) &&
		    (id < 0 || btf__type_by_id(btf, id)->size != size))
			return false;
	}
	return true;
}

static bool types_fit(const struct kt_kernel *kernel, const struct btf *btf, const char *path)
{
	struct vmlinux file;
	uint64_t shift;
	bool fits;

	open_vmlinux(&file, path);
	fits = file.banner ? is_same_build(kernel->space, &file, &shift) :
			     has_same_sizes(kernel, btf);
	close_vmlinux(&file);
	return fits;
}

struct btf *kt_vmlinux_types(struct kt_kernel *kernel)
{
	g_autofree char *path = find_file(kernel);
	struct btf *btf = path ? btf__parse(path, NULL) : NULL;

	if (btf && types_fit(kernel, btf, path)) {
		kernel->used_debug_info = true;
		return btf;
	}
	if (btf)
		kt_set_error(ESTALE, "the kernel has no BTF, and %s is of another build", path);
	else
		kt_set_error(ENODATA, "the kernel has no BTF, or it is damaged; make it from the vmlinux with 'pahole --btf_encode_detached', and give that with --debug-info");
	btf__free(btf);
	return NULL;
}
