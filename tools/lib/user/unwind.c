// SPDX-License-Identifier: GPL-2.0-only
/*
 * Unwind a user stack by the call frame information of its files. No address was recorded: each
 * register and each word is a place in a file, a place in the stack, or unknown.
 */
#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "binary.h"
#include "unwind.h"

#define MAX_FRAMES	256
/* Each keeps a file open. */
#define MAX_BINARIES	256
#define NR_REGISTERS	32
#define UNKNOWN		0xfff0

struct kt_unwinder {
	GHashTable *binaries;	/* The key has the bytes of a struct ktrace_user_file. */
	GArray *frames;
	unsigned int sp, fp;	/* These are their numbers in DWARF. */
};

struct value {
	uint16_t target;
	uint32_t offset;
};

struct registers {
	struct value pc, all[NR_REGISTERS];
	bool exact;		/* The pc is no return address. */
};

struct walk {
	struct kt_unwinder *unwinder;
	const struct ktrace_user_stack *stack;
	const struct ktrace_user_file *files[KTRACE_MAX_USER_FILES];
	struct kt_binary *binaries[KTRACE_MAX_USER_FILES];
	uint32_t pid;
	struct registers at;
};

enum step { STEP_FAILED, STEP_MADE, STEP_WAS_LAST };

static const struct value unknown = { UNKNOWN, 0 };

struct kt_unwinder *kt_unwinder_new(unsigned int machine)
{
	struct kt_unwinder *unwinder = g_new(struct kt_unwinder, 1);

	*unwinder = (struct kt_unwinder){
		g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
				      kt_binary_close),
		g_array_new(false, false, sizeof(struct ktrace_user_frame)),
		machine == EM_AARCH64 ? 31 : 7, machine == EM_AARCH64 ? 29 : 6,
	};
	return unwinder;
}

void kt_unwinder_free(struct kt_unwinder *unwinder)
{
	g_hash_table_destroy(unwinder->binaries);
	g_array_unref(unwinder->frames);
	g_free(unwinder);
}

static bool find_files(struct walk *walk)
{
	const struct ktrace_user_stack *stack = walk->stack;
	size_t at = sizeof(*stack) + stack->nr_words * sizeof(*stack->words);

	if (at > stack->size || stack->nr_files > KTRACE_MAX_USER_FILES)
		return false;
	for (unsigned int i = 0; i < stack->nr_files; i++) {
		const struct ktrace_user_file *file = (const void *)((const char *)stack + at);

		at += sizeof(*file);
		if (at > stack->size || !file->text_size || file->text_size % sizeof(uint64_t) ||
		    file->text_size > stack->size - at || file->text[file->text_size - 1] ||
		    !strchr(file->text, ':') || file->build_id_size > KTRACE_MAX_BUILD_ID)
			return false;
		at += file->text_size;
		walk->files[i] = file;
	}
	return true;
}

static struct kt_binary *binary_of(struct walk *walk, unsigned int index)
{
	const struct ktrace_user_file *file = walk->files[index];
	struct kt_binary **binary = &walk->binaries[index];
	g_autoptr(GBytes) key = NULL;

	if (*binary)
		return *binary;
	key = g_bytes_new(file, sizeof(*file) + file->text_size);
	*binary = g_hash_table_lookup(walk->unwinder->binaries, key);
	if (!*binary) {
		*binary = kt_binary_open(file, walk->pid);
		g_hash_table_insert(walk->unwinder->binaries, g_bytes_ref(key), *binary);
	}
	return *binary;
}

static struct value in_slot(const struct walk *walk, uint32_t slot)
{
	for (unsigned int i = 0; i < walk->stack->nr_words; i++)
		if (walk->stack->words[i].slot == slot)
			return (struct value){ walk->stack->words[i].target,
					       walk->stack->words[i].offset };
	return unknown;
}

static struct value load(const struct walk *walk, struct value address)
{
	uint32_t slot = address.offset / sizeof(uint64_t);

	return address.target == KTRACE_TARGET_STACK && address.offset % sizeof(uint64_t) == 0 &&
	       slot < KTRACE_SLOT_REGISTER ? in_slot(walk, slot) : unknown;
}

static struct value plus(struct value base, uint64_t amount)
{
	return (struct value){ base.target, base.offset + (uint32_t)amount };
}

static struct value in_register(const struct walk *walk, uint64_t number)
{
	return number < NR_REGISTERS ? walk->at.all[number] : unknown;
}

static bool is_code(const struct walk *walk, struct value value)
{
	return value.target < walk->stack->nr_files || value.target == KTRACE_TARGET_VDSO ||
	       value.target == KTRACE_TARGET_OTHER;
}

/*
 * What compilers and C libraries write needs no more than the top of DWARF's stack. The rule
 * of a register gives where that is saved, unless it says that it gives the value.
 */
static struct value evaluate(const struct walk *walk, const Dwarf_Op *ops, size_t count,
			     struct value cfa, bool of_register)
{
	struct value top = unknown;

