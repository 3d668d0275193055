// SPDX-License-Identifier: GPL-2.0-only
/* A trace's summary, as tables or as JSON lines. */
#include <inttypes.h>
#include <stdio.h>
#include <libktrace/summary.h>

#include "format.h"
#include "members.h"
#include "table.h"

#define TOP	10
/* So that the text fits a screen. */
#define TOP_PROBES	15
#define TOP_BLOCKS	3
#define BAR	"########################################"

static const struct ktrace_inventory *inventory;
static const struct style *style;
static struct ktrace_summary *summary;
static struct output line;
/* The first starts that never ended, as lines, and how many there are. */
static struct output unended;
static uint64_t nr_unended;
/* Likewise for the blind spans, of which JSON has all. */
static struct output spans;
static uint64_t nr_spans;

/* For a table, which takes tabs for its own. Lasts until the next call. */
static const char *escaped(const char *text)
{
	static struct output out;

	out.length = 0;
	put_escaped(&out, text, strlen(text));
	put_char(&out, '\0');
	return out.data;
}

static void start_line(const char *type, const char *key, const char *name)
{
	line = json_line();
	json_string(&line, "type", type);
	if (key)
		json_string(&line, key, name);
}

static void print_time(const char *title, uint64_t time, const char *buffer)
{
	struct output out = { 0 };

	if (style->time == TIME_WALL)
		put_date(&out, time, inventory);
	else
		put_seconds(&out, time, 0);
	printf("%-8s%.*s%s%s\n", title, (int)out.length, out.data, *buffer ? ", buffer " : "",
	       buffer);
	g_free(out.data);
}

static void print_totals(void)
{
	g_autofree char *span = ktrace_duration_text(summary->last - summary->first);
	const struct ktrace_machine_info *machine = ktrace_inventory_machine(inventory);

	if (style->json) {
		start_line("summary", "kernel", machine->release);
		json_number(&line, "events", summary->events);
		json_number(&line, "first_ts", summary->first);
		json_number(&line, "last_ts", summary->last);
		if (machine->panic.cause)
			json_number(&line, "panic_ts", machine->panic.time);
		json_print(&line);
		return;
	}
	printf("kernel  %s\n", escaped(machine->release));
	printf("events  %" PRIu64 " in %s\n", summary->events, span);
	if (summary->events) {
		print_time("first", summary->first, "");
		print_time("last", summary->last, "");
	}
	if (machine->panic.cause)
		print_time("panic", machine->panic.time, "");
}

static bool shows_buffer(const struct ktrace_buffer_info *buffer)
{
	return !style->buffer || (buffer && !strcmp(style->buffer, buffer->name));
}

static void print_freezes(void)
{
	const struct ktrace_buffer_info *buffer;

	ktrace_for_each_buffer(buffer, inventory) {
		if (!(buffer->state & KTRACE_BUFFER_FROZEN) || !shows_buffer(buffer))
			continue;
		if (!style->json) {
			print_time("frozen", buffer->frozen.time, escaped(buffer->name));
			continue;
		}
		start_line("frozen", "buffer", buffer->name);
		json_number(&line, "ts", buffer->frozen.time);
		json_print(&line);
	}
}

static void print_probes(struct table *table)
{
	unsigned int shown = 0, more = 0;

	for (const struct ktrace_tally *const *tally = summary->probes; *tally; tally++) {
		const struct ktrace_probe_info *probe = (*tally)->probe;
		const uint64_t *n = probe->counters;

		if (!ktrace_selection_has_probe(style->selection, probe) ||
		    !shows_buffer(ktrace_inventory_buffer(inventory, probe->buffer)))
			continue;
		if (table && shown++ >= TOP_PROBES && !probe->dropped) {
			more++;
			continue;
		}
		if (table) {
			table_row(table, "%s\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64
				  "\t%" PRIu64 "\t%" PRIu64,
				  escaped(probe->name), (*tally)->events, n[KTRACE_COUNTER_HITS],
				  n[KTRACE_COUNTER_RECORDED], n[KTRACE_COUNTER_FILTERED],
				  probe->dropped);
			continue;
		}
		start_line("counts", "name", probe->name);
		json_number(&line, "events", (*tally)->events);
		put_counters_members(&line, n, probe->dropped);
		json_print(&line);
	}
	if (more)
		table_row(table, "(%u more)", more);
}

