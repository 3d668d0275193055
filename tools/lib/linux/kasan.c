// SPDX-License-Identifier: GPL-2.0-only
#include "kasan.h"
#include "scan.h"

/* The compiler works the shadow address out within so many instructions of the check. */
#define MAX_DISTANCE	16

static bool has_value(const struct kt_registers *registers, int reg)
{
	return reg != KT_NO_REGISTER && registers->known >> reg & 1;
}

/* Follow @reg back through the shift, and then through copies for as long as the values agree. */
static void find_pointer(const struct kt_operation *operations, int at,
			 const struct kt_registers *registers, int reg,
			 struct kt_memory_operand *checked)
{
	uint64_t shifted = registers->values[reg], addend = 0, changed = 0;
	bool is_shifted = true;

	for (int i = at - 1; i >= MAX(at - MAX_DISTANCE, 0); i--) {
		const struct kt_operation *operation = &operations[i];

		changed |= operation->written;
		if (!(operation->written >> reg & 1))
			continue;
		if (operation->move == KT_MOVE_COPY) {
			reg = (int)operation->from;
			addend += operation->addend;
		} else if (is_shifted) {
			is_shifted = false;
		} else {
			return;
		}
		if (!has_value(registers, reg))
			return;
		if (is_shifted || changed >> reg & 1)
			continue;
		if ((registers->values[reg] + addend) >> KT_KASAN_SHADOW_SHIFT != shifted)
			return;
		checked->base = (int8_t)reg;
		checked->offset = (int64_t)addend;
	}
}

bool kt_is_kasan_check(const struct kt_operation *operations, int at,
		       const struct kt_registers *registers, struct kt_memory_operand *checked)
{
	const struct kt_memory_operand *operand = operations[at].operands;
	int reg;

	if (!operations[at].nr_operands || operand->scale != 1 ||
	    !has_value(registers, operand->base) || !has_value(registers, operand->index))
		return false;
	if (registers->values[operand->base] == KT_X86_KASAN_SHADOW_OFFSET)
		reg = (int)operand->index;
	else if (registers->values[operand->index] == KT_X86_KASAN_SHADOW_OFFSET)
		reg = (int)operand->base;
	else
		return false;
	*checked = (struct kt_memory_operand){
		.base = KT_NO_REGISTER, .index = KT_NO_REGISTER,
		.offset = (int64_t)(registers->values[reg] << KT_KASAN_SHADOW_SHIFT),
	};
	find_pointer(operations, at, registers, reg, checked);
	return true;
}

/* The line is "KASAN: null-ptr-deref in range [0x0000000000000008-0x000000000000000f]". */
bool kt_logged_kasan_address(const struct ktrace_table *log, const struct kt_complaint *complaint,
			     uint64_t *address)
{
	const char *line = kt_complaint_field(log, complaint, "KASAN: ");
	const char *range = line ? strstr(line, " in range [") : NULL;

	return range && kt_scan(&range, " in range [") && kt_scan_number(&range, address);
}
