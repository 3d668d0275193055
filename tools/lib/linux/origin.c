// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "kernel/member_at.h"
#include "kernel/variables.h"
#include "origin.h"

#define MAX_DEPTH	12
#define MAX_DEFINITIONS	4
/* So many searches of the function may serve one question. */
#define BUDGET		200
/* In place of an instruction's index: several instructions set it. */
#define SEVERAL		(-2)

static struct kt_origin trace(struct kt_tracer *tracer, struct kt_location location, int index,
			      int depth);

static struct kt_origin in_register(struct kt_tracer *tracer, int reg, int index, int depth)
{
	return trace(tracer, (struct kt_location){ .reg = reg }, index, depth);
}

static void name_argument(const struct kt_function *function, struct kt_origin *origin)
{
	const struct kt_arch *arch = function->sys->arch;
	struct kt_type type = kt_prototype(function->sys->kernel, &function->name);
	const struct btf_type *prototype = type.btf ? kt_type_resolve(&type) : NULL;
	struct kt_call_layout layout;

	if (!prototype)
		return;
	arch->code->lay_out_call(type.btf, prototype, &layout);
	for (int i = 0; i < MIN(btf_vlen(prototype), KTRACE_MAX_ARG_WORDS); i++) {
		const struct btf_param *parameter = &btf_params(prototype)[i];

		if (layout.words[i] >= arch->operations->nr_arguments ||
		    arch->operations->arguments[layout.words[i]] != origin->reg)
			continue;
		origin->type = (struct kt_type){ .btf = type.btf, .id = parameter->type };
		g_strlcpy(origin->text, kt_btf_name(type.btf, parameter->name_off),
			  sizeof(origin->text));
	}
}

static void name_result(struct kt_kernel *kernel, uint64_t callee, struct kt_origin *origin)
{
	struct kt_name name;

	origin->kind = KT_ORIGIN_RESULT;
	if (!callee || !kt_kernel_name(kernel, callee, &name))
		return;
	g_snprintf(origin->text, sizeof(origin->text), "%.*s()", (int)strcspn(name.symbol, "."),
		   name.symbol);
	origin->type = kt_prototype(kernel, &name);
	if (origin->type.btf)
		origin->type.id = kt_type_resolve(&origin->type)->type;
}

static void name_current(struct kt_kernel *kernel, struct kt_origin *origin)
{
	origin->kind = KT_ORIGIN_CURRENT;
	origin->type = kt_cast((struct kt_object){ .kernel = kernel }, "task_struct").type;
	if (origin->type.btf)
		kt_type_derive(&origin->type, 0);
	g_strlcpy(origin->text, "current", sizeof(origin->text));
}

static struct kt_type target_of(struct kt_kernel *kernel, const struct kt_type *pointer)
{
	struct kt_type type = { 0 };

	if (kt_type_kind(pointer) == KT_POINTER) {
		type = kt_type_target(pointer);
		kt_kernel_complete(kernel, NULL, &type);
	}
	return type;
}

char *kt_origin_member(struct kt_kernel *kernel, const struct kt_origin *origin, int64_t offset,
		       const char *until)
{
	struct kt_type type = target_of(kernel, &origin->type);
	g_autoptr(GString) path = NULL;

	if (kt_type_kind(&type) != KT_STRUCT || !kt_type_resolve(&type)->name_off)
		return NULL;
	path = g_string_new(kt_btf_name(type.btf, kt_type_resolve(&type)->name_off));
	return kt_member_at(&type, offset, until, path) ? g_strdup(path->str) : NULL;
}

static void name_variable(struct kt_kernel *kernel, uint64_t address, struct kt_origin *origin)
{
	g_autoptr(GString) path = NULL;
	const struct kt_symtab *symtab;
	const struct kt_ksym *symbol;
	struct kt_name name;

	if (!kt_kernel_name(kernel, address, &name))
		return;
	path = g_string_new(name.symbol);
	symbol = kt_kernel_symbol(kernel, name.module, name.symbol, &symtab);
	if (symbol)
		origin->type = kt_variable_type(kernel, symbol);
	if (!origin->type.btf || !kt_member_at(&origin->type, name.offset, NULL, path)) {
		origin->type = (struct kt_type){ 0 };
		g_string_printf(path, name.offset ? "%s+0x%" PRIx64 : "%s", name.symbol,
				name.offset);
	}
	g_strlcpy(origin->text, path->str, sizeof(origin->text));
}

static void name_member(struct kt_kernel *kernel, const struct kt_origin *pointer, int64_t offset,
			struct kt_origin *origin)
{
	struct kt_type holder = target_of(kernel, &pointer->type), type = holder;
	g_autoptr(GString) path = g_string_new(NULL);

