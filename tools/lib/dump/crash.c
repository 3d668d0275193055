// SPDX-License-Identifier: GPL-2.0-only
/* Find out from a dump why its machine died, and where each CPU stood. */
#include <elf.h>
#include <string.h>

#include "crash.h"
#include "dump/file/unpack.h"
#include "dump/linux/printk.h"
#include "error.h"
#include "trace/crash_report.h"
#include "trace/names.h"

#define LOG_RECORDS	100
/* Above that of any architecture. */
#define MAX_PRSTATUS	512

/* As the kernel writes it for each CPU that it stops. */
struct crash_note {
	Elf64_Nhdr header;
	char name[8];
	uint8_t prstatus[MAX_PRSTATUS];
};

struct cpu {
	uint64_t percpu;
	bool online;
	bool stopped;
	struct crash_note note;
};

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
		kt_note("%d of the last messages in the kernel's log are unfinished or damaged", lost);
}

/* The file has copies of these notes, but does not say which CPUs it left out. */
static GArray *find_cpus(const struct kt_space *space, const struct kt_symtab *symtab, size_t size)
{
	uint64_t offsets = kt_symtab_address(symtab, "__per_cpu_offset"), notes = 0;
	uint64_t online = kt_symtab_address(symtab, "__cpu_online_mask");
	GArray *cpus = g_array_new(false, true, sizeof(struct cpu));
	uint32_t count;

	/* Without CONFIG_SMP, there are no such variables. */
	if (!kt_space_read(space, kt_symtab_address(symtab, "nr_cpu_ids"), &count, sizeof(count)))
		count = 1;
	kt_space_word(space, kt_symtab_address(symtab, "crash_notes"), &notes);
	g_array_set_size(cpus, CLAMP(count, 1, KT_MAX_CPUS));
	for (size_t i = 0; i < cpus->len; i++) {
		struct cpu *cpu = &g_array_index(cpus, struct cpu, i);
		uint8_t bits;

		if (offsets && !kt_space_word(space, offsets + i * sizeof(offsets), &cpu->percpu))
			continue;
		cpu->online = kt_space_read(space, online + i / 8, &bits, 1) && bits >> i % 8 & 1;
		cpu->stopped = kt_space_read(space, cpu->percpu + notes, &cpu->note,
					     offsetof(struct crash_note, prstatus) + size) &&
			       cpu->note.header.n_type == NT_PRSTATUS &&
			       cpu->note.header.n_descsz == size;
	}
	return cpus;
}

static unsigned int count_stopped(const GArray *cpus)
{
	unsigned int count = 0;

	for (unsigned int i = 0; i < cpus->len; i++)
		count += g_array_index(cpus, struct cpu, i).stopped;
	return count;
}

/* A hypervisor's dump has a note for every CPU, in order, where the kernel wrote none. */
static void add_file_notes(const struct kt_notes *notes, GArray *cpus, size_t size)
{
	if (kt_notes_nr_cpus(notes) <= count_stopped(cpus))
		return;
	for (unsigned int i = 0; i < cpus->len; i++) {
		struct cpu *cpu = &g_array_index(cpus, struct cpu, i);
		const void *prstatus = kt_notes_prstatus(notes, i, size);

		/* /proc/kcore has a note with no registers in it. */
		if (cpu->stopped || !prstatus || kt_is_zero(prstatus, size))
			continue;
		memcpy(cpu->note.prstatus, prstatus, size);
		cpu->stopped = true;
	}
}

static void add_backtrace(struct ktrace_trace *trace, const struct kt_unwind_ops *ops,
			  void *unwinder, uint32_t number, const struct cpu *cpu)
{
	g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct kt_frame));
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	char *note = cpu->stopped ?
		ops->unwind(unwinder, cpu->note.prstatus, cpu->percpu, frames) :
		g_strdup("it did not stop and save its registers");

	for (unsigned int i = 0; i < frames->len; i++) {
		const struct kt_frame *frame = &g_array_index(frames, struct kt_frame, i);

		g_ptr_array_add(names, g_strdup(ktrace_trace_name(trace, frame->address, UINT64_MAX,
								  frame->exact)));
	}
	g_ptr_array_add(names, NULL);
	kt_crash_report_add_backtrace(trace->crash_report, number, (const char *const *)names->pdata, note);
	g_free(note);
}

static void add_backtraces(struct ktrace_trace *trace, const struct kt_virtual *virtual)
{
	g_autoptr(GArray) cpus = find_cpus(&virtual->space, virtual->symtab,
					   virtual->arch->unwind->prstatus_size);
	const struct kt_unwind_ops *ops = virtual->arch->unwind;
	void *unwinder = ops->open(&virtual->space, virtual->symtab, trace->inventory);

	add_file_notes(&virtual->memory->notes, cpus, ops->prstatus_size);
	if (!count_stopped(cpus)) {
		kt_note("no CPU has saved its registers, so there is no backtrace");
		g_array_set_size(cpus, 0);
	}
	for (unsigned int i = 0; i < cpus->len; i++) {
		const struct cpu *cpu = &g_array_index(cpus, struct cpu, i);

		if (cpu->stopped || cpu->online)
			add_backtrace(trace, ops, unwinder, i, cpu);
	}
	ops->close(unwinder);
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
	virtual->symtab = NULL;
}
