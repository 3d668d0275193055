// SPDX-License-Identifier: GPL-2.0-only
/*
 * A state of version 1 is a dictionary of arrays of tuples, which refer to each other by index.
 * Its strings are of type "ay", and any key may be absent.
 *
 * The end of the log and the backtraces are also in a file of their own, the epilogue, which has
 * the same kind of header and then records. A record is a 32-bit type, a 32-bit count, a 64-bit
 * number, and that count of strings, each with its NUL. Type 1 has a time and a line of the log.
 * Type 2 has a CPU, a note that may be empty, and the frames' names.
 */
#include <string.h>

#include "error.h"
#include "state_version1.h"

#define LINE	"(tay)"			/* time, text */
#define FRAME	"(tyay)"		/* address, flags, name */
#define STACK	"(a" FRAME "ay)"	/* frames, note */
/* Number, task, stack, and for some of its frames the registers by name. */
#define CPU	"(uuua(ua(ayt)))"
/* Tid, pid, state, stack, holder, nanoseconds asleep, resident bytes, comm, what it waits for. */
#define TASK	"(uuyuuttayay)"
#define VALUE	"(ytay)"		/* state, number, string */
/* Task, probe's id, time of the entry, and the values of each field. */
#define CALL	"(uutaa" VALUE ")"

#define FRAME_EXACT	0x01
#define FRAME_SCHEDULER	0x02

struct conversion {
	GVariant *dictionary;
	struct kt_state *state;
	GVariant *tasks;
	GHashTable *cpu_of_task;
};

static GVariant *array_of(const struct conversion *c, const char *key, const char *element)
{
	g_autoptr(GVariantType) type = g_variant_type_new_array(G_VARIANT_TYPE(element));

	return g_variant_lookup_value(c->dictionary, key, type) ?:
	       g_variant_ref_sink(g_variant_new_array(G_VARIANT_TYPE(element), NULL, 0));
}

static GVariantIter *each(const struct conversion *c, const char *key, const char *element)
{
	g_autoptr(GVariant) array = array_of(c, key, element);

	return g_variant_iter_new(array);
}

static struct ktrace_table *new_row(struct kt_state *state, const char *name)
{
	struct ktrace_table *table = kt_state_table(state, name);

	kt_table_add_row(table);
	return table;
}

static void put_unless_empty(struct ktrace_table *table, const char *column, const char *text)
{
	kt_put_text(table, column, *text ? text : NULL);
}

/* @name is "symbol+0x10 [module]", or an address. */
static void add_frame(struct kt_state *state, uint64_t address, uint8_t flags, const char *name)
{
	struct ktrace_table *frames = new_row(state, "frame");
	g_autofree char *symbol = g_strdup(name);
	char *offset = g_strrstr(symbol, "+0x"), *module;

	kt_put(frames, "address", KTRACE_COLUMN_HEX,
	       address || offset ? address : g_ascii_strtoull(name, NULL, 16));
	kt_put_flag(frames, "exact", flags & FRAME_EXACT);
	kt_put_flag(frames, "scheduler", flags & FRAME_SCHEDULER);
	if (!offset)
		return;
	*offset++ = '\0';
	kt_put_text(frames, "symbol", symbol);
	kt_put(frames, "offset", KTRACE_COLUMN_HEX, g_ascii_strtoull(offset, &module, 16));
	if (g_str_has_prefix(module, " ["))
		kt_put_text(frames, "module", g_strdelimit(module + 2, "]", '\0'));
}

/* Returns its number. */
static size_t add_stack(struct kt_state *state, size_t nr_frames, const char *note)
{
	struct ktrace_table *stacks = new_row(state, "stack");

	kt_put_number(stacks, "frames", nr_frames);
	put_unless_empty(stacks, "note", note);
	return ktrace_table_rows(stacks) - 1;
}

/* No g_variant_iter_loop() here has "^&ay": within a tuple, glib would free that string. */
static void convert_stacks(struct conversion *c)
{
	g_autoptr(GVariantIter) stacks = each(c, "chains", STACK);
	const char *note, *name;
	GVariantIter *frames;
	uint64_t address;
	uint8_t flags;

	while (g_variant_iter_next(stacks, "(a" FRAME "^&ay)", &frames, &note)) {
		add_stack(c->state, g_variant_iter_n_children(frames), note);
		while (g_variant_iter_next(frames, "(ty^&ay)", &address, &flags, &name))
			add_frame(c->state, address, flags, name);
		g_variant_iter_free(frames);
	}
}

/* Put the tid of task number @index, and its name if @with_comm. */
static void put_task(const struct conversion *c, struct ktrace_table *table, const char *column,
		     uint32_t index, bool with_comm)
{
	g_autofree char *comm = NULL;
	uint32_t tid;

	if (index >= g_variant_n_children(c->tasks))
		return;
	g_variant_get_child(c->tasks, index, "(uuyuutt^ay@ay)", &tid, NULL, NULL, NULL, NULL, NULL,
			    NULL, with_comm ? &comm : NULL, NULL);
	kt_put_number(table, column, tid);
	if (comm && strlen(comm) <= 16)
		kt_put_text(table, "comm", comm);
}

