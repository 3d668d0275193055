// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <string.h>

#include "arch/arm64/arm64.h"
#include "arch/x86/x86.h"
#include "code.h"
#include "linux/address.h"
#include "linux/function.h"
#include "linux/kasan.h"

#define MAX_CODE		128
#define INSTRUCTIONS_BEFORE	6
#define INSTRUCTIONS_AFTER	2
#define WORD			sizeof(uint64_t)
/* arm64 leaves the top byte of an address out of what it reports. */
#define UNTAGGED		(UINT64_MAX >> 8)
#define MAX_ACCESS		64

struct oops {
	struct kt_state *state;
	const struct ktrace_table *log;
	const struct kt_complaint *complaint;
	const struct kt_arch *arch;
	struct ktrace_table *faults;
	const struct kt_logged_frame *frame;
	uint8_t code[MAX_CODE + KT_MAX_INSTRUCTION];
	size_t size, at;	/* of the code, and where in it the fault is */
};

/* x86 has bytes, with <> round that of the fault. arm64 has words, with () round it. */
static bool parse_code(struct oops *oops)
{
	const char *text = kt_complaint_field(oops->log, oops->complaint, "Code: ");
	size_t width = oops->arch == &kt_arm64 ? 4 : 1;
	bool marked = false;

	for (; text && *text && oops->size + width <= MAX_CODE; text += strspn(text, ">) ")) {
		uint32_t value;
		char *end;

		if (strchr("<(", *text)) {
			oops->at = oops->size;
			marked = true;
			text++;
		}
		value = GUINT32_TO_LE(g_ascii_strtoull(text, &end, 16));
		if ((size_t)(end - text) != 2 * width)
			break;
		memcpy(oops->code + oops->size, &value, width);
		oops->size += width;
		text = end;
	}
	return marked && oops->at < oops->size;
}

/* An instruction's address is taken to be its offset in the function. */
static bool decode(const struct oops *oops, size_t at, struct kt_instruction *instruction)
{
	return oops->arch->code->decode(oops->code + at, sizeof(oops->code) - at,
					oops->frame->offset - oops->at + at, instruction) &&
	       instruction->size && at + instruction->size <= oops->size;
}

/* x86's code may start inside an instruction, so start where decoding leads up to the fault. */
static size_t find_start(const struct oops *oops, unsigned int *count)
{
	struct kt_instruction instruction;
	size_t start = oops->at - MIN(oops->at, oops->frame->offset), at;

	for (;; start++) {
		*count = 0;
		for (at = start; at < oops->at && decode(oops, at, &instruction); (*count)++)
			at += instruction.size;
		if (at == oops->at)
			return start;
	}
}

/* A branch ends with its target. The log does not say what lies outside the function. */
static char *with_target(const struct oops *oops, const struct kt_instruction *instruction)
{
	const char *text = instruction->text, *target = strrchr(text, ' ');

	if (!instruction->target || !target)
		return g_strdup(text);
	if (instruction->target >= oops->frame->size)
		return g_strdup_printf("%.*s ?", (int)(target - text), text);
	return g_strdup_printf("%.*s %s+0x%" PRIx64, (int)(target - text), text,
			       oops->frame->symbol, instruction->target);
}

static void disassemble(const struct oops *oops)
{
	struct ktrace_table *table = kt_state_table(oops->state, "instruction");
	struct kt_instruction instruction;
	unsigned int before, after = 0;

	for (size_t at = find_start(oops, &before);
	     after <= INSTRUCTIONS_AFTER && decode(oops, at, &instruction);
	     at += instruction.size) {
		g_autofree char *place = g_strdup_printf("%s+0x%" PRIx64, oops->frame->symbol,
							 oops->frame->offset - oops->at + at);
		g_autofree char *text = NULL;

		after += at >= oops->at;
		if (at < oops->at && before-- > INSTRUCTIONS_BEFORE)
			continue;
		text = with_target(oops, &instruction);
		kt_table_add_row(table);
		kt_put_number(table, "fault", 0);
		kt_put_text(table, "place", place);
		kt_put_text(table, "text", text);
		kt_put_flag(table, "faulted", at == oops->at);
		if (at == oops->at)
			kt_put_text(oops->faults, "instruction", text);
	}
}

static const char *register_name(const struct oops *oops, int number)
{
	for (const struct kt_register *reg = oops->arch->unwind->registers; reg->name; reg++)
		if (reg->offset == number * WORD)
			return reg->name;
	return NULL;
}

/* No register counts as 0. */
static bool read_register(const struct oops *oops, int number, uint64_t *value)
{
	*value = 0;
	return number == KT_NO_REGISTER ||
	       (register_name(oops, number) &&
		kt_logged_register(oops->log, oops->complaint, register_name(oops, number), value));
}

static void put_register(const struct oops *oops, int number, uint64_t value, uint64_t address)
{
	struct ktrace_table *origins = kt_state_table(oops->state, "origin");

	kt_put_text(oops->faults, "register", register_name(oops, number));
	kt_table_add_row(origins);
	kt_put_number(origins, "fault", 0);
	kt_put_number(origins, "frame", 0);
	kt_put_text(origins, "kind", "unknown");
	kt_put(origins, "offset", KTRACE_COLUMN_SIGNED, address - value);
	kt_put(origins, "value", KTRACE_COLUMN_HEX, value);
	kt_explain_value(value, kt_state_table(oops->state, "address"));
}

