// SPDX-License-Identifier: GPL-2.0-only
#include "clocks.h"
#include "complaints.h"
#include "cpus.h"
#include "machine.h"
#include "references.h"

#define PANIC_BUFFER_SIZE	1024
#define COMMAND_LINE_SIZE	2048

static void put_vmcoreinfo(const struct kt_linux *sys, struct ktrace_table *table,
			   const char *column, enum ktrace_column_kind kind, const char *key)
{
	const char *rest = kt_vmcoreinfo_text(sys->kernel->space, key) ?: "";
	g_autofree char *text = g_strndup(rest, strcspn(rest, "\n"));

	if (*text && kind == KTRACE_COLUMN_TEXT)
		kt_put_text(table, column, text);
	else if (*text)
		kt_put(table, column, kind,
		       g_ascii_strtoull(text, NULL, kind == KTRACE_COLUMN_HEX ? 16 : 10));
}

/* If the kernel lacks the symbol or BTF, the report says so already. */
static void put_variable(struct kt_linux *sys, struct ktrace_table *table, const char *column,
			 enum ktrace_column_kind kind, struct kt_object object)
{
	if (object.status != KT_OBJECT_UNKNOWN)
		kt_put_object(sys, table, column, kind, object);
}

/* panic() keeps its message in a static buffer, which outlasts a flood of the log. */
static void put_panic_message(struct kt_linux *sys, struct ktrace_table *table)
{
	const struct kt_symtab *symtab = sys->kernel->symtab;
	uint64_t panic = kt_kernel_address(sys->kernel, "vpanic") ?:
			 kt_kernel_address(sys->kernel, "panic");
	const struct kt_ksym *symbol = NULL;
	char text[PANIC_BUFFER_SIZE];

	while (symtab && (symbol = kt_symtab_family(symtab, "buf", symbol)))
		if (kt_ksym_size(symtab, symbol) >= sizeof(text) &&
		    (kt_function_refers_to(sys, panic, symbol->address) ||
		     kt_function_passes(sys, panic, symbol->address)) &&
		    kt_space_string(sys->kernel->space, symbol->address, text, sizeof(text)) &&
		    *text)
			kt_put_text(table, "panic_message", text);
}

/* A log that shows no panic may only have lost it. */
static void put_logged_panic_cpu(struct kt_linux *sys, struct ktrace_table *table)
{
	uint64_t cpu = kt_logged_panic_cpu(kt_state_find(sys->state, "log"),
					   kt_cell_or(table, 0, "date", 0));

	if (cpu != UINT64_MAX)
		kt_put(table, "panic_cpu", KTRACE_COLUMN_SIGNED, cpu);
}

void kt_read_machine(struct kt_linux *sys, struct ktrace_table *table)
{
	struct kt_kernel *kernel = sys->kernel;
	char line[COMMAND_LINE_SIZE];

	kt_state_machine(sys->state);
	put_vmcoreinfo(sys, table, "release", KTRACE_COLUMN_TEXT, "OSRELEASE");
	put_variable(sys, table, "hostname", KTRACE_COLUMN_TEXT,
		     kt_member(kt_variable(kernel, "init_uts_ns"), "name.nodename"));
	kt_put_text(table, "architecture", sys->arch->name);
	put_vmcoreinfo(sys, table, "build_id", KTRACE_COLUMN_TEXT, "BUILD-ID");
	put_vmcoreinfo(sys, table, "kernel_offset", KTRACE_COLUMN_HEX, "KERNELOFFSET");
	put_vmcoreinfo(sys, table, "date", KTRACE_COLUMN_NUMBER, "CRASHTIME");
	put_variable(sys, table, "taint_mask", KTRACE_COLUMN_HEX,
		     kt_variable(kernel, "tainted_mask"));
	put_variable(sys, table, "panic_cpu", KTRACE_COLUMN_SIGNED,
		     kt_variable(kernel, "panic_cpu"));
	if (!kt_kernel_address(kernel, "panic_cpu"))
		put_logged_panic_cpu(sys, table);
	if ((int64_t)kt_cell_or(table, 0, "panic_cpu", -1) >= 0)
		put_panic_message(sys, table);
	if (kt_read_string(kt_variable(kernel, "saved_command_line"), line, sizeof(line)))
		kt_put_text(table, "command_line", line);
	kt_read_clocks(sys);
	kt_put(table, "now_ns", KTRACE_COLUMN_DURATION, sys->now);
	kt_put_flag(table, "live", kt_space_is_live(kernel->space));
	kt_put_flag(table, "used_debug_info", kernel->used_debug_info);
	kt_find_first_frames(sys);
}
