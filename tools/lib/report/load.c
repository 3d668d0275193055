// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "linux/stopped.h"
#include "load.h"
#include "trace/state.h"

/* Tables that only serve others, and are no sections. */
static const char *const helper_tables[] = {
	"stack", "frame", "register", "call", "call_value", "missing", NULL,
};

/* With PREEMPT_RT, these are outside the text of the scheduler. */
static const char *const rt_locking[] = {
	"rt_mutex_*",	 "*rtlock*",  "rt_spin_lock", "rt_read_lock",
	"rt_write_lock", "*rwbase_*", NULL,
};

static struct ktrace_chain_frame *const no_frames[1];
static const struct ktrace_chain no_chain = { .frames = no_frames, .note = KT_NO_BACKTRACE };

const struct ktrace_chain *ktrace_report_backtrace(const struct ktrace_report *report,
						   uint64_t number)
{
	const struct kt_report *r = (const struct kt_report *)report;

	return (number < r->chains->len ? r->chains->pdata[number] : NULL) ?: &no_chain;
}

static const struct ktrace_chain *chain_of(const struct kt_report *r,
					   const struct ktrace_table *table, size_t row)
{
	return ktrace_report_backtrace(&r->report, kt_cell_or(table, row, "stack", UINT64_MAX));
}

static void load_log(struct kt_report *r)
{
	const struct ktrace_table *table = kt_state_find(r->state, "log");
	struct ktrace_log *lines = kt_report_new0(r, struct ktrace_log, ktrace_table_rows(table));

	for (size_t row = 0; row < ktrace_table_rows(table); row++) {
		lines[row] = (struct ktrace_log){
			ktrace_table_text(table, row, "text") ?: "",
			kt_cell_or(table, row, "log_ts", 0), row,
		};
		g_ptr_array_add(r->log, &lines[row]);
	}
}

static void load_chains(struct kt_report *r)
{
	const struct ktrace_table *stacks = kt_state_find(r->state, "stack");
	const struct ktrace_table *table = kt_state_find(r->state, "frame");
	size_t count = ktrace_table_rows(table);
	struct ktrace_chain_frame *frames = kt_report_new0(r, struct ktrace_chain_frame, count + 1);
	struct ktrace_chain_frame **list =
		kt_report_new0(r, struct ktrace_chain_frame *, count + 1);
	g_autofree size_t *starts = kt_frame_ranges(r->state);

	for (size_t row = 0; row < count; row++) {
		frames[row] = (struct ktrace_chain_frame){
			.name = kt_report_own(r, kt_frame_name(table, row)),
			.address = kt_cell_or(table, row, "address", 0),
			.exact = kt_cell_or(table, row, "exact", false),
			.symbol = ktrace_table_text(table, row, "symbol"),
			.module = ktrace_table_text(table, row, "module") ?: "",
			.offset = kt_cell_or(table, row, "offset", 0),
			.stack_bytes = kt_cell_or(table, row, "stack_bytes", 0),
		};
		list[row] = &frames[row];
	}
	for (size_t i = 0; i < ktrace_table_rows(stacks); i++) {
		struct ktrace_chain *chain = kt_report_new0(r, struct ktrace_chain, 1);

		*chain = (struct ktrace_chain){
			list + starts[i], starts[i + 1] - starts[i], NULL,
			ktrace_table_text(stacks, i, "note"),
		};
		for (size_t row = starts[i]; !chain->wchan && row < starts[i + 1]; row++)
			if (!kt_cell_or(table, row, "scheduler", false) &&
			    !kt_is_one_of(frames[row].symbol, rt_locking))
				chain->wchan = &frames[row];
		g_ptr_array_add(r->chains, chain);
	}
}

static struct ktrace_task *task_by_tid(const struct kt_report *r, const struct ktrace_table *table,
				       size_t row, const char *column)
{
	uint64_t tid = kt_cell_or(table, row, column, 0);

	return tid ? g_hash_table_lookup(r->tasks_by_tid, GSIZE_TO_POINTER(tid)) : NULL;
}

