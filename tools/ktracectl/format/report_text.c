// SPDX-License-Identifier: GPL-2.0-only
/* The parts of a page that follow its first screen. Each is bounded, unless all is asked for. */
#include <inttypes.h>

#include "format.h"
#include "report_parts.h"
#include "section.h"
#include "text.h"

#define MAX_FRAMES		24
#define MIN_REPEATS		3
#define MAX_CALLS		20
#define MAX_GROUP		3
/* No new group of CPUs or of tasks starts once their part of the page has so many lines. */
#define CPU_LINES		30
#define TASK_LINES		50

void put_words(struct output *out, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list arguments;

	va_start(arguments, format);
	text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	put_prose(out, text, strlen(text));
}

void report_text_heading(struct output *out, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list arguments;

	va_start(arguments, format);
	text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	put_char(out, '\n');
	put_line(out, "--- %s ---", text);
}

void put_duration(struct output *out, const char *before, uint64_t ns)
{
	g_autofree char *text = ktrace_duration_text(ns);

	put_words(out, "%s%s", before, text);
}

static void put_task(struct output *out, const struct ktrace_task *task)
{
	put_words(out, "%s:%u %c", task->comm, task->tid, task->state);
	if (task->asleep_ns)
		put_duration(out, " for ", task->asleep_ns);
	if (task->waits_for)
		put_words(out, ", waits for %s", task->waits_for);
	if (task->holder)
		put_words(out, ", held up by %s:%u", task->holder->comm, task->holder->tid);
	put_line(out, "%s", task->deadlocked ? ": DEADLOCK" : "");
}

static void put_frame(struct output *out, const struct ktrace_chain_frame *frame)
{
	const char *const *source = frame->source;

	for (; source && source[1]; source++) {
		put_char(out, '\t');
		put_line(out, "   %s (inlined)", *source);
	}
	put_char(out, '\t');
	put_line(out, "=> %s%s", frame->name, source ? strstr(*source, " at ") : "");
}

void report_text_backtrace(struct output *out, const struct ktrace_chain *chain, bool whole)
{
	uint32_t i = 0, period, repeats;

	for (uint32_t shown = 0; i < chain->nr_frames && (whole || shown < MAX_FRAMES);
	     i += period * repeats, shown += period) {
		repeats = ktrace_chain_repeats(chain, i, &period);
		if (repeats < MIN_REPEATS) {
			repeats = 1;
			period = 1;
		}
		for (uint32_t k = 0; k < period; k++)
			put_frame(out, chain->frames[i + k]);
		if (repeats > 1) {
			put_char(out, '\t');
			put_line(out, "(the last %u frame%s come%s %u times)", period,
				 period > 1 ? "s" : "", period > 1 ? "" : "s", repeats);
		}
	}
	if (i < chain->nr_frames) {
		put_char(out, '\t');
		put_line(out, "(and %u more frames)", chain->nr_frames - i);
	}
	if (chain->note) {
		put_char(out, '\t');
		put_line(out, "(%s)", chain->note);
	}
}

static unsigned int lines_since(const struct output *out, size_t start)
{
	unsigned int count = 0;

	for (size_t i = start; i < out->length; i++)
		count += out->data[i] == '\n';
	return count;
}

/* Groups come in the order of their first members. */
static void add_to_group(GPtrArray *groups, GHashTable *by_key, const void *key, const void *member)
{
	GPtrArray *group = g_hash_table_lookup(by_key, key);

	if (!group) {
		group = g_ptr_array_new();
		g_hash_table_insert(by_key, (void *)key, group);
		g_ptr_array_add(groups, group);
	}
	g_ptr_array_add(group, (void *)member);
}

/* Such as "0-3,7", for g_free(). */
static char *cpu_list(const GPtrArray *group)
{
	const struct ktrace_cpu *const *cpus = (const void *)group->pdata;
	GString *text = g_string_new(NULL);

	for (unsigned int i = 0; i < group->len; i++) {
		unsigned int first = i;

		while (i + 1 < group->len && cpus[i + 1]->number == cpus[i]->number + 1)
			i++;
		g_string_append_printf(text, "%s%u", first ? "," : "", cpus[first]->number);
		if (i > first)
			g_string_append_printf(text, "-%u", cpus[i]->number);
	}
	return g_string_free(text, false);
}

static void put_cpu_group(struct output *out, const GPtrArray *group, bool whole)
{
	const struct ktrace_cpu *cpu = group->pdata[0];
	g_autofree char *list = cpu_list(group);

	if (cpu->task)
		report_text_heading(out, "CPU %s, in %s:%u%s", list, cpu->task->comm,
				    cpu->task->tid,
				    group->len > 1 ? " and others, with one stack" : "");
	else
		report_text_heading(out, "CPU %s", list);
	report_text_backtrace(out, cpu->chain, whole);
}

