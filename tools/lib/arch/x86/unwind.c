// SPDX-License-Identifier: GPL-2.0-only
/*
 * Walk x86-64 stacks by ORC, or by rules made up for frame pointers. The rules themselves
 * say where a backtrace crosses to another stack, so nothing here needs to know where stacks
 * lie. Damage shows as an address that is not code, or as a frame that was seen before.
 */
#include <inttypes.h>
#include <string.h>

#include "code.h"
#include "arch/trampolines.h"
#include "error.h"
#include "kernel/bpf_symbols.h"
#include "kernel/modules.h"
#include "operation.h"
#include "prologue.h"
#include "unwind.h"

#define FRAME_POINTERS	0
#define WORD		8
#define INT3_FILLING	0xcccccccc
#define CALL_OPCODE	0xe8
#define RETPOLINE_SIZE	32
#define PRSTATUS_REGS	112
#define LOWEST_MODULE	0xffffffffa0000000

static const struct kt_register registers[] = {
	{ "ip", IP * WORD }, { "sp", SP * WORD }, { "flags", FLAGS * WORD }, { "bp", BP * WORD },
	{ "ax", AX * WORD }, { "bx", BX * WORD }, { "cx", CX * WORD }, { "dx", DX * WORD },
	{ "si", SI * WORD }, { "di", DI * WORD }, { "r8", R8 * WORD }, { "r9", R9 * WORD },
	{ "r10", R10 * WORD }, { "r11", R11 * WORD }, { "r12", R12 * WORD }, { "r13", R13 * WORD },
	{ "r14", R14 * WORD }, { "r15", R15 * WORD }, { NULL },
};

struct unwinder {
	struct kt_kernel *kernel;
	const struct kt_space *space;
	const struct kt_symtab *symtab;
	struct kt_trampolines trampolines;
	GArray *tables;
	GHashTable *rules;	/* that were found in them, by address */
	int version;		/* of ORC, or FRAME_POINTERS */
	char *refusal;		/* why there is no version */
	uint64_t generated;	/* code that is made at run time lies above this */
};

struct walk {
	struct unwinder *unwinder;
	struct kt_object task;
	uint64_t saved;		/* where this frame's registers were found, or 0 */
	uint64_t regs[NR_REGS];	/* IP, SP and BP are always this frame's */
	bool have_regs;		/* and so are the others */
	bool exact;
	bool done;
	char *note;
	GHashTable *seen;	/* stack pointers */
};