	if (!type.btf || !kt_member_at(&type, offset, NULL, path))
		return;
	origin->type = type;
	if (*pointer->text && *path->str == '.')
		g_snprintf(origin->text, sizeof(origin->text), "%s->%s", pointer->text,
			   path->str + 1);
	else if (*pointer->text)
		g_snprintf(origin->text, sizeof(origin->text), "%s[0]%s", pointer->text, path->str);
	else if (*path->str == '.')
		g_snprintf(origin->text, sizeof(origin->text), "%s%s",
			   kt_btf_name(holder.btf, kt_type_resolve(&holder)->name_off), path->str);
}

static bool is_current_task(struct kt_kernel *kernel, const struct kt_memory_operand *operand)
{
	uint64_t address = kt_kernel_address(kernel, "current_task") ?:
			   kt_kernel_address(kernel, "pcpu_hot");

	return operand->base == KT_NO_REGISTER && (uint64_t)operand->offset == address;
}

/* @origin has its index and its register. */
static void load(struct kt_tracer *tracer, const struct kt_memory_operand *operand, int depth,
		 struct kt_origin *origin)
{
	struct kt_kernel *kernel = tracer->function->sys->kernel;
	struct kt_origin pointer = { .kind = KT_ORIGIN_CONSTANT, .is_known = true };
	int64_t offset;

	origin->kind = KT_ORIGIN_MEMORY;
	if (operand->is_percpu && is_current_task(kernel, operand))
		name_current(kernel, origin);
	if (operand->is_percpu || operand->index != KT_NO_REGISTER)
		return;
	if (operand->base != KT_NO_REGISTER)
		pointer = in_register(tracer, operand->base, origin->index, depth + 1);
	offset = (int64_t)((uint64_t)pointer.addend + operand->offset);
	if (pointer.kind == KT_ORIGIN_CONSTANT)
		name_variable(kernel, pointer.value + offset, origin);
	else
		name_member(kernel, &pointer, offset, origin);
	if (pointer.is_known &&
	    kt_space_word(kernel->space, pointer.value + offset, &origin->value)) {
		origin->holder = pointer.value + offset;
		origin->is_known = true;
	}
}

static struct kt_origin follow_load(struct kt_tracer *tracer, struct kt_origin origin, int depth)
{
	const struct kt_operation *operation = kt_operation(tracer->function, origin.index);
	struct kt_memory_operand operand = operation->operands[0];

	operand.offset += origin.reg == operation->to ? 0 : (int64_t)sizeof(uint64_t);
	if (operand.base == tracer->function->sys->arch->operations->stack_pointer &&
	    operand.index == KT_NO_REGISTER)
		return trace(tracer, (struct kt_location){ operand.base, true, operand.offset },
			     origin.index, depth + 1);
	load(tracer, &operand, depth, &origin);
	return origin;
}

static struct kt_origin follow(struct kt_tracer *tracer, struct kt_location location, int index,
			       int depth)
{
	const struct kt_function *function = tracer->function;
	struct kt_origin origin = { .index = index, .reg = location.reg };
	const struct kt_operation *operation = index < 0 ? NULL : kt_operation(function, index);

	if (location.on_stack) {
		if (!operation || operation->move != KT_MOVE_STORE || operation->written)
			return (struct kt_origin){ .index = SEVERAL };
		return in_register(tracer, location.offset == operation->operands[0].offset ?
					   operation->from : operation->second, index, depth + 1);
	}
	if (!operation) {
		origin.kind = KT_ORIGIN_ENTRY;
		name_argument(function, &origin);
	} else if (operation->flow == KT_FLOW_CALL) {
		if (location.reg == function->sys->arch->operations->result)
			name_result(function->sys->kernel, operation->target, &origin);
	} else if (operation->move == KT_MOVE_LOAD &&
		   (location.reg == operation->to || location.reg == operation->second)) {
		origin = follow_load(tracer, origin, depth);
	} else if (location.reg != operation->to) {
		return origin;
	} else if (operation->move == KT_MOVE_COPY) {
		origin = in_register(tracer, operation->from, index, depth + 1);
		origin.addend = (int64_t)((uint64_t)origin.addend + operation->addend);
		if (origin.index == SEVERAL && !origin.type.btf)
			origin = (struct kt_origin){ .index = index, .reg = location.reg };
	} else if (operation->move == KT_MOVE_CONSTANT) {
		origin.kind = KT_ORIGIN_CONSTANT;
		origin.value = operation->addend;
		origin.is_known = true;
	} else if (operation->move == KT_MOVE_CURRENT) {
		name_current(function->sys->kernel, &origin);
	}
	return origin;
}