/* There are only words for what a task waits for. Returns the row of that resource. */
static size_t convert_lock(struct conversion *c, GHashTable *rows, const char *name,
			   uint32_t holder)
{
	struct ktrace_table *table = kt_state_table(c->state, "resource");
	void *row;

	if (!g_hash_table_lookup_extended(rows, name, NULL, &row)) {
		row = GSIZE_TO_POINTER(kt_table_add_row(table));
		g_hash_table_insert(rows, g_strdup(name), row);
		kt_put_text(table, "kind",
			    g_str_has_prefix(name, "the frozen") ? "freeze" : "lock");
		kt_put_text(table, "name", name);
		kt_put_text(table, "how", "held by");
		put_task(c, table, "holder", holder, false);
		/* That release took the last reader for a holder, even if it had left. */
		kt_put_flag(table, "inferred", strstr(name, "which readers have"));
	}
	kt_table_set(table, GPOINTER_TO_SIZE(row), "waiters", KTRACE_COLUMN_NUMBER,
		     kt_cell_or(table, GPOINTER_TO_SIZE(row), "waiters", 0) + 1);
	return GPOINTER_TO_SIZE(row);
}

static void convert_tasks(struct conversion *c)
{
	g_autoptr(GHashTable) locks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GVariantIter) tasks = g_variant_iter_new(c->tasks);
	uint32_t tid, pid, stack, holder;
	const char *comm, *waits_for;
	struct ktrace_table *table;
	uint64_t asleep, rss;
	char state[2] = "";

	while (g_variant_iter_next(tasks, "(uuyuutt^&ay^&ay)", &tid, &pid, state, &stack, &holder,
				   &asleep, &rss, &comm, &waits_for)) {
		if (!tid)
			continue;
		table = new_row(c->state, "task");
		kt_put_number(table, "tid", tid);
		kt_put_text(table, "comm", comm);
		kt_put_number(table, "pid", pid);
		kt_put_text(table, "state", state);
		kt_put(table, "stack", KTRACE_COLUMN_STACK, stack);
		if (asleep)
			kt_put(table, "asleep_ns", KTRACE_COLUMN_DURATION, asleep);
		if (rss)
			kt_put(table, "rss_bytes", KTRACE_COLUMN_BYTES, rss);
		if (*waits_for)
			kt_put_number(table, "resource", convert_lock(c, locks, waits_for, holder));
	}
}

static void convert_cpus(struct conversion *c)
{
	g_autoptr(GVariantIter) cpus = each(c, "cpus", CPU);
	uint32_t cpu, task, stack, frame;
	struct ktrace_table *table;
	GVariantIter *sets, *set;
	const char *name;
	uint64_t value;

	while (g_variant_iter_loop(cpus, CPU, &cpu, &task, &stack, &sets)) {
		table = new_row(c->state, "cpu");
		kt_put_number(table, "cpu", cpu);
		put_task(c, table, "tid", task, true);
		kt_put(table, "stack", KTRACE_COLUMN_STACK, stack);
		g_hash_table_insert(c->cpu_of_task, GUINT_TO_POINTER(task), GUINT_TO_POINTER(cpu));
		while (g_variant_iter_loop(sets, "(ua(ayt))", &frame, &set)) {
			while (g_variant_iter_next(set, "(^&ayt)", &name, &value)) {
				table = new_row(c->state, "register");
				kt_put_number(table, "cpu", cpu);
				kt_put_number(table, "frame", frame);
				kt_put_text(table, "name", name);
				kt_put(table, "value", KTRACE_COLUMN_HEX, value);
			}
		}
	}
}

static size_t convert_values(struct conversion *c, GVariantIter *fields)
{
	struct ktrace_table *table;
	GVariantIter *values;
	const char *text;
	size_t count = 0;
	uint64_t number;
	uint8_t state;

	for (size_t field = 0; g_variant_iter_loop(fields, "a" VALUE, &values); field++) {
		for (; g_variant_iter_next(values, "(yt^&ay)", &state, &number, &text); count++) {
			table = new_row(c->state, "call_value");
			kt_put_number(table, "field", field);
			kt_put_number(table, "state", state);
			kt_put_number(table, "number", number);
			kt_put_text(table, "text", text);
		}
	}
	return count;
}

static void convert_calls(struct conversion *c)
{
	g_autoptr(GVariantIter) calls = each(c, "calls", CALL);
	struct ktrace_table *table;
	GVariantIter *fields;
	uint32_t task, probe;
	uint64_t entered;
	void *cpu;

	while (g_variant_iter_loop(calls, CALL, &task, &probe, &entered, &fields)) {
		table = new_row(c->state, "call");
		put_task(c, table, "tid", task, false);
		if (g_hash_table_lookup_extended(c->cpu_of_task, GUINT_TO_POINTER(task), NULL,
						 &cpu))
			kt_put_number(table, "cpu", GPOINTER_TO_UINT(cpu));
		kt_put_number(table, "probe", probe);
		kt_put_number(table, "entered", entered);
		kt_put_number(table, "values", convert_values(c, fields));
	}
}