static bool stop(struct walk *walk, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Keeps an earlier note, which may be the cause. Returns false. */
static bool stop(struct walk *walk, const char *format, ...)
{
	g_autofree char *earlier = walk->note, *why = NULL;
	va_list arguments;

	va_start(arguments, format);
	why = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	walk->note = earlier ? g_strconcat(earlier, "; ", why, NULL) : g_steal_pointer(&why);
	return false;
}

static bool read_stack(struct walk *walk, uint64_t address, uint64_t *words, size_t count)
{
	return kt_space_read(walk->unwinder->space, address, words, count * WORD) ||
	       stop(walk, "the stack cannot be read at 0x%" PRIx64, address);
}

static const struct kt_orc_table *find_table(const struct unwinder *unwinder, uint64_t address)
{
	for (unsigned int i = 0; i < unwinder->tables->len; i++) {
		const struct kt_orc_table *table =
			&g_array_index(unwinder->tables, struct kt_orc_table, i);

		if (address - table->start < table->size)
			return table;
	}
	return NULL;
}

static bool may_be_generated(const struct unwinder *unwinder, uint64_t address)
{
	uint8_t byte;

	return address >= unwinder->generated && kt_space_read(unwinder->space, address, &byte, 1);
}

/* In a function with a frame pointer, as BPF programs are too; and before it has set one. */
static const struct kt_orc linked = {
	2 * WORD, -2 * WORD, KT_ORC_BP, KT_ORC_PREV_SP, KT_ORC_CALL, false
}, called = {
	WORD, 0, KT_ORC_SP, KT_ORC_UNDEFINED, KT_ORC_CALL, false
};

/* Entry code points the frame pointer at the registers that it saved, plus one; or clears it. */
static struct kt_orc frame_pointer_rule(const struct walk *walk, bool is_code)
{
	const struct unwinder *unwinder = walk->unwinder;
	uint64_t bp = walk->regs[BP];
	enum ktrace_frame frame = is_code ? KTRACE_FRAME_LINKED : KTRACE_FRAME_NONE;
	struct kt_orc orc = called;

	if (walk->exact && is_code)
		frame = kt_x86_code.frame_at(unwinder->space, unwinder->symtab, walk->regs[IP]);
	if (frame == KTRACE_FRAME_PUSHED)
		orc.sp_offset += WORD;
	else if (frame == KTRACE_FRAME_LINKED && bp & 1)
		orc = (struct kt_orc){ -1, 0, KT_ORC_BP, KT_ORC_UNDEFINED, KT_ORC_REGS, true };
	else if (frame == KTRACE_FRAME_LINKED && bp)
		orc = linked;
	else if (frame == KTRACE_FRAME_LINKED)
		orc.type = KT_ORC_END;
	return orc;
}

/* After a jump to memory that is unmapped, freed or no code, nothing has run there. */
static bool is_dead_end(const struct walk *walk)
{
	struct kt_kernel *kernel = walk->unwinder->kernel;
	const struct kt_module_part *part;
	uint32_t code;

	if (!walk->exact || kt_is_code(kernel, walk->regs[IP]))
		return false;
	return walk->regs[IP] < walk->unwinder->generated ||
	       kt_kernel_module_at(kernel, walk->regs[IP], &part) ||
	       !kt_space_read(kernel->space, walk->regs[IP], &code, sizeof(code)) ||
	       code == INT3_FILLING;
}

static bool find_rule(struct walk *walk, struct kt_orc *orc)
{
	struct unwinder *unwinder = walk->unwinder;
	uint64_t ip = walk->regs[IP], address = ip - !walk->exact;
	const struct kt_orc *known = g_hash_table_lookup(unwinder->rules,
							 GSIZE_TO_POINTER(address));
	const struct kt_orc_table *table;
	bool is_generated;

	if (known) {
		*orc = *known;
		return true;
	}
	table = find_table(unwinder, address);
	if ((!table || kt_is_freed_init(unwinder->kernel, address)) && is_dead_end(walk)) {
		*orc = called;
		return true;
	}
	is_generated = !table && may_be_generated(unwinder, address);
	if (unwinder->version == FRAME_POINTERS ||
	    (is_generated && kt_bpf_symbol_at(unwinder->kernel, address))) {
		*orc = frame_pointer_rule(walk, table || is_generated);
		return true;
	}
	if (is_generated) {
		address = kt_trampolines_original(&unwinder->trampolines, address);
		table = address ? find_table(unwinder, address) : NULL;
	}
	if (table && table->count) {
		if (!kt_orc_find(unwinder->space, table, unwinder->version, address, orc))
			return stop(walk,
				    "the ORC table is damaged at the entry for 0x%" PRIx64, ip);
		g_hash_table_insert(unwinder->rules, GSIZE_TO_POINTER(address),
				    g_memdup2(orc, sizeof(*orc)));
		return true;
	}
	*orc = table || is_generated ? linked : called;
	if (ip && !walk->note)
		stop(walk, "0x%" PRIx64 " has no ORC entry, so the frames after it are guesses",
		     ip);
	return true;
}

/* The guess stands only if it leads to a call of this very function. */
static bool guess_rule(const struct walk *walk, struct kt_orc *orc)
{
	const struct kt_space *space = walk->unwinder->space;
	const uint64_t *regs = walk->regs;
	const struct kt_ksym *function = kt_symtab_at(walk->unwinder->symtab,
						      regs[IP] - !walk->exact);
	uint64_t caller;

	return function && kt_orc_from_prologue(space, function->address, regs[IP], orc) &&
	       kt_space_word(space,
			     regs[orc->sp_reg == KT_ORC_BP ? BP : SP] + orc->sp_offset - WORD,
			     &caller) &&
	       kt_returns_from(space, caller, function->address);
}

/* The tables have no rule for a retpoline. Past its inner call, one more word is on the stack. */
static void use_retpoline_rule(const struct walk *walk, struct kt_orc *orc)
{
	uint64_t ip = walk->regs[IP], start = ip - ip % RETPOLINE_SIZE;
	const struct kt_ksym *symbol = kt_symtab_at(walk->unwinder->symtab, ip);
	uint8_t opcode;

	if (!walk->exact || !symbol || !g_str_has_prefix(symbol->name, "__x86_indirect_thunk_") ||
	    !kt_space_read(walk->unwinder->space, start, &opcode, 1))
		return;
	*orc = called;
	if (ip != start && opcode == CALL_OPCODE)
		orc->sp_offset += WORD;
}

/* Where the frame ends: above its return address, or at the registers that were saved. */
static bool find_base(struct walk *walk, const struct kt_orc *orc, uint64_t *base)
{
	static const int saved[] = {
		[KT_ORC_AX] = AX, [KT_ORC_DX] = DX, [KT_ORC_DI] = DI,
		[KT_ORC_R10] = R10, [KT_ORC_R13] = R13,
	};

	switch (orc->sp_reg) {
	case KT_ORC_SP:
		*base = walk->regs[SP] + orc->sp_offset;
		return true;
	case KT_ORC_BP:
		*base = walk->regs[BP] + orc->sp_offset;
		return true;
	case KT_ORC_BP_INDIRECT:
		return read_stack(walk, walk->regs[BP] + orc->sp_offset, base, 1);
	case KT_ORC_SP_INDIRECT:
		if (!read_stack(walk, walk->regs[SP], base, 1))
			return false;
		*base += orc->sp_offset;
		return true;
	case KT_ORC_AX:
	case KT_ORC_DX:
	case KT_ORC_DI:
	case KT_ORC_R10:
	case KT_ORC_R13:
		*base = walk->regs[saved[orc->sp_reg]];
		return walk->have_regs ||
		       stop(walk, "0x%" PRIx64 " needs a register that was not saved",
			    walk->regs[IP]);
	default:
		return stop(walk, "the ORC entry for 0x%" PRIx64 " is damaged", walk->regs[IP]);
	}
}

static bool in_user_mode(const uint64_t *regs)
{
	return (regs[CS] & 3) == 3 && (int64_t)regs[IP] >= 0;
}

static bool pop_frame(struct walk *walk, const struct kt_orc *orc, uint64_t base)
{
	uint64_t *regs = walk->regs;
	int first = orc->type == KT_ORC_REGS ? 0 : IP;

	walk->saved = orc->type == KT_ORC_REGS ? base : 0;
	if (orc->type == KT_ORC_CALL) {
		walk->have_regs = false;
		regs[SP] = base;
		return read_stack(walk, base - WORD, &regs[IP], 1);
	}
	/* After a partial frame, the other registers are as known as they were. */
	walk->have_regs |= orc->type == KT_ORC_REGS;
	if (!read_stack(walk, base, regs + first, NR_REGS - first))
		return false;
	/* A kernel thread's stack ends with registers that are all zero. */
	walk->done = in_user_mode(regs) ||
		     (walk->unwinder->version == FRAME_POINTERS && !regs[IP] && !regs[CS]);
	return walk->done || (!(regs[CS] & 3) && (uint16_t)regs[CS]) ||
	       stop(walk, "the registers saved at 0x%" PRIx64 " are damaged", base);
}

static bool restore_bp(struct walk *walk, const struct kt_orc *orc, uint64_t base, uint64_t old_bp)
{
	switch (orc->bp_reg) {
	case KT_ORC_UNDEFINED:
		return true;
	case KT_ORC_PREV_SP:
		return read_stack(walk, base + orc->bp_offset, &walk->regs[BP], 1);
	case KT_ORC_BP:
		return read_stack(walk, old_bp + orc->bp_offset, &walk->regs[BP], 1);
	default:
		return stop(walk, "an ORC entry is damaged");
	}
}

static bool undo_return_hooks(struct walk *walk)
{
	struct kt_trampolines *trampolines = &walk->unwinder->trampolines;
	uint64_t *regs = walk->regs;

	if (!kt_trampolines_hooked(trampolines, regs[IP]))
		return true;
	walk->exact = false;
	regs[IP] = kt_trampolines_return(trampolines, walk->task, regs[SP] - WORD, regs[IP]);
	return regs[IP] ||
	       stop(walk, "the caller behind a return hook is lost, or the kernel has no BTF");
}

/* Returns true if there is another frame. */
static bool step(struct walk *walk)
{
	uint64_t *regs = walk->regs, old_bp = regs[BP], base = 0;
	struct kt_orc orc;

	if (!find_rule(walk, &orc))
		return false;
	if (orc.type == KT_ORC_END || orc.type == KT_ORC_NO_RULE)
		use_retpoline_rule(walk, &orc);
	if (orc.type == KT_ORC_END)
		return false;
	if (orc.type == KT_ORC_NO_RULE && !guess_rule(walk, &orc))
		return stop(walk, "the ORC table has no rule for 0x%" PRIx64, regs[IP]);
	walk->exact = orc.signal;
	if (!find_base(walk, &orc, &base) || !pop_frame(walk, &orc, base) || walk->done ||
	    !restore_bp(walk, &orc, base, old_bp) || !undo_return_hooks(walk))
		return false;
	if (!g_hash_table_add(walk->seen, GSIZE_TO_POINTER(regs[SP])))
		return stop(walk, "the stack is damaged: it loops at 0x%" PRIx64, regs[SP]);
	/* An exception may be for a jump to nowhere, but nothing returns there. */
	if (orc.type == KT_ORC_CALL && !find_table(walk->unwinder, regs[IP] - 1) &&
	    !may_be_generated(walk->unwinder, regs[IP] - 1))
		return stop(walk,
			    "the stack is damaged: 0x%" PRIx64 " at 0x%" PRIx64 " is not code",
			    regs[IP], base - WORD);
	return true;
}

static char *walk_frames(struct walk *walk, GArray *frames)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	walk->seen = seen;
	for (bool more = undo_return_hooks(walk); more; more = step(walk)) {
		struct kt_frame frame = { walk->regs[IP], walk->exact, walk->regs[SP],
					  walk->saved };

		if (frames->len >= KT_MAX_BACKTRACE) {
			stop(walk, "there are more than %d frames", KT_MAX_BACKTRACE);
			break;
		}
		g_array_append_val(frames, frame);
		if (walk->unwinder->refusal)
			return g_strdup(walk->unwinder->refusal);
	}
	return walk->note;
}

