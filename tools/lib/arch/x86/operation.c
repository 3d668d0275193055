// SPDX-License-Identifier: GPL-2.0-only
/* capstone is often wrong about what is written, so this goes by the order of the operands. */
#include <glib.h>

#include "arch/disassembler.h"
#include "operation.h"

#define BIT(number)	(1ULL << (number))
#define CALL_CLOBBERS	(BIT(AX) | BIT(CX) | BIT(DX) | BIT(SI) | BIT(DI) | BIT(R8) | BIT(R9) | \
			 BIT(R10) | BIT(R11))

#define OLD(r)		{ X86_REG_R##r##X, X86_REG_E##r##X, X86_REG_##r##X, X86_REG_##r##L }
#define POINTER(r)	{ X86_REG_R##r, X86_REG_E##r, X86_REG_##r, X86_REG_##r##L }
#define NEW(r)		{ X86_REG_##r, X86_REG_##r##D, X86_REG_##r##W, X86_REG_##r##B }

static const x86_reg names[NR_REGS][4] = {
	[AX] = OLD(A), [BX] = OLD(B), [CX] = OLD(C), [DX] = OLD(D),
	[SI] = POINTER(SI), [DI] = POINTER(DI), [BP] = POINTER(BP), [SP] = POINTER(SP),
	[R8] = NEW(R8), [R9] = NEW(R9), [R10] = NEW(R10), [R11] = NEW(R11),
	[R12] = NEW(R12), [R13] = NEW(R13), [R14] = NEW(R14), [R15] = NEW(R15),
};

static int8_t number_of(unsigned int name)
{
	for (int number = 0; name != X86_REG_INVALID && number < NR_REGS; number++)
		for (size_t i = 0; i < G_N_ELEMENTS(names[0]); i++)
			if (names[number][i] == name)
				return (int8_t)number;
	return KT_NO_REGISTER;
}

static int8_t register_in(const cs_x86_op *operand)
{
	return (int8_t)(operand->type == X86_OP_REG ? number_of(operand->reg) : KT_NO_REGISTER);
}

static void mark_written(struct kt_operation *operation, int number)
{
	if (number != KT_NO_REGISTER)
		operation->written |= BIT(number);
}

static bool writes_last_operand(const cs_insn *insn)
{
	switch (insn->id) {
	case X86_INS_CMP:
	case X86_INS_CMPSB:
	case X86_INS_TEST:
	case X86_INS_BT:
	case X86_INS_PUSH:
	case X86_INS_CALL:
	case X86_INS_JMP:
	case X86_INS_DIV:
	case X86_INS_IDIV:
	case X86_INS_MUL:
		return false;
	default:
		return insn->id != X86_INS_IMUL || insn->detail->x86.op_count > 1;
	}
}

static struct kt_memory_operand memory_of(const cs_insn *insn, const x86_op_mem *memory)
{
	return (struct kt_memory_operand){
		.base = number_of(memory->base),
		.index = number_of(memory->index),
		.scale = memory->scale,
		.is_percpu = memory->segment == X86_REG_GS,
		.offset = memory->disp +
			  (int64_t)(memory->base == X86_REG_RIP ? insn->address + insn->size : 0),
	};
}

static void find_effects(const cs_insn *insn, struct kt_operation *operation)
{
	const cs_x86 *x86 = &insn->detail->x86;
	bool swaps = insn->id == X86_INS_XCHG || insn->id == X86_INS_XADD;

	for (int i = 0; i < insn->detail->regs_write_count; i++)
		mark_written(operation, number_of(insn->detail->regs_write[i]));
	if (insn->id == X86_INS_CMPXCHG)
		mark_written(operation, AX);
	for (int i = 0; i < x86->op_count; i++) {
		bool is_written = swaps || (i == x86->op_count - 1 && writes_last_operand(insn));
		struct kt_memory_operand *operand = &operation->operands[operation->nr_operands];

		if (is_written)
			mark_written(operation, register_in(&x86->operands[i]));
		if (x86->operands[i].type != X86_OP_MEM || insn->id == X86_INS_LEA ||
		    operation->nr_operands == G_N_ELEMENTS(operation->operands))
			continue;
		*operand = memory_of(insn, &x86->operands[i].mem);
		operand->is_written = is_written;
		operation->nr_operands++;
	}
}

static void set_move(struct kt_operation *operation, enum kt_move move, int from, int64_t addend)
{
	operation->move = move;
	operation->from = (int8_t)from;
	operation->addend = addend;
}

