// SPDX-License-Identifier: GPL-2.0-only
#include "linux/origin.h"
#include "linux/stacks.h"
#include "names.h"
#include "running.h"
#include "spinlocks.h"
#include "users.h"

#define Q_LOCKED_MASK	0xff
#define Q_SLOW_VAL	3
#define Q_TAIL_CPU_SHIFT	18

static const char *const slow_paths[] = { "*queued_*_lock_slowpath", "do_raw_spin_lock", NULL };
static const char *const rwlock_paths[] = { "queued_read_lock_slowpath",
					    "queued_write_lock_slowpath", NULL };

/* The last frame up to @frame that has registers. A tick may have come while the CPU spun. */
static unsigned int stopped_at(const struct kt_cpu *cpu, unsigned int frame)
{
	while (frame > cpu->first_frame &&
	       !g_array_index(cpu->frames, struct kt_frame, frame).exact)
		frame--;
	return frame;
}

/* The first argument of a frame's function, if a register still has it; or 0. */
static uint64_t first_argument(struct kt_graph *graph, const struct kt_cpu *cpu, unsigned int frame)
{
	unsigned int first = stopped_at(cpu, frame);
	struct kt_registers registers = kt_cpu_registers(graph->sys, cpu, first);
	struct kt_tracer tracer;
	int argument = (int)graph->sys->arch->operations->arguments[0];

	for (unsigned int i = first; i <= frame; i++) {
		bool exact = i == first;
		g_autoptr(kt_function) function = kt_function_at(
			graph->sys, kt_stacks_address(graph->sys->stacks, cpu->stack, i) - !exact,
			exact);

		if (!function)
			return 0;
		kt_tracer_start(&tracer, function, &registers);
		registers = kt_entry_registers(&tracer);
	}
	return registers.known >> argument & 1 ? registers.values[argument] : 0;
}

static bool is_contended(struct kt_graph *graph, uint64_t address)
{
	uint32_t value;

	return (int64_t)address < 0 && address % sizeof(value) == 0 &&
	       kt_space_read(graph->kernel->space, address, &value, sizeof(value)) &&
	       ((value & Q_LOCKED_MASK) == 1 || (value & Q_LOCKED_MASK) == Q_SLOW_VAL) &&
	       value >> 8 && (value >> 8 & 0xff) <= 1 &&
	       value >> Q_TAIL_CPU_SHIFT <= kt_nr_cpus(graph->kernel);
}

static uint64_t wanted_lock(struct kt_graph *graph, const struct kt_cpu *cpu, unsigned int frame)
{
	g_autoptr(GArray) words = kt_cpu_words(graph->sys, cpu, stopped_at(cpu, frame));
	uint64_t lock = first_argument(graph, cpu, frame);

	for (unsigned int i = 0; !lock && i < words->len; i++)
		if (is_contended(graph, g_array_index(words, uint64_t, i)))
			lock = g_array_index(words, uint64_t, i);
	return lock;
}

static void find_spinner(struct kt_graph *graph, const struct kt_cpu *cpu, GArray *wanted)
{
	unsigned int frame =
		kt_stacks_find_from(graph->sys->stacks, cpu->stack, cpu->first_frame, rwlock_paths);
	bool is_rwlock = frame != KT_NO_FRAME, is_new;
	size_t row = KT_NO_RESOURCE;
	uint64_t lock;

	if (!is_rwlock)
		frame = kt_stacks_find_from(graph->sys->stacks, cpu->stack, cpu->first_frame,
					    slow_paths);
	lock = frame != KT_NO_FRAME ? wanted_lock(graph, cpu, frame) : 0;
	if (lock) {
		row = kt_resource(graph, is_rwlock ? "rwlock" : "spinlock", lock, &is_new);
		if (is_new)
			kt_name_lock(graph, row, is_rwlock ? "rwlock_t" : "raw_spinlock", NULL);
	}
	g_array_append_val(wanted, row);
}

/* A CPU that spins for the lock can hold it only in the code that its interrupt has stopped. */
static bool may_hold(struct kt_graph *graph, const struct kt_cpu *cpu, uint64_t lock, bool wants_it)
{
	g_autoptr(GArray) words = NULL;
	unsigned int first = cpu->first_frame;

	if (wants_it)
		first = MIN(kt_stacks_find_from(graph->sys->stacks, cpu->stack, first, slow_paths),
			    cpu->frames->len);
	if (wants_it)
		for (first++; first < cpu->frames->len &&
			      !g_array_index(cpu->frames, struct kt_frame, first).exact;)
			first++;
	words = kt_cpu_words(graph->sys, cpu, first);
	return first < cpu->frames->len && kt_uses_lock(graph, lock, words, cpu->stack, first);
}

/* Returns false if it has been held only for a moment. */
static bool find_holder(struct kt_graph *graph, size_t row, const GArray *wanted)
{
	uint64_t lock = kt_cell_or(graph->resources, row, "address", 0);
	uint8_t locked = 0;

	for (int wants_it = 0; wants_it < 2; wants_it++) {
		for (unsigned int i = 0; i < wanted->len; i++) {
			const struct kt_cpu *cpu = graph->sys->cpus->pdata[i];

			if ((g_array_index(wanted, size_t, i) == row) != wants_it ||
			    !may_hold(graph, cpu, lock, wants_it))
				continue;
			kt_behind(graph, row, kt_cpu_resource(graph, cpu->number),
				  wants_it ? "held by the interrupted code on" : "held on",
				  KT_INFERRED);
			return g_array_index(wanted, size_t, i) != KT_NO_RESOURCE ||
			       !kt_has_just_switched(graph, cpu->number);
		}
	}
	/* Those that spin for it have its address too, and must not be taken for its holder. */
	for (unsigned int i = 0; i < wanted->len; i++)
		if (g_array_index(wanted, size_t, i) == row)
			kt_cpu_waits_for(graph, graph->sys->cpus->pdata[i], row);
	kt_held_by(graph, row, kt_guess_holder(graph, row, lock, KT_LONG_WAIT_NS / 2, NULL),
		   "held by", KT_INFERRED);
	kt_space_read(graph->kernel->space, lock, &locked, sizeof(locked));
	kt_resource_text(graph, row, "state",
			 "has no holder on any stack, so it was taken twice or was left locked%s",
			 strcmp(ktrace_table_text(graph->resources, row, "kind"), "rwlock") != 0 ?
				 "" :
			 locked ? " for writing" :
				  " for reading");
	return true;
}

void kt_find_spinning(struct kt_graph *graph)
{
	g_autoptr(GArray) wanted = g_array_new(false, false, sizeof(size_t));
	g_autoptr(GHashTable) is_lasting = g_hash_table_new(NULL, NULL);

	for (unsigned int i = 0; i < graph->sys->cpus->len; i++)
		find_spinner(graph, graph->sys->cpus->pdata[i], wanted);
	for (unsigned int i = 0; i < wanted->len; i++) {
		size_t row = g_array_index(wanted, size_t, i);

		if (row == KT_NO_RESOURCE)
			continue;
		if (!g_hash_table_contains(is_lasting, GSIZE_TO_POINTER(row)))
			g_hash_table_insert(is_lasting, GSIZE_TO_POINTER(row),
					    GINT_TO_POINTER(find_holder(graph, row, wanted)));
		if (g_hash_table_lookup(is_lasting, GSIZE_TO_POINTER(row)))
			kt_cpu_waits_for(graph, graph->sys->cpus->pdata[i], row);
	}
}