static char *unwind(void *context, const void *prstatus, uint32_t cpu, GArray *frames)
{
	struct unwinder *unwinder = context;
	struct walk walk = {
		.unwinder = unwinder, .task = kt_current(unwinder->kernel, cpu),
		.have_regs = true, .exact = true,
	};

	memcpy(walk.regs, (const char *)prstatus + PRSTATUS_REGS, sizeof(walk.regs));
	return in_user_mode(walk.regs) ? g_strdup(KT_IN_USER_MODE) :
					 walk_frames(&walk, frames);
}

/* From the struct inactive_task_frame that __switch_to_asm() has left. */
static char *unwind_task(void *unwinder, struct kt_object task, GArray *frames)
{
	struct kt_object frame = kt_struct_at(task.kernel, "inactive_task_frame",
					      kt_read_or(kt_member(task, "thread.sp"), 0));
	struct walk walk = { .unwinder = unwinder, .task = task };
	const struct kt_ksym *function;
	uint64_t *regs = walk.regs;
	char *note;

	if (!kt_read(kt_member(frame, "ret_addr"), &regs[IP]) ||
	    !kt_read(kt_member(frame, "bp"), &regs[BP]) || !regs[IP])
		return g_strdup("its stack is not in the dump");
	regs[SP] = frame.address + kt_type_size(&frame.type);
	/* A task that has yet to run is at the very start of ret_from_fork. */
	function = kt_symtab_at(walk.unwinder->symtab, regs[IP]);
	walk.exact = function && function->address == regs[IP];
	note = walk_frames(&walk, frames);
	/* The registers that it saved there count as the first frame's. */
	if (frames->len)
		g_array_index(frames, struct kt_frame, 0).sp = frame.address;
	return note;
}

