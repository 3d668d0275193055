// SPDX-License-Identifier: GPL-2.0-only
/*
 * Some functions are exempt from objtool and have no ORC entries. One of them is
 * __crash_kexec(), where a panicking CPU saves its registers. Work out a rule from
 * what such a function has pushed. Pops are ignored: any that lie before the place
 * are on a way out that was not taken.
 */
#include <string.h>

#include "code.h"
#include "prologue.h"

#define MAX_CODE	2048
#define MAX_PADDING	16
#define WORD		8
#define CALL		0xe8
#define PUSH		0x50
#define PUSH_BP		0x55
#define REX_B		0x41

#define MOV_SP_TO_BP	"\x48\x89\xe5"
#define SUB_BYTE	"\x48\x83\xec"
#define SUB_LONG	"\x48\x81\xec"
#define is(code, opcode)	(!memcmp(code, opcode, sizeof(opcode) - 1))

static void apply(const uint8_t *code, struct kt_orc *orc)
{
	int32_t size = 0;

	if (orc->sp_reg == KT_ORC_BP)
		return;
	if ((code[code[0] == REX_B] & ~7) == PUSH)
		size = WORD;
	else if (is(code, SUB_BYTE))
		size = code[3] < 0x80 ? code[3] : 0;
	else if (is(code, SUB_LONG))
		memcpy(&size, code + 3, sizeof(size));
	orc->sp_offset = (int16_t)(orc->sp_offset + (int16_t)size);

	if (code[0] == PUSH_BP && orc->bp_reg == KT_ORC_UNDEFINED) {
		orc->bp_reg = KT_ORC_PREV_SP;
		orc->bp_offset = (int16_t)-orc->sp_offset;
	} else if (is(code, MOV_SP_TO_BP) && orc->sp_offset == 2 * WORD) {
		orc->sp_reg = KT_ORC_BP;
	}
}

bool kt_orc_from_prologue(const struct kt_space *space, uint64_t function, uint64_t address,
			  struct kt_orc *orc)
{
	uint8_t code[MAX_CODE + KT_MAX_INSTRUCTION] = { 0 };
	struct kt_instruction instruction;
	uint64_t size = address - function;

	*orc = (struct kt_orc){ WORD, 0, KT_ORC_SP, KT_ORC_UNDEFINED, KT_ORC_CALL, false };
	if (size > MAX_CODE || !kt_space_read(space, function, code, size))
		return false;
	for (size_t at = 0; at < size; at += instruction.size) {
		if (!kt_x86_code.decode(code + at, size - at, function + at, &instruction))
			return false;
		apply(code + at, orc);
	}
	return true;
}

bool kt_returns_from(const struct kt_space *space, uint64_t address, uint64_t function)
{
	uint8_t call[5];
	int32_t distance;

	if (!kt_space_read(space, address - sizeof(call), call, sizeof(call)))
		return false;
	memcpy(&distance, call + 1, sizeof(distance));
	/* With retbleed=stuff, calls go to the padding before a function. */
	return call[0] == CALL && function - (address + distance) <= MAX_PADDING;
}