static void put_cpu_list(struct output *out, const char *what, const GPtrArray *cpus)
{
	g_autofree char *list = cpu_list(cpus);

	if (cpus->len)
		report_text_heading(out, "%s: CPU %s", what, list);
}

static void put_cpus(struct output *out, const struct ktrace_report *report, bool whole)
{
	g_autoptr(GPtrArray) groups =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GHashTable) by_frames = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) idle = g_ptr_array_new(), offline = g_ptr_array_new();
	size_t start = out->length;
	unsigned int left_out = 0;

	for (const struct ktrace_cpu *const *cpu = report->cpus; *cpu; cpu++)
		if ((*cpu)->idle || (*cpu)->offline)
			g_ptr_array_add((*cpu)->offline ? offline : idle, (void *)*cpu);
		else
			add_to_group(groups, by_frames,
				     (*cpu)->chain->nr_frames ? (void *)(*cpu)->chain->frames :
								(void *)(*cpu)->chain->note, *cpu);
	if (report->where && !report->where_matters)
		add_to_group(groups, by_frames, report->where, report->where);
	for (unsigned int i = 0; i < groups->len; i++)
		if (whole || (!left_out && lines_since(out, start) < CPU_LINES))
			put_cpu_group(out, groups->pdata[i], whole);
		else
			left_out += ((GPtrArray *)groups->pdata[i])->len;
	if (left_out)
		report_text_heading(out, "%u more CPUs were busy; --tasks all shows them",
				    left_out);
	put_cpu_list(out, "idle", idle);
	put_cpu_list(out, "offline", offline);
}

static void put_task_group(struct output *out, const GPtrArray *group, bool whole)
{
	unsigned int shown = whole || group->len <= MAX_GROUP + 1 ? group->len : MAX_GROUP;

	report_text_heading(out, "%u task%s", group->len,
			    group->len == 1 ? "" : "s with one stack");
	for (unsigned int i = 0; i < shown; i++)
		put_task(out, group->pdata[i]);
	if (shown < group->len)
		put_line(out, "and %u more", group->len - shown);
	report_text_backtrace(out, ((const struct ktrace_task *)group->pdata[0])->chain, whole);
}

static void put_tasks(struct output *out, const GPtrArray *tasks, bool whole)
{
	g_autoptr(GPtrArray) groups =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GHashTable) by_chain = g_hash_table_new(NULL, NULL);
	size_t start = out->length;
	unsigned int left_out = 0;

	for (unsigned int i = 0; i < tasks->len; i++)
		add_to_group(groups, by_chain, ((struct ktrace_task *)tasks->pdata[i])->chain,
			     tasks->pdata[i]);
	for (unsigned int i = 0; i < groups->len; i++)
		if (whole || (!left_out && lines_since(out, start) < TASK_LINES))
			put_task_group(out, groups->pdata[i], whole);
		else
			left_out += ((GPtrArray *)groups->pdata[i])->len;
	if (left_out)
		report_text_heading(out, "%u more tasks are blocked; --tasks all shows them",
				    left_out);
}

void report_text_call(struct output *out, struct ktrace_trace *trace,
		      const struct ktrace_call *call)
{
	put_words(out, "%s:%u in %s", call->task->comm, call->task->tid, call->probe->symbol);
	put_duration(out, " for ", call->age_ns);
	for (uint32_t i = 0; i < call->probe->nr_fields; i++)
		if (call->values[i])
			text_put_field(out, trace, UINT64_MAX, call->probe->fields[i],
				       call->values[i]);
	put_char(out, '\n');
}

static void put_memory(struct output *out, const struct ktrace_report *report)
{
	const struct ktrace_table *table = ktrace_report_section(report, "memory");

	for (size_t i = 0; report->findings[i] && ktrace_table_rows(table); i++) {
		if (strcmp(report->findings[i]->kind, "oom") != 0)
			continue;
		report_text_heading(out, "memory");
		section_text(out, report, table);
		return;
	}
}

void report_text_rest(struct output *out, struct ktrace_trace *trace,
		      const struct ktrace_report *report, const GPtrArray *tasks, bool whole)
{
	size_t i;

	put_cpus(out, report, whole);
	if (report->calls[0])
		report_text_heading(out, "calls in flight");
	for (i = 0; report->calls[i]; i++)
		if (whole || i < MAX_CALLS)
			report_text_call(out, trace, report->calls[i]);
	if (!whole && i > MAX_CALLS)
		put_line(out, "and %zu more; --tasks all shows them", i - MAX_CALLS);
	put_memory(out, report);
	put_tasks(out, tasks, whole);
}
