// SPDX-License-Identifier: GPL-2.0-only
/* Follow the kernel's lists of return hooks and ftrace callbacks, by the dump's own BTF. */
#include <glib.h>

#include "btf_types.h"
#include "trampolines.h"

#define MAX_BTF		(64 << 20)
#define MAX_NODES	4096
/* FTRACE_OPS_FL_SAVE_REGS */
#define OPS_SAVE_REGS	4

static const struct btf *load_btf(struct kt_trampolines *trampolines)
{
	uint64_t start, size;
	void *data;

	if (trampolines->loaded)
		return trampolines->btf;
	trampolines->loaded = true;
	start = kt_symtab_address(trampolines->symtab, "__start_BTF");
	size = kt_symtab_address(trampolines->symtab, "__stop_BTF") - start;
	if (!start || !size || size > MAX_BTF)
		return NULL;
	data = g_malloc(size);
	if (kt_space_read(trampolines->space, start, data, size))
		trampolines->btf = btf__new(data, size);
	g_free(data);
	return trampolines->btf;
}

void kt_trampolines_clear(struct kt_trampolines *trampolines)
{
	btf__free(trampolines->btf);
}

static bool offset_of(struct kt_trampolines *trampolines, const char *type, const char *member,
		      uint64_t *offset)
{
	const struct btf *btf = load_btf(trampolines);
	int id = btf ? btf__find_by_name_kind(btf, type, BTF_KIND_STRUCT) : -1;
	struct kt_member found;

	if (id <= 0 || !kt_btf_member(btf, btf__type_by_id(btf, id), member, &found))
		return false;
	*offset = found.bit_offset / 8;
	return true;
}

static bool current_task(struct kt_trampolines *trampolines, uint64_t percpu, uint64_t *task)
{
	const struct kt_ksym *variable = kt_symtab_find(trampolines->symtab, "", "current_task");
	uint64_t offset = 0;

	/* From 6.2 to 6.14 it is a member of this. */
	if (!variable && offset_of(trampolines, "pcpu_hot", "current_task", &offset))
		variable = kt_symtab_find(trampolines->symtab, "", "pcpu_hot");
	return variable && kt_space_word(trampolines->space, percpu + variable->address + offset, task);
}

uint64_t kt_trampolines_return(struct kt_trampolines *trampolines, uint64_t percpu, uint64_t slot,
			   uint64_t trampoline)
{
	const struct kt_space *space = trampolines->space;
	uint64_t task, hooks, llist, frame, ret_addr, node, place, address;

	if (!offset_of(trampolines, "task_struct", "rethooks", &hooks) ||
	    !offset_of(trampolines, "rethook_node", "llist", &llist) ||
	    !offset_of(trampolines, "rethook_node", "frame", &frame) ||
	    !offset_of(trampolines, "rethook_node", "ret_addr", &ret_addr) ||
	    !current_task(trampolines, percpu, &task))
		return 0;
	/* The head and each node start with the pointer to the next. */
	node = task + hooks;
	for (int i = 0; i < MAX_NODES && kt_space_word(space, node, &node) && node; i++) {
		if (!kt_space_word(space, node - llist + frame, &place) ||
		    !kt_space_word(space, node - llist + ret_addr, &address))
			break;
		/* Of several probes on one function, only the first saw the caller. */
		if (place == slot && address != trampoline)
			return address;
	}
	return 0;
}

uint64_t kt_trampolines_original(struct kt_trampolines *trampolines, uint64_t address)
{
	uint64_t link = kt_symtab_address(trampolines->symtab, "ftrace_ops_list");
	uint64_t next, flags, trampoline, trampoline_size, ops, start, size, set;
	const struct kt_space *space = trampolines->space;

	if (!link || !offset_of(trampolines, "ftrace_ops", "next", &next) ||
	    !offset_of(trampolines, "ftrace_ops", "flags", &flags) ||
	    !offset_of(trampolines, "ftrace_ops", "trampoline", &trampoline) ||
	    !offset_of(trampolines, "ftrace_ops", "trampoline_size", &trampoline_size))
		return 0;
	for (int i = 0; i < MAX_NODES && kt_space_word(space, link, &ops) && ops; i++) {
		if (!kt_space_word(space, ops + trampoline, &start) ||
		    !kt_space_word(space, ops + trampoline_size, &size) ||
		    !kt_space_word(space, ops + flags, &set))
			break;
		if (address - start < size)
			return address - start +
			       kt_symtab_address(trampolines->symtab, set & OPS_SAVE_REGS ?
						 "ftrace_regs_caller" : "ftrace_caller");
		link = ops + next;
	}
	return 0;
}
