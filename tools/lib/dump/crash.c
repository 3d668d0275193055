// SPDX-License-Identifier: GPL-2.0-only
/* Find out from a dump why its machine died, and where each CPU stood. */
#include "cpus.h"
#include "crash.h"
#include "dump/linux/printk.h"
#include "error.h"
#include "trace/crash_report.h"
#include "trace/names.h"

#define LOG_RECORDS	100

static void add_line(void *report, uint64_t time, const char *text)
{
	kt_crash_report_add_line(report, time, text);
}

static void add_log(struct kt_crash_report *report, const struct kt_space *space)
{
	int lost = kt_printk_tail(space, LOG_RECORDS, add_line, report);

	if (lost < 0)
		kt_note("cannot read the kernel's log: %s", ktrace_error());
	else if (lost)
		kt_note("%d of the last messages in the kernel's log are unfinished or damaged",
			lost);
}

static void add_backtrace(struct ktrace_trace *trace, const struct kt_unwind_ops *ops,
			  void *unwinder, uint32_t number, const struct kt_cpu *cpu)
{
	g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct kt_frame));
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	char *note = kt_cpu_unwind(cpu, ops, unwinder, frames);

	for (unsigned int i = 0; i < frames->len; i++) {
		const struct kt_frame *frame = &g_array_index(frames, struct kt_frame, i);

		g_ptr_array_add(names, g_strdup(ktrace_trace_name(trace, frame->address, UINT64_MAX,
								  frame->exact)));
	}
	g_ptr_array_add(names, NULL);
	kt_crash_report_add_backtrace(trace->crash_report, number,
				      (const char *const *)names->pdata, note);
	g_free(note);
}

GArray *kt_loaded_modules(const struct ktrace_inventory *inventory)
{
	GArray *modules = g_array_new(false, false, sizeof(struct ktrace_module_info));
	const struct ktrace_module_info *module;

	ktrace_for_each_module(module, inventory)
		if (!module->until)
			g_array_append_vals(modules, module, 1);
	return modules;
}

static void add_backtraces(struct ktrace_trace *trace, const struct kt_virtual *virtual)
{
	struct kt_core core = { .space = &virtual->space, .symtab = virtual->symtab };
	g_autoptr(GArray) modules = kt_loaded_modules(trace->inventory);
	const struct kt_unwind_ops *ops = virtual->arch->unwind;
	g_autoptr(GArray) cpus = kt_cpus_read(virtual);
	void *unwinder = ops->open(&core, modules);

	if (!kt_cpus_stopped(cpus)) {
		kt_note("no CPU has saved its registers, so there is no backtrace");
		g_array_set_size(cpus, 0);
	}
	for (unsigned int i = 0; i < cpus->len; i++) {
		const struct kt_cpu *cpu = &g_array_index(cpus, struct kt_cpu, i);

		if (cpu->stopped || cpu->online)
			add_backtrace(trace, ops, unwinder, i, cpu);
	}
	ops->close(unwinder);
	kt_core_clear(&core);
}

void kt_read_crash(struct ktrace_trace *trace, struct kt_virtual *virtual)
{
	add_log(trace->crash_report, &virtual->space);
	if (!kt_virtual_symtab(virtual)) {
		kt_note("%s, so there is no backtrace and no name in vmlinux", ktrace_error());
		return;
	}
	kt_names_use_symtab(trace->names, virtual->symtab);
	add_backtraces(trace, virtual);
}