/* Returns false if the kernel has named another address than this operand's. */
static bool examine_operand(const struct oops *oops, const struct kt_memory_operand *operand)
{
	uint64_t base, index, address, logged;

	if (operand->is_percpu || operand->base == KT_NO_REGISTER ||
	    !read_register(oops, operand->base, &base) ||
	    !read_register(oops, operand->index, &index))
		return false;
	address = base + index * operand->scale + operand->offset;
	if (kt_logged_address(oops->log, oops->complaint, &logged) &&
	    ((logged - address) & UNTAGGED) >= MAX_ACCESS)
		return false;
	kt_put_text(oops->faults, "access", operand->is_written ? "write" : "read");
	kt_put(oops->faults, "address", KTRACE_COLUMN_HEX, address);
	/* With a large index, either register may be the bad one. */
	if (index * operand->scale < KT_MIN_PAGE_SIZE || base < KT_MIN_PAGE_SIZE)
		put_register(oops, operand->base, base, address);
	return true;
}

/* Returns false if the instruction that faulted is no check of KASAN's. */
static bool examine_check(const struct oops *oops)
{
	g_autoptr(GArray) operations = g_array_new(false, false, sizeof(struct kt_operation));
	struct kt_registers registers = { 0 };
	struct kt_memory_operand checked;
	struct kt_operation operation;
	unsigned int before;
	uint64_t base;

	for (size_t at = find_start(oops, &before); at <= oops->at; at += operation.size) {
		if (!oops->arch->operations->decode(oops->code + at, sizeof(oops->code) - at, at,
						    &operation))
			return false;
		g_array_append_val(operations, operation);
	}
	for (int reg = 0; reg < KT_MAX_REGISTERS; reg++)
		if (read_register(oops, reg, &registers.values[reg]))
			registers.known |= 1ULL << reg;
	if (operations->len != before + 1 ||
	    !kt_is_kasan_check((const void *)operations->data, (int)before, &registers, &checked))
		return false;
	read_register(oops, checked.base, &base);
	kt_put_text(oops->faults, "access", "check");
	kt_put(oops->faults, "address", KTRACE_COLUMN_HEX, base + checked.offset);
	if (checked.base != KT_NO_REGISTER)
		put_register(oops, checked.base, base, base + checked.offset);
	return true;
}

static void examine(const struct oops *oops)
{
	struct kt_operation operation;
	uint64_t value;

	disassemble(oops);
	if (!oops->arch->operations->decode(oops->code + oops->at, sizeof(oops->code) - oops->at,
					    oops->frame->offset, &operation) ||
	    oops->at + operation.size > oops->size || examine_check(oops))
		return;
	if (operation.input != KT_NO_REGISTER && read_register(oops, operation.input, &value)) {
		kt_put_text(oops->faults, "access", operation.divides ? "divide" : "execute");
		if (!operation.divides)
			kt_put(oops->faults, "address", KTRACE_COLUMN_HEX, value);
		put_register(oops, operation.input, value, value);
		return;
	}
	for (unsigned int i = 0; i < operation.nr_operands && !operation.divides; i++)
		if (examine_operand(oops, &operation.operands[i]))
			return;
}

/* The kernel names any address in a module that is loaded. */
static void note_unloaded_module(const struct oops *oops)
{
	const char *text = kt_complaint_field(oops->log, oops->complaint, "[last unloaded: ");
	g_autofree char *name = text ? g_strndup(text, strcspn(text, "(]")) : NULL;
	uint64_t address = oops->frame->offset;

	if (!name ||
	    (oops->frame->symbol && !kt_logged_address(oops->log, oops->complaint, &address)))
		return;
	if (oops->arch == &kt_x86_64 ?
	    address >= KT_X86_MODULES_START && address < KT_X86_MODULES_END :
	    address >> 48 == 0xffff &&
	    (!oops->frame->symbol ||
	     (*oops->frame->module && kt_ran_unmapped_code(oops->log, oops->complaint))))
		kt_explain_unloaded(address, name, kt_state_table(oops->state, "address"));
}

/* A retpoline is named after the register that has its target. */
static void note_jump(const struct oops *oops)
{
	const char *symbol = oops->frame->symbol;
	const char *reg = g_str_has_suffix(symbol, "_array") ? "rax" : strrchr(symbol, '_') + 1;
	unsigned int size;
	int offset = oops->arch->code->find_register(reg, strlen(reg), &size);
	uint64_t target;

	if (offset < 0 || !read_register(oops, offset / (int)WORD, &target))
		return;
	kt_put_text(oops->faults, "access", "execute");
	kt_put(oops->faults, "address", KTRACE_COLUMN_HEX, target);
	put_register(oops, offset / (int)WORD, target, target);
}

void kt_read_logged_code(struct kt_state *state, const struct kt_complaint *complaint)
{
	const struct ktrace_table *log = kt_state_find(state, "log");
	g_autoptr(GArray) frames = kt_logged_frames(log, complaint);
	struct oops oops = {
		.state = state, .log = log, .complaint = complaint,
		.arch = kt_logged_arch(log, complaint), .frame = (const void *)frames->data,
	};
	g_autofree char *place = NULL;

	if (!oops.arch || !frames->len || !oops.frame->exact)
		return;
	place = oops.frame->symbol ?
		kt_name_text(&(struct kt_name){ oops.frame->symbol, oops.frame->module,
						oops.frame->offset }, false) :
		g_strdup_printf("0x%" PRIx64, oops.frame->offset);
	oops.faults = kt_state_table(state, "fault");
	kt_table_add_row(oops.faults);
	kt_put_text(oops.faults, "place", place);
	kt_put_number(oops.faults, "log_line", complaint->head);
	note_unloaded_module(&oops);
	if (!oops.frame->symbol) {
		kt_put_text(oops.faults, "access", "execute");
		kt_put(oops.faults, "address", KTRACE_COLUMN_HEX, oops.frame->offset);
	} else if (strstr(oops.frame->symbol, KT_RETPOLINE)) {
		note_jump(&oops);
	} else if (parse_code(&oops)) {
		examine(&oops);
	}
}
