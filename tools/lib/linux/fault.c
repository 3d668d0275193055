// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "clues.h"
#include "fault.h"
#include "kasan.h"
#include "trap.h"

#define INSTRUCTIONS_BEFORE	6
#define INSTRUCTIONS_AFTER	2
/* An access of 8 bytes may fault in the page after that of its address. */
#define WORD			sizeof(uint64_t)

struct fault {
	struct kt_linux *sys;
	struct ktrace_table *table;
	size_t row;
	const struct kt_trap *trap;
	struct kt_tracer tracer;
	unsigned int frame;	/* that of the tracer's function */
};

static char *place_of(struct kt_kernel *kernel, uint64_t address)
{
	struct kt_name name;

	return kt_kernel_name(kernel, address, &name) ? kt_name_text(&name, false) :
							g_strdup_printf("0x%" PRIx64, address);
}

static void put_register(struct fault *fault, int number)
{
	for (const struct kt_register *reg = fault->sys->arch->unwind->registers; reg->name; reg++)
		if (reg->offset == number * WORD)
			kt_put_text(fault->table, "register", reg->name);
}

static void add_instruction(struct fault *fault, const struct kt_operation *operation, bool faulted)
{
	struct ktrace_table *table = kt_state_table(fault->sys->state, "instruction");
	g_autofree char *place = place_of(fault->sys->kernel, operation->address);
	g_autofree char *target = NULL;
	struct kt_instruction instruction;
	uint8_t code[2 * KT_MAX_INSTRUCTION] = { 0 };
	char *number;

	if (!kt_space_read(fault->sys->kernel->space, operation->address, code, operation->size) ||
	    !fault->sys->arch->code->decode(code, sizeof(code), operation->address, &instruction))
		return;
	number = strrchr(instruction.text, ' ');
	target = instruction.target ?
		 place_of(fault->sys->kernel, operation->target ?: instruction.target) : NULL;
	if (target && number)
		g_strlcpy(number + 1, target,
			  instruction.text + sizeof(instruction.text) - number - 1);
	kt_table_add_row(table);
	kt_put_number(table, "fault", fault->row);
	kt_put_text(table, "place", place);
	kt_put_text(table, "text", instruction.text);
	kt_put_flag(table, "faulted", faulted);
	if (faulted)
		kt_put_text(fault->table, "instruction", instruction.text);
}

static void disassemble(struct fault *fault, const struct kt_function *function)
{
	for (int i = MAX(function->at - INSTRUCTIONS_BEFORE, 0);
	     i < MIN(function->at + INSTRUCTIONS_AFTER + 1, (int)function->operations->len); i++)
		add_instruction(fault, kt_operation(function, i), i == function->at);
}

/* What is used is the member at @offset from the root, or with @whole the struct there. */
static void add_origin(struct fault *fault, const struct kt_origin *origin, int64_t offset,
		       const char *whole)
{
	static const char *const kinds[] = {
		"unknown", "argument", "result", "memory", "constant", "current",
	};
	struct ktrace_table *table = kt_state_table(fault->sys->state, "origin");
	g_autofree char *member = kt_origin_member(fault->sys->kernel, origin, offset, whole);
	g_autofree char *type = origin->type.btf ? kt_type_name(&origin->type) : NULL;

	kt_table_add_row(table);
	kt_put_number(table, "fault", fault->row);
	kt_put_number(table, "frame", fault->frame);
	kt_put_text(table, "kind", kinds[origin->kind]);
	kt_put_text(table, "expression", *origin->text ? origin->text : NULL);
	kt_put_text(table, "c_type", type);
	kt_put(table, "offset", KTRACE_COLUMN_SIGNED, offset);
	kt_put_text(table, "member", member);
	if (origin->is_known) {
		kt_put(table, "value", KTRACE_COLUMN_HEX, origin->value);
		kt_note_address(fault->sys, origin->value);
	}
	if (origin->holder) {
		kt_put(table, "holder", KTRACE_COLUMN_HEX, origin->holder);
		kt_note_holder(fault->sys, origin->holder);
	}
}