static void print_losses(struct table *table)
{
	const struct ktrace_buffer_info *buffer;

	ktrace_for_each_buffer(buffer, inventory) {
		const struct ktrace_gap *lost = ktrace_summary_losses(summary, buffer);

		if (lost && table) {
			table_row(table, "%s\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64,
				  escaped(buffer->name), lost->overwritten, lost->discarded,
				  lost->damaged);
		} else if (lost) {
			start_line("losses", NULL, NULL);
			put_losses_members(&line, buffer->name, lost);
			json_print(&line);
		}
	}
}

static void print_tasks(struct table *table)
{
	const struct ktrace_tally *task;

	for (unsigned int i = 0; i < TOP && (task = summary->tasks[i]); i++) {
		if (table) {
			table_row(table, "%s\t%u\t%" PRIu64 "\t%.1f%%", escaped(task->text),
				  task->id, task->events, 100.0 * task->events / summary->events);
			continue;
		}
		start_line("task", "comm", task->text);
		json_number(&line, "tid", task->id);
		json_number(&line, "events", task->events);
		json_print(&line);
	}
}

/* @print gets no table for JSON. */
static void print_section(const char *titles, void (*print)(struct table *table))
{
	struct table *table = style->json ? NULL : table_new(titles);

	print(table);
	if (table) {
		putchar('\n');
		table_print(table);
	}
}

static void print_stack(const struct ktrace_tally *stack)
{
	printf("\nstack of %s: %" PRIu64 " event%s\n", escaped(stack->probe->name), stack->events,
	       stack->events == 1 ? "" : "s");
	for (const char *frame = stack->text; *frame; frame += strlen(frame) + 1)
		printf("\t=> %s\n", escaped(frame));
}

static void print_stack_json(const struct ktrace_tally *stack)
{
	start_line("stack", "name", stack->probe->name);
	json_number(&line, "events", stack->events);
	json_open(&line, "stack", '[');
	for (const char *frame = stack->text; *frame; frame += strlen(frame) + 1)
		json_string(&line, NULL, frame);
	put_char(&line, ']');
	json_print(&line);
}

static unsigned int bucket_of(uint64_t duration)
{
	return duration ? g_bit_storage(duration) : 0;
}

static uint64_t bucket_start(unsigned int bucket)
{
	return bucket ? 1ULL << (bucket - 1) : 0;
}

static void print_latency(const struct ktrace_tally *probe)
{
	const struct ktrace_latency *latency = probe->latency;
	g_autofree char *min = ktrace_duration_text(latency->min);
	g_autofree char *max = ktrace_duration_text(latency->max);
	g_autofree char *average = ktrace_duration_text(latency->mean);
	struct table *table = table_new(">FROM\t>CALLS\t");
	uint64_t most = 1;

	printf("\nlatency of %s: min %s, mean %s, max %s\n", escaped(probe->probe->name), min,
	       average, max);
	for (unsigned int i = 0; i < KTRACE_LATENCY_BUCKETS; i++)
		most = MAX(most, latency->buckets[i]);
	for (unsigned int i = bucket_of(latency->min); i <= bucket_of(latency->max); i++) {
		g_autofree char *from = ktrace_duration_text(bucket_start(i));
		uint64_t count = latency->buckets[i];

		table_row(table, "%s\t%" PRIu64 "\t%.*s", from, count,
			  (int)((count * strlen(BAR) + most - 1) / most), BAR);
	}
	table_print(table);
}

static void print_latency_json(const struct ktrace_tally *probe)
{
	const struct ktrace_latency *latency = probe->latency;

	start_line("latency", "name", probe->probe->name);
	json_number(&line, "min_ns", latency->min);
	json_number(&line, "mean_ns", latency->mean);
	json_number(&line, "max_ns", latency->max);
	json_open(&line, "buckets", '[');
	for (unsigned int i = bucket_of(latency->min); i <= bucket_of(latency->max); i++) {
		json_open(&line, NULL, '{');
		json_number(&line, "from_ns", bucket_start(i));
		json_number(&line, "calls", latency->buckets[i]);
		put_char(&line, '}');
	}
	put_char(&line, ']');
	json_print(&line);
}

