// SPDX-License-Identifier: GPL-2.0-only
/* Follow the kernel's lists of return hooks and ftrace callbacks, by the dump's own BTF. */
#include <bpf/btf.h>
#include <glib.h>

#include "detours.h"
#include "symtab.h"

#define MAX_BTF		(64 << 20)
#define MAX_DEPTH	4
#define MAX_MEMBERS	65536
#define MAX_NODES	4096
/* FTRACE_OPS_FL_SAVE_REGS */
#define OPS_SAVE_REGS	4

static const struct btf *load_btf(struct kt_detours *detours)
{
	uint64_t start, size;
	void *data;

	if (detours->loaded)
		return detours->btf;
	detours->loaded = true;
	start = kt_symtab_address(detours->symtab, "__start_BTF");
	size = kt_symtab_address(detours->symtab, "__stop_BTF") - start;
	if (!start || !size || size > MAX_BTF)
		return NULL;
	data = g_malloc(size);
	if (kt_space_read(detours->space, start, data, size))
		detours->btf = btf__new(data, size);
	g_free(data);
	return detours->btf;
}

void kt_detours_clear(struct kt_detours *detours)
{
	btf__free(detours->btf);
}

/* Looks in anonymous members too. Damaged types may hold themselves, hence both limits. */
static int64_t member_offset(const struct btf *btf, uint32_t id, const char *wanted, int depth,
			     int *budget)
{
	const struct btf_type *type = btf__type_by_id(btf, id);

	if (!type || !btf_is_composite(type) || depth > MAX_DEPTH)
		return -1;
	for (unsigned int i = 0; i < btf_vlen(type) && --*budget > 0; i++) {
		const struct btf_member *member = &btf_members(type)[i];
		int64_t inner = -1;

		if (!g_strcmp0(btf__name_by_offset(btf, member->name_off), wanted))
			inner = 0;
		else if (!member->name_off)
			inner = member_offset(btf, member->type, wanted, depth + 1, budget);
		if (inner >= 0)
			return btf_member_bit_offset(type, i) / 8 + inner;
	}
	return -1;
}

static bool offset_of(struct kt_detours *detours, const char *type, const char *member,
		      uint64_t *offset)
{
	const struct btf *btf = load_btf(detours);
	int id = btf ? btf__find_by_name_kind(btf, type, BTF_KIND_STRUCT) : -1;
	int budget = MAX_MEMBERS;
	int64_t found = id > 0 ? member_offset(btf, id, member, 0, &budget) : -1;

	*offset = found;
	return found >= 0;
}

static bool current_task(struct kt_detours *detours, uint64_t percpu, uint64_t *task)
{
	const struct kt_ksym *variable = kt_symtab_find(detours->symtab, "", "current_task");
	uint64_t offset = 0;

	/* From 6.2 to 6.14 it is a member of this. */
	if (!variable && offset_of(detours, "pcpu_hot", "current_task", &offset))
		variable = kt_symtab_find(detours->symtab, "", "pcpu_hot");
	return variable && kt_space_word(detours->space, percpu + variable->address + offset, task);
}

uint64_t kt_detours_return(struct kt_detours *detours, uint64_t percpu, uint64_t slot,
			   uint64_t trampoline)
{
	const struct kt_space *space = detours->space;
	uint64_t task, hooks, llist, frame, ret_addr, node, place, address;

	if (!offset_of(detours, "task_struct", "rethooks", &hooks) ||
	    !offset_of(detours, "rethook_node", "llist", &llist) ||
	    !offset_of(detours, "rethook_node", "frame", &frame) ||
	    !offset_of(detours, "rethook_node", "ret_addr", &ret_addr) ||
	    !current_task(detours, percpu, &task))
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

uint64_t kt_detours_original(struct kt_detours *detours, uint64_t address)
{
	uint64_t link = kt_symtab_address(detours->symtab, "ftrace_ops_list");
	uint64_t next, flags, trampoline, trampoline_size, ops, start, size, set;
	const struct kt_space *space = detours->space;

	if (!link || !offset_of(detours, "ftrace_ops", "next", &next) ||
	    !offset_of(detours, "ftrace_ops", "flags", &flags) ||
	    !offset_of(detours, "ftrace_ops", "trampoline", &trampoline) ||
	    !offset_of(detours, "ftrace_ops", "trampoline_size", &trampoline_size))
		return 0;
	for (int i = 0; i < MAX_NODES && kt_space_word(space, link, &ops) && ops; i++) {
		if (!kt_space_word(space, ops + trampoline, &start) ||
		    !kt_space_word(space, ops + trampoline_size, &size) ||
		    !kt_space_word(space, ops + flags, &set))
			break;
		if (address - start < size)
			return address - start +
			       kt_symtab_address(detours->symtab, set & OPS_SAVE_REGS ?
						 "ftrace_regs_caller" : "ftrace_caller");
		link = ops + next;
	}
	return 0;
}