static void convert_machine(struct conversion *c)
{
	static const char *const texts[] = { "release", "hostname", "build_id" };
	static const struct {
		const char *key, *column;
		enum ktrace_column_kind kind;
	} numbers[] = {
		{ "kernel_offset", "kernel_offset", KTRACE_COLUMN_HEX },
		{ "date", "date", KTRACE_COLUMN_NUMBER },
		{ "taints", "taint_mask", KTRACE_COLUMN_HEX },
		{ "now", "now_ns", KTRACE_COLUMN_DURATION },
	};
	struct ktrace_table *machine = kt_state_machine(c->state);
	uint64_t number;
	uint32_t cpu;

	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
		g_autofree char *text = NULL;

		if (g_variant_lookup(c->dictionary, texts[i], "^ay", &text))
			put_unless_empty(machine, texts[i], text);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
		if (g_variant_lookup(c->dictionary, numbers[i].key, "t", &number))
			kt_put(machine, numbers[i].column, numbers[i].kind, number);
	if (g_variant_lookup(c->dictionary, "panic_cpu", "u", &cpu))
		kt_put(machine, "panic_cpu", KTRACE_COLUMN_SIGNED, (int32_t)cpu);
}

static void convert_lists(struct conversion *c)
{
	g_autoptr(GVariantIter) modules = each(c, "modules", "(ayay)");
	g_autoptr(GVariantIter) missing = each(c, "missing", "ay");
	g_autoptr(GVariantIter) log = each(c, "log", LINE);
	struct ktrace_table *table;
	const char *text, *id;
	uint64_t time;

	while (g_variant_iter_next(log, "(t^&ay)", &time, &text))
		kt_state_add_line(c->state, time, text);
	while (g_variant_iter_next(missing, "^&ay", &text))
		kt_state_lacks(c->state, "%s", text);
	while (g_variant_iter_next(modules, "(^&ay^&ay)", &text, &id)) {
		table = new_row(c->state, "module");
		kt_put_text(table, "name", text);
		put_unless_empty(table, "build_id", id);
	}
}

struct kt_state *kt_state_from_version1(GVariant *dictionary)
{
	struct conversion c = { dictionary, kt_state_new(), NULL, g_hash_table_new(NULL, NULL) };

	c.tasks = array_of(&c, "tasks", TASK);
	convert_machine(&c);
	convert_lists(&c);
	convert_stacks(&c);
	convert_cpus(&c);
	convert_tasks(&c);
	convert_calls(&c);
	g_hash_table_destroy(c.cpu_of_task);
	g_variant_unref(c.tasks);
	return c.state;
}

enum { RECORD_LINE = 1, RECORD_BACKTRACE };

/* Then strings, each with its NUL: the line; or the note, which may be empty, and the frames. */
struct record {
	uint32_t type;
	uint32_t nr_strings;
	uint64_t number;	/* the line's time, or the CPU */
};

/* Returns NULL if it has no end. */
static const char *take_string(const char **at, const char *end)
{
	const char *string = *at, *nul = memchr(string, 0, end - string);

	if (!nul)
		return NULL;
	*at = nul + 1;
	return string;
}

static bool take_record(struct kt_state *state, const char **at, const char *end)
{
	struct ktrace_table *cpus;
	const char *first, *name;
	struct record record;

	if ((size_t)(end - *at) < sizeof(record))
		return false;
	memcpy(&record, *at, sizeof(record));
	*at += sizeof(record);
	first = take_string(at, end);
	if (first && record.type == RECORD_LINE && record.nr_strings == 1) {
		kt_state_add_line(state, record.number, first);
		return true;
	}
	if (!first || record.type != RECORD_BACKTRACE || !record.nr_strings)
		return false;
	cpus = new_row(state, "cpu");
	kt_put_number(cpus, "cpu", (uint32_t)record.number);
	kt_put(cpus, "stack", KTRACE_COLUMN_STACK, add_stack(state, record.nr_strings - 1, first));
	while (--record.nr_strings) {
		name = take_string(at, end);
		if (!name)
			return false;
		add_frame(state, 0, 0, name);
	}
	return true;
}

/* A state has all that the epilogue has, and only lacks where the log's end starts. */
struct kt_state *kt_state_add_epilogue(struct kt_state *state, GBytes *records)
{
	g_autoptr(kt_state) own = kt_state_new();
	size_t size;
	const char *at = g_bytes_get_data(records, &size) ?: "", *end = at + size;

	while (at != end) {
		if (!take_record(own, &at, end)) {
			kt_set_error(EBADMSG, "it is damaged");
			return NULL;
		}
	}
	if (!state)
		return g_steal_pointer(&own);
	kt_put_number(kt_state_machine(state), "log_tail",
		      ktrace_table_rows(kt_state_find(own, "log")));
	kt_put_flag(kt_state_machine(state), "no_registers", !kt_state_find(own, "cpu"));
	return kt_state_ref(state);
}