static int add_vmlinux(struct unwinder *unwinder, const struct kt_symtab *symtab)
{
	static const char *const ranges[][2] = {
		{ "_stext", "_etext" }, { "_sinittext", "_einittext" },
	};
	struct kt_orc_table table = {
		.ips = kt_symtab_address(symtab, "__start_orc_unwind_ip"),
		.entries = kt_symtab_address(symtab, "__start_orc_unwind"),
	};
	/* Only the ORC unwinder has this function. */
	bool has_orc = kt_symtab_address(symtab, "unwind_module_init");

	table.count = (kt_symtab_address(symtab, "__stop_orc_unwind_ip") - table.ips) / 4;
	if (!table.ips && has_orc)
		kt_orc_search(unwinder->space, symtab, &table);
	for (size_t i = 0; i < G_N_ELEMENTS(ranges); i++) {
		table.start = kt_symtab_address(symtab, ranges[i][0]);
		table.size = kt_symtab_address(symtab, ranges[i][1]) - table.start;
		g_array_append_val(unwinder->tables, table);
	}
	if (!table.ips && has_orc)
		return kt_fail(ENODATA, "the ORC table has no symbol, and is not found");
	if (!table.ips || !table.entries)
		return FRAME_POINTERS;
	return kt_orc_version(unwinder->space, &table,
			      kt_symtab_address(symtab, "__start_orc_header"));
}

