// SPDX-License-Identifier: GPL-2.0-only
#include <capstone/capstone.h>

#include "arch.h"

/* In the order of struct pt_regs, by the names that tracefs uses. */
static const char *const registers[] = {
	"r15", "r14", "r13", "r12", "bp", "bx", "r11", "r10", "r9", "r8", "ax", "cx", "dx",
	"si", "di", "orig_ax", "ip", "cs", "flags", "sp", "ss", NULL,
};

static int find_register(const char *name, size_t length)
{
	int i;

	for (i = 0; registers[i]; i++)
		if (strlen(registers[i]) == length && !g_ascii_strncasecmp(registers[i], name, length))
			return i * (int)sizeof(uint64_t);
	return -1;
}

/* A disassembler's rdi and edi will do for di. */
int kt_arch_register(const char *name, size_t length, unsigned int *size)
{
	int offset = find_register(name, length);
	char prefix = g_ascii_tolower(*name);

	*size = sizeof(uint64_t);
	if (offset >= 0 || length < 3 || (prefix != 'r' && prefix != 'e'))
		return offset;
	if (prefix == 'e')
		*size = sizeof(uint32_t);
	return find_register(name + 1, length - 1);
}

int kt_arch_stack_register(void)
{
	return find_register("sp", 2);
}

char *kt_arch_register_names(bool arguments)
{
	return arguments ? g_strdup("di, si, dx, cx, r8, r9") : g_strjoinv(", ", (char **)registers);
}

unsigned int kt_arch_landing_pad(const uint8_t *code, size_t size)
{
	/* ENDBR64, and the no-op that replaces it where nothing calls indirectly. */
	static const uint8_t pads[][4] = { { 0xf3, 0x0f, 0x1e, 0xfa }, { 0x66, 0x0f, 0x1f, 0x00 } };
	size_t i;

	for (i = 0; i < G_N_ELEMENTS(pads); i++)
		if (size >= sizeof(pads[i]) && !memcmp(code, pads[i], sizeof(pads[i])))
			return sizeof(pads[i]);
	return 0;
}

bool kt_arch_decode(const uint8_t *code, size_t size, uint64_t address,
		    struct kt_instruction *instruction)
{
	cs_insn *decoded;
	size_t count;
	csh handle;

	if (cs_open(CS_ARCH_X86, CS_MODE_64, &handle) != CS_ERR_OK)
		return false;
	cs_option(handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
	cs_option(handle, CS_OPT_DETAIL, CS_OPT_ON);
	count = cs_disasm(handle, code, size, address, 1, &decoded);
	if (count) {
		const cs_x86_op *operand = &decoded->detail->x86.operands[0];
		bool branch = cs_insn_group(handle, decoded, CS_GRP_CALL) ||
			      cs_insn_group(handle, decoded, CS_GRP_JUMP);

		instruction->address = address;
		instruction->size = decoded->size;
		instruction->target = branch && operand->type == X86_OP_IMM ? operand->imm : 0;
		instruction->padding = decoded->id == X86_INS_INT3;
		g_snprintf(instruction->text, sizeof(instruction->text), "%s %s", decoded->mnemonic,
			   decoded->op_str);
		g_strchomp(instruction->text);
		cs_free(decoded, count);
	}
	cs_close(&handle);
	return count;
}

/*
 * Kernel text is in the top 2 GiB, so every reference to it is 32 bits: relative
 * to its own end (calls, jumps, lea) or start (tables), or the low half of the
 * address. Only a short jump is not, and that stays near its function.
 */
void kt_arch_find_references(const uint8_t *bytes, size_t size, uint64_t address, uint64_t low,
			     uint64_t high, void (*found)(void *context, uint64_t from, uint64_t to),
			     void *context)
{
	uint64_t span = high - low, from, to;
	int32_t value;
	size_t i;

	for (i = 0; i + sizeof(value) <= size; i++) {
		memcpy(&value, bytes + i, sizeof(value));
		from = address + i;
		to = from + value;
		if (to + sizeof(value) - low < span + sizeof(value)) {
			found(context, from, to + sizeof(value));
			if (from % sizeof(value) == 0)
				found(context, from, to);
		}
		if ((uint64_t)(int64_t)value - low < span)
			found(context, from, (int64_t)value);
	}
}
