// SPDX-License-Identifier: GPL-2.0-only
#include <elf.h>

#include "arch/choose.h"
#include "dump_kernel.h"
#include "error.h"
#include "kernel/embedded.h"
#include "kernel/image_search.h"

#define NOTE_NAME_SIZE	12
#define MAX_NOTES	16

static bool read_page(void *context, uint64_t physical, void *page)
{
	struct kt_memory *memory = context;

	return physical / KT_MIN_PAGE_SIZE < memory->nr_pages &&
	       kt_memory_read(memory, physical, page, KT_MIN_PAGE_SIZE);
}

/* The kernel's own copy of the note has a page to itself. */
static void take_note(uint64_t address, const void *page, void *context)
{
	static const char name[] = "VMCOREINFO\0\0OSRELEASE=";
	const Elf64_Nhdr *note = page;
	GPtrArray *found = context;

	if (note->n_namesz == sizeof("VMCOREINFO") && !memcmp(note + 1, name, sizeof(name) - 1) &&
	    found->len < MAX_NOTES)
		g_ptr_array_add(found,
				g_strndup((const char *)(note + 1) + NOTE_NAME_SIZE,
					  KT_MIN_PAGE_SIZE - sizeof(*note) - NOTE_NAME_SIZE));
}

static struct kt_space *open_space(struct kt_memory *memory, const char *vmcoreinfo,
				   const struct kt_arch **arch)
{
	const struct kt_physical physical = { .read = read_page, .context = memory };

	*arch = kt_arch_of_dump(&(struct kt_space){ .vmcoreinfo = vmcoreinfo });
	return *arch ? kt_virtual_new(&physical, &(*arch)->paging, vmcoreinfo) : NULL;
}

/*
 * RAM outlasts a reset, and so may the note of an earlier boot. Where the file has the registers,
 * the note of this boot is that whose kernel has the code of some CPU.
 */
static unsigned int rate_note(struct kt_memory *memory, const char *vmcoreinfo)
{
	const struct kt_arch *arch;
	g_autofree struct kt_space *space = open_space(memory, vmcoreinfo, &arch);
	uint64_t start, end, pc;

	if (!space || !kt_image_bounds(space, &start, &end) || !kt_space_word(space, start, &pc))
		return 0;
	for (unsigned int cpu = 0; cpu < kt_notes_nr_cpus(&memory->notes); cpu++) {
		const char *status = kt_notes_prstatus(&memory->notes, cpu,
						       arch->unwind->prstatus_size);

		if (!status)
			continue;
		memcpy(&pc, status + arch->unwind->prstatus_registers +
		       arch->operations->program_counter * sizeof(pc), sizeof(pc));
		if (pc >= start && pc < end)
			return 2;
	}
	return 1;
}

void kt_dump_search_vmcoreinfo(struct kt_memory *memory)
{
	g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
	unsigned int best_rating = 0;
	const char *best = NULL;
	bool is_tie = false;

	if (memory->notes.vmcoreinfo)
		return;
	kt_memory_scan(memory, take_note, found);
	for (unsigned int i = 0; i < found->len; i++) {
		unsigned int rating = rate_note(memory, found->pdata[i]);

		if (best && rating == best_rating && strcmp(best, found->pdata[i]) != 0)
			is_tie = true;
		if (best && rating <= best_rating)
			continue;
		best = found->pdata[i];
		best_rating = rating;
		is_tie = false;
	}
	memory->notes.vmcoreinfo = is_tie ? NULL : g_strdup(best);
}

struct kt_kernel *kt_dump_kernel(struct kt_memory *memory, const char *debug_info,
				 const struct kt_arch **arch)
{
	const char *vmcoreinfo = memory->notes.vmcoreinfo;
	struct kt_kernel *kernel;
	struct kt_space *space;

	if (!vmcoreinfo) {
		kt_set_error(ENODATA, "%s has no VMCOREINFO",
			     memory->plain ? "a RAM image" : "the dump");
		return NULL;
	}
	space = open_space(memory, vmcoreinfo, arch);
	if (!space)
		return NULL;
	kernel = kt_kernel_new(space, &kt_embedded_source);
	kernel->notes = &memory->notes;
	kernel->debug_info = debug_info;
	kernel->owner = space;
	kernel->release = g_free;
	return kernel;
}