static const char *tag_of_target(const struct kt_origin *origin)
{
	struct kt_type target = kt_type_kind(&origin->type) == KT_POINTER ?
				kt_type_target(&origin->type) : (struct kt_type){ 0 };

	return kt_type_kind(&target) == KT_STRUCT ?
	       kt_btf_name(target.btf, kt_type_resolve(&target)->name_off) : NULL;
}

/* A tail call in between may have changed the arguments. */
static bool is_call_of(const struct kt_function *caller, uint64_t start)
{
	const struct kt_operation *call = kt_operation(caller, caller->at);

	return call->flow == KT_FLOW_CALL && (!call->target || call->target == start);
}

/* Add the origin of a value, and for as long as that is an argument go on in the caller. */
static void follow_to_callers(struct fault *fault, struct kt_origin origin, int64_t offset)
{
	g_autoptr(kt_function) caller = NULL;
	const char *whole = NULL;

	for (;;) {
		struct kt_registers registers = kt_entry_registers(&fault->tracer);
		uint64_t start = fault->tracer.function->start;

		add_origin(fault, &origin, (int64_t)((uint64_t)origin.addend + offset), whole);
		if (origin.kind != KT_ORIGIN_ENTRY || ++fault->frame >= fault->trap->nr_frames)
			return;
		g_clear_pointer(&caller, kt_function_free);
		caller = kt_function_at(fault->sys, fault->trap->frames[fault->frame] - 1, false);
		if (!caller || !is_call_of(caller, start))
			return;
		registers.values[origin.reg] = origin.value;
		registers.known |= (uint64_t)origin.is_known << origin.reg;
		offset = tag_of_target(&origin) ? 0 : (int64_t)((uint64_t)origin.addend + offset);
		whole = tag_of_target(&origin) ?: whole;
		kt_tracer_start(&fault->tracer, caller, &registers);
		origin = kt_trace_register(&fault->tracer, origin.reg);
	}
}

static bool is_mapped(const struct fault *fault, uint64_t address)
{
	uint64_t physical;

	return kt_space_translate(fault->sys->kernel->space, address, &physical) != KT_NOT_MAPPED;
}

static uint64_t value_of(const struct fault *fault, int reg)
{
	return reg == KT_NO_REGISTER ? 0 : fault->trap->registers.values[reg];
}

static uint64_t address_of(const struct fault *fault, const struct kt_memory_operand *operand)
{
	return value_of(fault, operand->base) + value_of(fault, operand->index) * operand->scale +
	       operand->offset;
}

/* A copy has two operands. If both are mapped, it was not allowed to write. */
static const struct kt_memory_operand *bad_operand(const struct fault *fault,
					    const struct kt_operation *operation)
{
	const struct kt_memory_operand *first = operation->operands;

	return is_mapped(fault, address_of(fault, first) + WORD - 1) ?
	       &first[operation->nr_operands - 1] : first;
}

static void examine_access(struct fault *fault, const struct kt_memory_operand *operand,
			   bool is_check)
{
	uint64_t address = address_of(fault, operand);
	uint64_t start = address - value_of(fault, operand->index) * operand->scale;
	bool bad_index = operand->index != KT_NO_REGISTER && is_mapped(fault, start);
	int reg = bad_index || operand->base == KT_NO_REGISTER ? operand->index : operand->base;
	struct kt_origin origin;

	kt_put_text(fault->table, "access",
		    is_check ? "check" : operand->is_written ? "write" : "read");
	if (operand->is_percpu)
		kt_put_flag(fault->table, "percpu", true);
	else
		kt_put(fault->table, "address", KTRACE_COLUMN_HEX, address);
	kt_note_address(fault->sys, address);
	if (reg == KT_NO_REGISTER)
		return;
	put_register(fault, reg);
	if (bad_index && !operand->is_percpu) {
		kt_put(fault->table, "array", KTRACE_COLUMN_HEX, start);
		kt_note_address(fault->sys, start);
	}
	origin = kt_trace_register(&fault->tracer, reg);
	follow_to_callers(fault, origin, bad_index ? 0 : (int64_t)(address - value_of(fault, reg)));
}

/* The input of a call or of a division is in a register, or in memory. */
static void examine_input(struct fault *fault, const struct kt_operation *operation)
{
	if (operation->input != KT_NO_REGISTER) {
		put_register(fault, operation->input);
		follow_to_callers(fault, kt_trace_register(&fault->tracer, operation->input), 0);
	} else if (operation->nr_operands) {
		follow_to_callers(fault, kt_trace_memory(&fault->tracer, operation->operands), 0);
	}
}