static void *open_unwinder(struct kt_kernel *kernel, const GArray *modules)
{
	struct unwinder *unwinder = g_new0(struct unwinder, 1);
	const struct kt_symtab *symtab = kernel->symtab;

	unwinder->kernel = kernel;
	unwinder->space = kernel->space;
	unwinder->symtab = symtab;
	kt_trampolines_init(&unwinder->trampolines, kernel);
	unwinder->rules = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	unwinder->tables = g_array_new(false, false, sizeof(struct kt_orc_table));
	unwinder->generated = MAX(LOWEST_MODULE, symtab->image_end);
	unwinder->version = add_vmlinux(unwinder, symtab);
	if (unwinder->version < 0) {
		unwinder->refusal = g_strdup(ktrace_error());
		kt_note("cannot unwind the CPUs' stacks: %s", unwinder->refusal);
	}
	for (unsigned int i = 0; i < modules->len; i++) {
		const struct ktrace_module_info *module =
			&g_array_index(modules, struct ktrace_module_info, i);
		struct kt_orc_table table = {
			module->start, module->size, module->orc_ips, module->orc_entries,
			module->nr_orc,
		};

		g_array_append_val(unwinder->tables, table);
	}
	return unwinder;
}

static void close_unwinder(void *context)
{
	struct unwinder *unwinder = context;

	g_hash_table_destroy(unwinder->rules);
	g_array_unref(unwinder->tables);
	g_free(unwinder->refusal);
	g_free(unwinder);
}

const struct kt_unwind_ops kt_x86_unwind = {
	.prstatus_size = KT_X86_PRSTATUS_SIZE,
	.prstatus_registers = PRSTATUS_REGS,
	.registers = registers,
	.open = open_unwinder,
	.close = close_unwinder,
	.unwind = unwind,
	.unwind_task = unwind_task,
};