static void summary_start(struct output *out, struct ktrace_trace *trace,
			  const struct style *chosen)
{
	inventory = ktrace_trace_inventory(trace);
	style = chosen;
	summary = ktrace_summary_new(trace);
	format_text.start(out, trace, style);
}

static void keep_unended(struct ktrace_trace *trace, const struct ktrace_item *item)
{
	struct output label = { 0 };

	if (++nr_unended > TOP)
		return;
	if (style->json) {
		json_put_event_as(&unended, "unended", trace, item);
		return;
	}
	format_text.label(&label, ktrace_event_probe(&item->event));
	format_text.event(&unended, trace, item, &label);
	g_free(label.data);
}

static void print_unended(void)
{
	if (!nr_unended)
		return;
	if (style->json) {
		start_line("unended_count", NULL, NULL);
		json_number(&line, "starts", nr_unended);
		json_print(&line);
	} else {
		printf("\nnever ended: %" PRIu64 "%s\n", nr_unended,
		       nr_unended > TOP ? ", first" : "");
	}
	fwrite(unended.data, 1, unended.length, stdout);
	g_free(unended.data);
	unended = (struct output){ 0 };
	nr_unended = 0;
}

static void summary_event(struct output *out, struct ktrace_trace *trace,
			  const struct ktrace_item *item, const struct output *label)
{
	if (ktrace_event_probe(&item->event)->pair == KTRACE_PAIR_UNENDED)
		keep_unended(trace, item);
	else
		ktrace_summary_add(summary, item);
}

static void summary_gap(struct output *out, const struct ktrace_item *item)
{
	ktrace_summary_add(summary, item);
}

static void summary_blind(struct output *out, const struct ktrace_item *item)
{
	if (++nr_spans <= TOP || style->json)
		(style->json ? &format_json : &format_text)->blind(&spans, item);
}

static void print_spans(void)
{
	if (!nr_spans)
		return;
	if (!style->json)
		printf("\nblind spans: %" PRIu64 "%s\n", nr_spans, nr_spans > TOP ? ", first" : "");
	fwrite(spans.data, 1, spans.length, stdout);
	g_free(spans.data);
	spans = (struct output){ 0 };
	nr_spans = 0;
}

static void summary_finish(struct output *out)
{
	unsigned int stacks = 0, latencies = 0;
	const struct ktrace_tally *tally;

	ktrace_summary_finish(summary);
	print_totals();
	print_freezes();
	print_section("PROBE\t>EVENTS\t>HITS\t>RECORDED\t>FILTERED\t>DROPPED", print_probes);
	print_section("BUFFER\t>OVERWRITTEN\t>DISCARDED\t>DAMAGED", print_losses);
	print_spans();
	if (summary->events)
		print_section("TASK\t>TID\t>EVENTS\t>SHARE", print_tasks);
	for (; (tally = summary->stacks[stacks]); stacks++)
		if (stacks < (style->json ? TOP : TOP_BLOCKS))
			(style->json ? print_stack_json : print_stack)(tally);
	for (unsigned int i = 0; (tally = summary->probes[i]); i++)
		if (tally->latency && (latencies++ < TOP_BLOCKS || style->json))
			(style->json ? print_latency_json : print_latency)(tally);
	if (!style->json && stacks > TOP_BLOCKS)
		printf("\n%u more stacks; --group-by stack shows all\n", stacks - TOP_BLOCKS);
	if (!style->json && latencies > TOP_BLOCKS)
		printf("\n%u more latencies; --probe NAME shows one\n", latencies - TOP_BLOCKS);
	print_unended();
	ktrace_summary_free(summary);
}

const struct format format_summary = {
	.start = summary_start,
	.event = summary_event,
	.gap = summary_gap,
	.blind = summary_blind,
	.finish = summary_finish,
};