/* Returns true if the fault is not that of an instruction, but of getting to @target. */
static bool went_astray(struct fault *fault, uint64_t *target)
{
	struct kt_kernel *kernel = fault->sys->kernel;
	const struct kt_register *reg = fault->sys->arch->unwind->registers;
	struct kt_name name;

	*target = fault->trap->frames[0];
	if (!kt_is_code(kernel, *target))
		return true;
	if (!kt_kernel_name(kernel, *target, &name) ||
	    !strstr(name.symbol, KT_RETPOLINE))
		return false;
	for (; reg->name; reg++)
		if (g_str_has_suffix(g_str_has_suffix(name.symbol, "_array") ? "rax" : name.symbol,
				     reg->name))
			*target = value_of(fault, (int)(reg->offset / WORD));
	return true;
}

static void put_jump(struct fault *fault, uint64_t target)
{
	kt_put_text(fault->table, "access", "execute");
	kt_put(fault->table, "address", KTRACE_COLUMN_HEX, target);
	kt_note_address(fault->sys, target);
}

static void examine(struct fault *fault)
{
	const struct kt_trap *trap = fault->trap;
	g_autoptr(kt_function) function = NULL;
	const struct kt_operation *operation;
	struct kt_memory_operand checked;
	uint64_t target;

	fault->frame = went_astray(fault, &target);
	if (fault->frame)
		put_jump(fault, target);
	if (fault->frame < trap->nr_frames)
		function = kt_function_at(fault->sys, trap->frames[fault->frame] - fault->frame,
					  !fault->frame);
	if (!function)
		return;
	disassemble(fault, function);
	operation = kt_operation(function, function->at);
	kt_tracer_start(&fault->tracer, function, &trap->registers);
	/* A processor faults at the jump itself if its target is not canonical. */
	if (!fault->frame && operation->input != KT_NO_REGISTER && !operation->divides)
		put_jump(fault, value_of(fault, operation->input));
	if (operation->divides)
		kt_put_text(fault->table, "access", "divide");
	if (fault->frame || operation->divides || operation->input != KT_NO_REGISTER)
		examine_input(fault, operation);
	else if (kt_is_kasan_check(kt_operation(function, 0), function->at, &trap->registers,
				   &checked))
		examine_access(fault, &checked, true);
	else if (operation->nr_operands)
		examine_access(fault, bad_operand(fault, operation), false);
}

static void add_fault(struct kt_linux *sys, struct ktrace_table *table, const struct kt_trap *trap,
		      size_t line)
{
	struct fault fault = { .sys = sys, .table = table, .trap = trap };
	g_autofree char *place = place_of(sys->kernel, trap->frames[0]);

	fault.row = kt_table_add_row(table);
	kt_put_text(table, "place", place);
	kt_put_number(table, "tid", trap->tid);
	if (line != KT_NO_LINE)
		kt_put_number(table, "log_line", line);
	for (const struct kt_register *reg = sys->arch->unwind->registers; reg->name; reg++)
		if (trap->registers.known >> reg->offset / WORD & 1)
			kt_note_address(sys, trap->registers.values[reg->offset / WORD]);
	examine(&fault);
}

void kt_read_faults(struct kt_linux *sys, struct ktrace_table *table)
{
	const struct ktrace_table *log = kt_state_find(sys->state, "log");
	g_autoptr(GArray) complaints = kt_find_complaints(log, ktrace_table_rows(log));
	struct kt_trap fatal, logged;
	bool is_last = false, died = kt_trap_of_panic(sys, &fatal);
	const struct kt_complaint *oops = kt_first_of_last_oopses(complaints, &is_last);

	if (died)
		add_fault(sys, table, &fatal, KT_NO_LINE);
	if (oops && kt_trap_of_complaint(sys, oops, &logged) &&
	    !(died && is_last && logged.frames[0] == fatal.frames[0]))
		add_fault(sys, table, &logged, oops->head);
	kt_note_panic_registers(sys);
	kt_note_logged_addresses(sys, complaints);
}
