// SPDX-License-Identifier: GPL-2.0-only
/* Where it happened: the registers with what they point to, the code, and the backtrace. */
#include <inttypes.h>

#include "report_parts.h"

#define REGISTERS_A_LINE	4

static bool cell_is(const struct ktrace_table *table, size_t row, const char *column,
		    uint64_t wanted)
{
	uint64_t value;

	return ktrace_table_number(table, row, column, &value) && value == wanted;
}

/* The row of the fault that the machine died in; or SIZE_MAX. */
static size_t fatal_fault(const struct ktrace_report *report)
{
	const struct ktrace_table *faults = ktrace_report_section(report, "fault");
	uint64_t line;

	if (report->from_log)
		return ktrace_table_number(faults, 0, "log_line", &line) &&
		       line >= report->verdict_line ? 0 : SIZE_MAX;
	return ktrace_table_rows(faults) && !ktrace_table_number(faults, 0, "log_line", &line) ?
	       0 : SIZE_MAX;
}

/* A mere number is explained only if it is the bad one. */
static const char *explanation(const struct ktrace_report *report,
			       const struct ktrace_register *reg, const char *bad)
{
	static const char *const plain[] = { "null", "user", "unmapped", "missing", NULL };
	static const char *const flags[] = { "flags", "pstate", NULL };
	const struct ktrace_table *table = ktrace_report_section(report, "address");

	for (size_t row = 0; row < ktrace_table_rows(table) && !g_strv_contains(flags, reg->name);
	     row++)
		if (cell_is(table, row, "address", reg->value))
			return g_strv_contains(plain,
					       ktrace_table_text(table, row, "kind") ?: "") &&
					       g_strcmp0(reg->name, bad) ?
				       NULL :
				       ktrace_table_text(table, row, "text");
	return NULL;
}

static void put_registers(struct output *out, const struct ktrace_report *report,
			  const struct ktrace_register *registers, const char *bad)
{
	unsigned int column = 0;

	for (const struct ktrace_register *reg = registers; reg->name; reg++)
		if (explanation(report, reg, bad))
			put_line(out, " %6s %016" PRIx64 "  %s", reg->name, reg->value,
				 explanation(report, reg, bad));
	for (const struct ktrace_register *reg = registers; reg->name; reg++) {
		if (explanation(report, reg, bad))
			continue;
		put_words(out, " %6s %016" PRIx64, reg->name, reg->value);
		if (++column % REGISTERS_A_LINE == 0)
			put_char(out, '\n');
	}
	if (column % REGISTERS_A_LINE)
		put_char(out, '\n');
}

static void put_code(struct output *out, const struct ktrace_report *report, size_t fault)
{
	const struct ktrace_table *table = ktrace_report_section(report, "instruction");

	for (size_t row = 0; row < ktrace_table_rows(table); row++) {
		const char *place = ktrace_table_text(table, row, "place") ?: "?";
		g_autofree char *bare = g_strndup(place, strcspn(place, " "));

		if (cell_is(table, row, "fault", fault))
			put_line(out, "  %c %-32s %s",
				 cell_is(table, row, "faulted", true) ? '>' : ' ', bare,
				 ktrace_table_text(table, row, "text") ?: "?");
	}
}

void report_text_where(struct output *out, const struct ktrace_report *report, bool whole)
{
	const struct ktrace_marker *marker = report->marker;
	const struct ktrace_cpu *where = report->where;
	size_t fault = fatal_fault(report);

	if (where ? !report->where_matters : !marker || marker->cause == KTRACE_CAUSE_HUNG_TASK)
		return;
	if (where && where->task)
		report_text_heading(out, "it happened on CPU %u, in %s:%u", where->number,
				    where->task->comm, where->task->tid);
	else if (marker)
		report_text_heading(out, "it happened on CPU %u, in %.*s:%u", marker->cpu,
				    KTRACE_COMM_LEN, marker->comm, marker->tid);
	else
		report_text_heading(out, "it happened on CPU %u", where->number);
	if (!where)
		return;
	if (where->interrupted && fault == SIZE_MAX)
		put_line(out, "registers of the handler, inside panic():");
	put_registers(out, report, where->registers,
		      ktrace_table_text(ktrace_report_section(report, "fault"), fault, "register"));
	if (where->interrupted && fault == SIZE_MAX) {
		put_line(out, "registers of what it interrupted, at %s:",
			 where->chain->frames[where->interrupted_frame]->name);
		put_registers(out, report, where->interrupted, NULL);
	}
	put_code(out, report, fault);
	report_text_backtrace(out, where->chain, whole);
}
