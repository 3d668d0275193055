// SPDX-License-Identifier: GPL-2.0-only
/* Follow the kernel's lists of return hooks and ftrace callbacks, by the dump's own BTF. */
#include <glib.h>

#include "btf_types.h"
#include "trampolines.h"

#define MAX_BTF		(64 << 20)
#define MAX_NODES	4096
#define SHADOW_STACK_SIZE 4096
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

void kt_trampolines_init(struct kt_trampolines *trampolines, const struct kt_space *space,
			 const struct kt_symtab *symtab)
{
	*trampolines = (struct kt_trampolines){
		.space = space,
		.symtab = symtab,
		.rethook = kt_symtab_address(symtab, "arch_rethook_trampoline"),
		.fgraph = kt_symtab_address(symtab, "return_to_handler"),
	};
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

/* What the first return probe to hook @slot found there. The list has the newest first. */
static uint64_t undo_rethook(struct kt_trampolines *trampolines, uint64_t task, uint64_t slot)
{
	const struct kt_space *space = trampolines->space;
	uint64_t hooks, llist, frame, ret_addr, node, place, address = 0;

	if (!offset_of(trampolines, "task_struct", "rethooks", &hooks) ||
	    !offset_of(trampolines, "rethook_node", "llist", &llist) ||
	    !offset_of(trampolines, "rethook_node", "frame", &frame) ||
	    !offset_of(trampolines, "rethook_node", "ret_addr", &ret_addr))
		return 0;
	/* The head and each node start with the pointer to the next. */
	node = task + hooks;
	for (int i = 0; i < MAX_NODES && kt_space_word(space, node, &node) && node; i++)
		if (!kt_space_word(space, node - llist + frame, &place) ||
		    (place == slot && !kt_space_word(space, node - llist + ret_addr, &address)))
			return 0;
	return address;
}

/*
 * Likewise for function_graph, whose stack has the oldest first. From 6.11 on it has other
 * words between its frames, so each word is tried.
 */
static uint64_t undo_fgraph(struct kt_trampolines *trampolines, uint64_t task, uint64_t slot)
{
	const struct kt_space *space = trampolines->space;
	uint64_t member, ret, retp, stack, word;

	if (!offset_of(trampolines, "task_struct", "ret_stack", &member) ||
	    !offset_of(trampolines, "ftrace_ret_stack", "ret", &ret) ||
	    !offset_of(trampolines, "ftrace_ret_stack", "retp", &retp) ||
	    !kt_space_word(space, task + member, &stack))
		return 0;
	for (uint64_t at = stack; at + retp < stack + SHADOW_STACK_SIZE &&
	     kt_space_word(space, at + retp, &word); at += sizeof(word))
		if (word == slot)
			return kt_space_word(space, at + ret, &word) ? word : 0;
	return 0;
}

bool kt_trampolines_hooked(const struct kt_trampolines *trampolines, uint64_t address)
{
	return address && (address == trampolines->rethook || address == trampolines->fgraph);
}

uint64_t kt_trampolines_return(struct kt_trampolines *trampolines, uint64_t percpu, uint64_t slot,
			       uint64_t address)
{
	uint64_t task;

	if (!current_task(trampolines, percpu, &task))
		return 0;
	/* The first hook of one kind found the real address, or the other kind's. */
	for (int i = 0; i < 2 && kt_trampolines_hooked(trampolines, address); i++)
		address = address == trampolines->rethook ? undo_rethook(trampolines, task, slot) :
							    undo_fgraph(trampolines, task, slot);
	return kt_trampolines_hooked(trampolines, address) ? 0 : address;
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