static void load_tasks(struct kt_report *r)
{
	struct ktrace_table *table = kt_state_find(r->state, "task");
	struct ktrace_task *tasks = kt_report_new0(r, struct ktrace_task, ktrace_table_rows(table));

	for (size_t row = 0; row < ktrace_table_rows(table); row++) {
		const char *state = ktrace_table_text(table, row, "state") ?: "";

		tasks[row] = (struct ktrace_task){
			.tid = kt_cell_or(table, row, "tid", 0),
			.pid = kt_cell_or(table, row, "pid", 0),
			.comm = ktrace_table_text(table, row, "comm") ?: "?",
			.state = g_ascii_isalpha(*state) ? *state : '?',
			.chain = chain_of(r, table, row),
			.asleep_ns = kt_cell_or(table, row, "asleep_ns", 0),
			.rss = kt_cell_or(table, row, "rss_bytes", 0),
			.row = row,
		};
		g_ptr_array_add(r->tasks, &tasks[row]);
		g_hash_table_insert(r->tasks_by_tid, GUINT_TO_POINTER(tasks[row].tid), &tasks[row]);
	}
}

/* The table of tasks lacks the idle ones. */
static const struct ktrace_task *task_of_cpu(struct kt_report *r, const struct ktrace_table *cpus,
					     size_t row)
{
	struct ktrace_task *task = task_by_tid(r, cpus, row, "tid");
	uint64_t tid;

	if (task || !ktrace_table_number(cpus, row, "tid", &tid))
		return task;
	task = kt_report_new0(r, struct ktrace_task, 1);
	*task = (struct ktrace_task){
		.tid = tid, .pid = tid, .comm = ktrace_table_text(cpus, row, "comm") ?: "?",
		.state = 'R', .chain = chain_of(r, cpus, row), .row = SIZE_MAX,
	};
	return task;
}

static void load_cpus(struct kt_report *r)
{
	const struct ktrace_table *table = kt_state_find(r->state, "cpu");

	for (size_t row = 0; row < ktrace_table_rows(table); row++) {
		struct kt_report_cpu *cpu = kt_report_new0(r, struct kt_report_cpu, 1);

		cpu->cpu = (struct ktrace_cpu){
			.number = kt_cell_or(table, row, "cpu", 0),
			.task = task_of_cpu(r, table, row),
			.chain = chain_of(r, table, row),
			.offline = kt_cell_or(table, row, "offline", false),
		};
		cpu->first_frame = MIN(kt_cell_or(table, row, "first_frame", 0),
				       cpu->cpu.chain->nr_frames);
		cpu->registers = g_hash_table_new(NULL, NULL);
		g_ptr_array_add(r->cpus, cpu);
		g_hash_table_insert(r->cpus_by_number, GUINT_TO_POINTER(cpu->cpu.number), cpu);
	}
}

static struct kt_report_cpu *cpu_by_number(const struct kt_report *r,
					   const struct ktrace_table *table, size_t row)
{
	return g_hash_table_lookup(r->cpus_by_number,
				   GSIZE_TO_POINTER(kt_cell_or(table, row, "cpu", UINT64_MAX)));
}

/* The registers of one frame are in adjacent rows. An entry with no name ends each set. */
static void load_registers(struct kt_report *r)
{
	const struct ktrace_table *table = kt_state_find(r->state, "register");
	struct ktrace_register *next = kt_report_new0(r, struct ktrace_register,
						      2 * ktrace_table_rows(table) + 1);

	for (size_t row = 0; row < ktrace_table_rows(table); row++) {
		struct kt_report_cpu *cpu = cpu_by_number(r, table, row);
		void *frame = GSIZE_TO_POINTER(kt_cell_or(table, row, "frame", 0));
		char *name =
			kt_report_own(r, g_strdup(ktrace_table_text(table, row, "name") ?: "_"));

		if (!cpu)
			continue;
		if (!g_hash_table_contains(cpu->registers, frame))
			g_hash_table_insert(cpu->registers, frame, ++next);
		*next++ = (struct ktrace_register){
			g_strcanon(name, G_CSET_a_2_z G_CSET_DIGITS, '_'),
			kt_cell_or(table, row, "value", 0),
		};
	}
}

/* Take the values of a field from *@row on. Returns NULL unless all of them are there. */
static const struct ktrace_value *load_values(struct kt_report *r,
					      const struct ktrace_probe_info *probe, size_t index,
					      size_t *row, size_t end)
{
	const struct ktrace_table *table = kt_state_find(r->state, "call_value");
	const struct ktrace_field_info *field = probe->fields[index];
	size_t first = *row;
	struct ktrace_value *values;

	while (*row < end && kt_cell_or(table, *row, "field", UINT64_MAX) == index)
		(*row)++;
	if (*row - first != MAX(field->count, 1))
		return NULL;
	values = kt_report_new0(r, struct ktrace_value, *row - first);
	for (size_t i = first; i < *row; i++) {
		const char *text = ktrace_table_text(table, i, "text") ?: "";
		uint64_t state = kt_cell_or(table, i, "state", KTRACE_VALUE_FAULT);

		values[i - first] = (struct ktrace_value){
			field->size ? kt_cell_or(table, i, "number", 0) : strlen(text),
			field->size ? NULL : text,
			state == KTRACE_VALUE_OK || (state == KTRACE_VALUE_CUT && !field->size) ?
				state : KTRACE_VALUE_FAULT,
		};
	}
	return values;
}

