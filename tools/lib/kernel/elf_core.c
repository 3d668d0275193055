// SPDX-License-Identifier: GPL-2.0-only
/* libelf reads only whole files, and a flattened one lies in pieces. */
#include <string.h>

#include "elf_core.h"
#include "error.h"

static void add_segment(struct kt_elf_core *core, Elf64_Phdr segment, const struct kt_file *file,
			struct kt_notes *notes)
{
	uint64_t present = MIN(segment.p_filesz, file->size - MIN(file->size, segment.p_offset));

	core->cut_short |= present < segment.p_filesz;
	segment.p_filesz = present;
	if (segment.p_type == PT_NOTE)
		kt_notes_read(notes, file, segment.p_offset, present);
	else if (segment.p_type == PT_LOAD)
		g_array_append_val(core->loads, segment);
}

/* A count that does not fit the header is in that of the first section. */
static uint32_t count_segments(const struct kt_file *file, const Elf64_Ehdr *header)
{
	Elf64_Shdr first = { 0 };

	if (header->e_phnum != PN_XNUM)
		return header->e_phnum;
	kt_file_read(file, &first, sizeof(first), header->e_shoff);
	return MIN(first.sh_info, KT_MAX_SEGMENTS);
}

int kt_elf_core_read(struct kt_elf_core *core, const struct kt_file *file, const char *name,
		     struct kt_notes *notes)
{
	Elf64_Phdr segment;
	Elf64_Ehdr header;
	bool sound = kt_file_read(file, &header, sizeof(header), 0) == sizeof(header);

	*core = (struct kt_elf_core){ .loads = g_array_new(false, false, sizeof(segment)) };
	if (sound &&
	    (header.e_ident[EI_CLASS] == ELFCLASS32 || header.e_ident[EI_DATA] == ELFDATA2MSB))
		return kt_fail(EPROTONOSUPPORT, "%s is of a 32-bit or a big-endian machine; this tool reads x86-64 and arm64",
			       name);
	if (sound && header.e_type != ET_CORE)
		return kt_fail(EBADMSG, "%s is not a crash dump, but another kind of ELF file; a vmlinux goes after --debug-info",
			       name);
	for (uint32_t i = 0, count = sound ? count_segments(file, &header) : 0; sound && i < count;
	     i++) {
		sound = kt_file_read(file, &segment, sizeof(segment),
				     header.e_phoff + i * sizeof(segment)) == sizeof(segment);
		if (sound)
			add_segment(core, segment, file, notes);
	}
	if (!sound || !core->loads->len)
		return kt_fail(EBADMSG, "%s is cut short or damaged in its headers", name);
	return 0;
}