static void find_address(const cs_insn *insn, struct kt_operation *operation)
{
	struct kt_memory_operand place = memory_of(insn, &insn->detail->x86.operands[0].mem);

	if (place.index == KT_NO_REGISTER)
		set_move(operation, place.base == KT_NO_REGISTER ? KT_MOVE_CONSTANT : KT_MOVE_COPY,
			 place.base, place.offset);
}

static void find_move(const cs_insn *insn, struct kt_operation *operation)
{
	const cs_x86_op *source = &insn->detail->x86.operands[0];
	int from = (int)register_in(source), to = (int)register_in(source + 1);

	operation->to = (int8_t)to;
	switch (insn->id) {
	case X86_INS_MOV:
	case X86_INS_MOVABS:
	case X86_INS_MOVZX:
	case X86_INS_MOVSX:
	case X86_INS_MOVSXD:
		if (source->type == X86_OP_IMM && to != KT_NO_REGISTER)
			set_move(operation, KT_MOVE_CONSTANT, from, source->imm);
		else if (source->type == X86_OP_MEM)
			set_move(operation, KT_MOVE_LOAD, from, 0);
		else if (from != KT_NO_REGISTER)
			set_move(operation, to == KT_NO_REGISTER ? KT_MOVE_STORE : KT_MOVE_COPY,
				 from, 0);
		break;
	case X86_INS_LEA:
		find_address(insn, operation);
		break;
	case X86_INS_ADD:
	case X86_INS_SUB:
		if (source->type == X86_OP_IMM && to != KT_NO_REGISTER)
			set_move(operation, KT_MOVE_COPY, to,
				 insn->id == X86_INS_ADD ? source->imm : -source->imm);
		break;
	case X86_INS_XOR:
		if (from == to)
			set_move(operation, KT_MOVE_CONSTANT, from, 0);
		break;
	default:
		break;
	}
}

static void find_flow(const cs_insn *insn, struct kt_operation *operation)
{
	const cs_x86_op *first = &insn->detail->x86.operands[0];

	if (kt_instruction_is(insn, CS_GRP_CALL)) {
		operation->flow = KT_FLOW_CALL;
		operation->written = CALL_CLOBBERS;
	} else if (kt_instruction_is(insn, CS_GRP_JUMP)) {
		operation->flow = insn->id == X86_INS_JMP ? KT_FLOW_JUMP : KT_FLOW_BRANCH;
	} else if (kt_instruction_is(insn, CS_GRP_RET) || insn->id == X86_INS_INT3) {
		operation->flow = KT_FLOW_RETURN;
		return;
	}
	operation->divides = insn->id == X86_INS_DIV || insn->id == X86_INS_IDIV;
	if (operation->flow != KT_FLOW_NEXT && first->type == X86_OP_IMM)
		operation->target = first->imm;
	else if (operation->flow != KT_FLOW_NEXT || operation->divides)
		operation->input = register_in(first);
}

/*
 * The size of a UDB or a UD1, which WARN() and UBSAN trap with; or 0. Capstone 4 does not know the
 * first, and leaves out the operands of the second.
 */
static size_t trap_size(const uint8_t *code, size_t size)
{
	size_t at = size > 1 && code[0] == 0x67;
	uint8_t mod, rm;

	if (size && code[0] == 0xd6)
		return 1;
	at += at < size && (code[at] & 0xf0) == 0x40;
	if (at + 3 > size || code[at] != 0x0f || code[at + 1] != 0xb9)
		return 0;
	mod = code[at + 2] >> 6;
	rm = code[at + 2] & 7;
	return at + 3 + (mod != 3 && rm == 4) +
	       (mod == 1 ? 1 : mod == 2 || (!mod && rm == 5) ? 4 : 0);
}

static bool decode(const uint8_t *code, size_t size, uint64_t address,
		   struct kt_operation *operation)
{
	const cs_insn *insn;

	*operation = KT_EMPTY_OPERATION(address);
	operation->size = trap_size(code, size);
	if (operation->size)
		return operation->size <= size;
	insn = kt_disassemble(CS_ARCH_X86, CS_MODE_64, code, size, address);
	if (!insn)
		return false;
	operation->size = insn->size;
	if (insn->id == X86_INS_NOP)
		return true;
	find_effects(insn, operation);
	if (insn->detail->x86.op_count == 2)
		find_move(insn, operation);
	find_flow(insn, operation);
	return true;
}

const struct kt_operation_ops kt_x86_operations = {
	.decode = decode,
	.arguments = { DI, SI, DX, CX, R8, R9 },
	.nr_arguments = 6,
	.result = AX,
	.stack_pointer = SP,
	.frame_pointer = BP,
	.program_counter = IP,
	.entry_size = 5,
};