/* For now, each call's age is the time of its entry. */
static void load_calls(struct kt_report *r)
{
	const struct ktrace_table *table = kt_state_find(r->state, "call");
	size_t nr_values = ktrace_table_rows(kt_state_find(r->state, "call_value")), end = 0;

	for (size_t row = 0; row < ktrace_table_rows(table); row++) {
		const struct ktrace_probe_info *probe = ktrace_inventory_probe(
			r->trace->inventory, kt_cell_or(table, row, "probe", 0));
		const struct kt_report_cpu *cpu = cpu_by_number(r, table, row);
		const struct ktrace_task *task = task_by_tid(r, table, row, "tid");
		const struct ktrace_value **values;
		struct ktrace_call *call;
		size_t next = end;

		end += MIN(kt_cell_or(table, row, "values", 0), nr_values - end);
		if (cpu && !kt_cell_or(table, row, "tid", 1))
			task = cpu->cpu.task;
		if (!probe || !task)
			continue;
		values = kt_report_new0(r, const struct ktrace_value *, probe->nr_fields + 1);
		for (size_t i = 0; i < probe->nr_fields; i++)
			values[i] = load_values(r, probe, i, &next, end);
		call = kt_report_new0(r, struct ktrace_call, 1);
		*call = (struct ktrace_call){ task, probe, kt_cell_or(table, row, "entered", 0),
					      values };
		g_ptr_array_add(r->calls, call);
	}
}

static void load_machine(struct kt_report *r)
{
	const struct ktrace_table *machine = kt_state_find(r->state, "machine");
	const struct ktrace_table *modules = kt_state_find(r->state, "module");
	uint64_t mask;

	r->report.release = ktrace_table_text(machine, 0, "release") ?: r->report.release;
	r->report.hostname = ktrace_table_text(machine, 0, "hostname") ?: r->report.hostname;
	r->report.date = kt_cell_or(machine, 0, "date", 0);
	r->report.live = kt_cell_or(machine, 0, "live", false);
	r->report.from_log = kt_cell_or(machine, 0, "from_log", false);
	r->report.untimed = r->report.from_log &&
			    !ktrace_table_number(kt_state_find(r->state, "log"), 0,
						 "log_ts", &mask);
	r->report.may_lack_events =
		r->report.from_log || kt_cell_or(machine, 0, "may_lack_events", false);
	r->dumped = ktrace_table_number(machine, 0, "now_ns", &r->now);
	r->panic_cpu = kt_cell_or(machine, 0, "panic_cpu", r->panic_cpu);
	r->kernel_offset = kt_cell_or(machine, 0, "kernel_offset", 0);
	if (ktrace_table_number(machine, 0, "taint_mask", &mask)) {
		char *letter = kt_report_new0(r, char, sizeof(KT_TAINT_LETTERS));

		r->report.taints = letter;
		for (size_t bit = 0; KT_TAINT_LETTERS[bit]; bit++)
			if (mask >> bit & 1)
				*letter++ = KT_TAINT_LETTERS[bit];
	}
	g_hash_table_insert(r->build_ids, "", (void *)ktrace_table_text(machine, 0, "build_id"));
	for (size_t row = 0; row < ktrace_table_rows(modules); row++)
		g_hash_table_insert(r->build_ids,
				    (void *)(ktrace_table_text(modules, row, "name") ?: "?"),
				    (void *)ktrace_table_text(modules, row, "build_id"));
}

void kt_report_load_state(struct kt_report *r)
{
	const struct ktrace_table *missing = kt_state_find(r->state, "missing");

	for (size_t row = 0; row < ktrace_table_rows(missing); row++)
		g_ptr_array_add(r->missing,
				(void *)(ktrace_table_text(missing, row, "text") ?: ""));
	for (unsigned int i = 0; i < r->state->tables->len; i++)
		if (!g_strv_contains(helper_tables, ktrace_table_name(r->state->tables->pdata[i])))
			g_ptr_array_add(r->sections, r->state->tables->pdata[i]);
	kt_mark_first_frames(r->state);
	load_machine(r);
	load_log(r);
	load_chains(r);
	load_tasks(r);
	load_cpus(r);
	load_registers(r);
	load_calls(r);
}
