// SPDX-License-Identifier: GPL-2.0-only
/*
 * A kprobe's breakpoint or jump would put a decoder out of step, so take each out of a copy of
 * code.
 */
#include <string.h>

#include "kprobes.h"
#include "walk.h"

#define KPROBE_TABLE_SIZE	64
#define KPROBE_FLAG_GONE	1
#define KPROBE_FLAG_FTRACE	8
#define JMP32_OPCODE		0xe9
#define JMP32_SIZE		5

struct patch {
	uint64_t address;
	uint8_t original[JMP32_SIZE];
	uint8_t size;
};

static bool read_bytes(struct kt_object object, void *to, size_t size)
{
	return kt_exists(object) && kt_space_read(object.kernel->space, object.address, to, size);
}

static void add_patch(GArray *patches, struct kt_object kprobe)
{
	struct kt_object opcode = kt_member(kprobe, "opcode");
	struct patch patch = { kt_read_or(kt_member(kprobe, "addr"), 0),
			       .size = kt_type_size(&opcode.type) };
	uint8_t first = 0;

	if (kt_read_or(kt_member(kprobe, "flags"), 0) & (KPROBE_FLAG_GONE | KPROBE_FLAG_FTRACE) ||
	    patch.size > sizeof(patch.original) || !read_bytes(opcode, patch.original, patch.size))
		return;
	/* Only x86 optimizes a kprobe to a jump. */
	if (patch.size == 1 && *patch.original != JMP32_OPCODE &&
	    kt_space_read(kprobe.kernel->space, patch.address, &first, 1) &&
	    first == JMP32_OPCODE &&
	    read_bytes(kt_member(kt_container_of(kprobe, "optimized_kprobe", "kp"), "optinsn.copied_insn"),
		       patch.original + 1, JMP32_SIZE - 1))
		patch.size = JMP32_SIZE;
	g_array_append_val(patches, patch);
}

static GArray *find_patches(struct kt_kernel *kernel)
{
	struct kt_object table = kt_variable(kernel, "kprobe_table");
	GArray *patches = g_array_new(false, false, sizeof(struct patch));

	for (unsigned int i = 0; kt_exists(table) && i < KPROBE_TABLE_SIZE; i++) {
		g_auto(kt_walk) kprobes = kt_hlist(kt_element(table, i), "kprobe", "hlist");

		kt_for_each(kprobe, &kprobes)
			add_patch(patches, kprobe);
	}
	return patches;
}

size_t kt_read_code(struct kt_kernel *kernel, uint64_t start, uint8_t *code, size_t size)
{
	/* The last function of a module reaches up to its data. */
	while (size && !kt_space_read(kernel->space, start, code, size))
		size -= MIN(size, (start + size - 1) % KT_MIN_PAGE_SIZE + 1);
	kernel->kprobes = kernel->kprobes ?: find_patches(kernel);
	for (unsigned int i = 0; i < kernel->kprobes->len; i++) {
		const struct patch *patch = &g_array_index(kernel->kprobes, struct patch, i);
		uint64_t at = patch->address - start;

		if (at < size)
			memcpy(code + at, patch->original, MIN(patch->size, size - at));
	}
	return size;
}