	for (const Dwarf_Op *op = ops; op < ops + count; op++) {
		if (op->atom == DW_OP_call_frame_cfa)
			top = cfa;
		else if (op->atom == DW_OP_plus_uconst)
			top = plus(top, op->number);
		else if (op->atom == DW_OP_bregx)
			top = plus(in_register(walk, op->number), op->number2);
		else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
			top = plus(in_register(walk, op->atom - DW_OP_breg0), op->number);
		else if (op->atom == DW_OP_deref)
			top = load(walk, top);
		else if (op->atom == DW_OP_regx)
			return in_register(walk, op->number);
		else
			return op->atom == DW_OP_stack_value ? top : unknown;
	}
	return of_register ? load(walk, top) : top;
}

/* Only the innermost function can have put nothing on the stack. */
static enum step move_to(struct walk *walk, const struct registers *caller)
{
	struct value sp = caller->all[walk->unwinder->sp];

	if (!is_code(walk, caller->pc) || sp.target != KTRACE_TARGET_STACK ||
	    sp.offset < walk->at.all[walk->unwinder->sp].offset + !walk->at.exact)
		return STEP_FAILED;
	walk->at = *caller;
	return STEP_MADE;
}

static enum step step_by_rules(struct walk *walk, Dwarf_Frame *rules)
{
	struct registers caller = walk->at;
	int return_column = dwarf_frame_info(rules, NULL, NULL, &caller.exact);
	Dwarf_Op room[3], *ops;
	struct value cfa;
	size_t count;

	if (return_column < 0 || return_column >= NR_REGISTERS ||
	    dwarf_frame_cfa(rules, &ops, &count))
		return STEP_FAILED;
	cfa = evaluate(walk, ops, count, unknown, false);
	for (int i = 0; i <= return_column; i++) {
		if (dwarf_frame_register(rules, i, room, &ops, &count))
			return STEP_FAILED;
		if (count)
			caller.all[i] = evaluate(walk, ops, count, cfa, true);
		else if (i == return_column && ops)
			return STEP_WAS_LAST;
	}
	caller.all[walk->unwinder->sp] = cfa;
	caller.pc = caller.all[return_column];
	return move_to(walk, &caller);
}

/*
 * On both architectures, the frame pointer points to the caller's, and then to the return address.
 */
static enum step step_by_frame_pointer(struct walk *walk)
{
	struct registers caller = walk->at;
	struct value *fp = &caller.all[walk->unwinder->fp];

	caller.exact = false;
	caller.pc = load(walk, plus(*fp, sizeof(uint64_t)));
	caller.all[walk->unwinder->sp] = plus(*fp, 2 * sizeof(uint64_t));
	*fp = load(walk, *fp);
	return move_to(walk, &caller);
}

/* Returns the rules for leaving that frame, if there are any. */
static Dwarf_Frame *add_frames(struct walk *walk)
{
	static const struct ktrace_user_frame vdso = { "[vdso]", "[vdso]" },
					      other = { "[generated code]", "[generated code]" };
	struct value pc = walk->at.pc;
	const struct kt_site *site;

	if (pc.target >= walk->stack->nr_files) {
		g_array_append_vals(walk->unwinder->frames,
				    pc.target == KTRACE_TARGET_VDSO ? &vdso : &other, 1);
		return NULL;
	}
	site = kt_binary_site(binary_of(walk, pc.target), pc.offset, walk->at.exact);
	g_array_append_vals(walk->unwinder->frames, site->frames->data, site->frames->len);
	return site->rules;
}

/* Returns the KTRACE_STACK_* flags of the frames that it adds. */
static uint32_t walk_frames(struct walk *walk)
{
	uint32_t flags = 0;

	for (unsigned int i = 0; i < NR_REGISTERS; i++)
		walk->at.all[i] = in_slot(walk, KTRACE_SLOT_REGISTER + i);
	walk->at.all[walk->unwinder->sp] = (struct value){ KTRACE_TARGET_STACK, 0 };
	walk->at.pc = in_slot(walk, KTRACE_SLOT_PC);
	walk->at.exact = true;
	if (!is_code(walk, walk->at.pc))
		return walk->stack->nr_words || walk->stack->flags ? KTRACE_STACK_DOUBTFUL : 0;

	for (unsigned int depth = 0; depth < MAX_FRAMES; depth++) {
		Dwarf_Frame *rules = add_frames(walk);
		enum step step = rules ? step_by_rules(walk, rules) : STEP_FAILED;

		if (step == STEP_WAS_LAST)
			return flags;
		if (step == STEP_MADE)
			continue;
		if (step_by_frame_pointer(walk) == STEP_FAILED)
			return flags |
			       (walk->stack->flags & KTRACE_STACK_CUT ?: KTRACE_STACK_DOUBTFUL);
		flags = KTRACE_STACK_DOUBTFUL;
	}
	return flags | KTRACE_STACK_CUT;
}

struct ktrace_user_frames kt_unwind_user(struct kt_unwinder *unwinder,
					 const struct ktrace_user_stack *stack, uint32_t pid)
{
	struct walk walk = { .unwinder = unwinder, .stack = stack, .pid = pid };
	uint32_t flags;

	g_array_set_size(unwinder->frames, 0);
	if (g_hash_table_size(unwinder->binaries) > MAX_BINARIES)
		g_hash_table_remove_all(unwinder->binaries);
	flags = find_files(&walk) ? walk_frames(&walk) : KTRACE_STACK_DOUBTFUL;
	return (struct ktrace_user_frames){
		(const void *)unwinder->frames->data, unwinder->frames->len, flags,
	};
}