static bool is_same_root(const struct kt_origin *one, const struct kt_origin *other)
{
	return one->index != SEVERAL && one->index == other->index && one->reg == other->reg;
}

/* Of two ways to one instruction, keep what holds for both. */
static void merge(struct kt_origin *origin, const struct kt_origin *other)
{
	bool same_type = origin->addend == other->addend && origin->type.btf &&
			 !memcmp(&origin->type, &other->type, sizeof(other->type));
	struct kt_origin both = { .index = SEVERAL };

	if (is_same_root(origin, other) && origin->addend == other->addend)
		return;
	if (origin->kind == KT_ORIGIN_CONSTANT && other->kind == KT_ORIGIN_CONSTANT &&
	    origin->value + origin->addend == other->value + other->addend)
		return;
	if (same_type) {
		both.type = origin->type;
		both.addend = origin->addend;
	}
	if (same_type && !strcmp(origin->text, other->text))
		memcpy(both.text, origin->text, sizeof(both.text));
	*origin = both;
}

/* A register that still holds the root is surer than memory, which may have changed since. */
static void find_value(const struct kt_tracer *tracer, struct kt_origin *origin)
{
	for (int reg = 0; reg < KT_MAX_REGISTERS; reg++) {
		uint64_t value = tracer->registers.values[reg] - tracer->roots[reg].addend;

		if (!is_same_root(origin, &tracer->roots[reg]))
			continue;
		/* A narrow load has only the low bytes of the word. */
		if (origin->is_known && (uint8_t)origin->value != (uint8_t)value)
			origin->holder = 0;
		origin->value = value;
		origin->is_known = true;
	}
}

static struct kt_origin trace(struct kt_tracer *tracer, struct kt_location location, int index,
			      int depth)
{
	struct kt_origin origin = { .index = SEVERAL };
	int found[MAX_DEFINITIONS];
	unsigned int count = 0;

	if (depth < MAX_DEPTH && tracer->budget) {
		tracer->budget--;
		count = kt_definitions(tracer->function, location, index, found, MAX_DEFINITIONS);
	}
	for (unsigned int i = 0; i < count; i++) {
		struct kt_origin one = follow(tracer, location, found[i], depth + (count > 1) * 3);

		if (i)
			merge(&origin, &one);
		else
			origin = one;
	}
	find_value(tracer, &origin);
	return origin;
}

struct kt_origin kt_trace_register(struct kt_tracer *tracer, int reg)
{
	struct kt_origin origin;

	tracer->budget = BUDGET;
	origin = in_register(tracer, reg, tracer->function->at, 0);
	if (tracer->registers.known >> reg & 1) {
		origin.value = tracer->registers.values[reg] - origin.addend;
		origin.is_known = true;
	}
	return origin;
}

struct kt_origin kt_trace_memory(struct kt_tracer *tracer, const struct kt_memory_operand *operand)
{
	struct kt_origin origin = { .index = tracer->function->at, .reg = KT_NO_REGISTER };
	const struct kt_registers *registers = &tracer->registers;

	tracer->budget = BUDGET;
	load(tracer, operand, 0, &origin);
	if (!origin.holder && operand->base != KT_NO_REGISTER && operand->index == KT_NO_REGISTER &&
	    registers->known >> operand->base & 1)
		origin.holder = registers->values[operand->base] + operand->offset;
	return origin;
}

void kt_tracer_start(struct kt_tracer *tracer, const struct kt_function *function,
		     const struct kt_registers *registers)
{
	*tracer = (struct kt_tracer){ .function = function, .registers = *registers };
	for (int reg = 0; reg < KT_MAX_REGISTERS; reg++)
		tracer->roots[reg].index = SEVERAL;
	for (int reg = 0; reg < KT_MAX_REGISTERS; reg++)
		if (registers->known >> reg & 1)
			tracer->roots[reg] = kt_trace_register(tracer, reg);
}

struct kt_registers kt_entry_registers(const struct kt_tracer *tracer)
{
	struct kt_registers entry = { 0 };

	for (int reg = 0; reg < KT_MAX_REGISTERS; reg++) {
		const struct kt_origin *root = &tracer->roots[reg];

		if (root->kind != KT_ORIGIN_ENTRY)
			continue;
		entry.values[root->reg] = root->value;
		entry.known |= 1ULL << root->reg;
	}
	/* A call has moved it. */
	entry.known &= ~(1ULL << tracer->function->sys->arch->operations->stack_pointer);
	return entry;
}
