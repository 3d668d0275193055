// SPDX-License-Identifier: GPL-2.0-only
/* Print what format_summary.c has added up, as tables or as JSON lines. */
#include <inttypes.h>
#include <stdio.h>

#include "listing.h"
#include "summary.h"

#define BAR	"########################################"

/* For a table, which takes tabs for its own. Lasts until the next call. */
static const char *escaped(const char *text)
{
	static struct output out;

	out.length = 0;
	put_escaped(&out, text, strlen(text));
	put_char(&out, '\0');
	return out.data;
}

static json_object *new_line(const char *type, const char *key, const char *name)
{
	json_object *object = json_object_new_object();

	json_put_string(object, "type", type);
	json_put_string(object, key, name);
	return object;
}

/* The tally at @index, if it is among the top ones. */
static const struct tally *top(const GPtrArray *list, unsigned int index)
{
	const struct tally *tally = index < MIN(list->len, SUMMARY_TOP) ? list->pdata[index] : NULL;

	return tally && tally->events ? tally : NULL;
}

static void print_time(const struct summary *summary, const char *title, uint64_t time,
		       const char *buffer)
{
	struct output out = { 0 };

	if (summary->style->time == TIME_WALL)
		put_date(&out, time, ktrace_inventory_header(summary->inventory));
	else
		put_seconds(&out, time, 0);
	printf("%-8s%.*s%s%s\n", title, (int)out.length, out.data, *buffer ? ", buffer " : "", buffer);
	g_free(out.data);
}

static void print_totals(const struct summary *summary)
{
	g_autofree char *span = duration_text(summary->last - summary->first);
	const struct ktrace_catalog *catalog = ktrace_inventory_header(summary->inventory);
	json_object *object;

	if (summary->style->json) {
		object = new_line("summary", "kernel", catalog->release);
		json_put_number(object, "events", summary->events);
		json_put_number(object, "first_ts", summary->first);
		json_put_number(object, "last_ts", summary->last);
		if (catalog->panic.cause)
			json_put_number(object, "panic_ts", catalog->panic.time);
		json_print(object);
		return;
	}
	printf("kernel  %s\n", escaped(catalog->release));
	printf("events  %" PRIu64 " in %s\n", summary->events, span);
	if (summary->events) {
		print_time(summary, "first", summary->first, "");
		print_time(summary, "last", summary->last, "");
	}
	if (catalog->panic.cause)
		print_time(summary, "panic", catalog->panic.time, "");
}

static bool shows_buffer(const struct summary *summary, const struct ktrace_buffer_entry *buffer)
{
	return !summary->style->buffer || (buffer && !strcmp(summary->style->buffer, buffer->name));
}

static void print_freezes(const struct summary *summary)
{
	const struct ktrace_buffer_entry *buffer;
	json_object *object;

	ktrace_for_each_entry(buffer, summary->inventory, KTRACE_ENTRY_BUFFER) {
		if (!(buffer->state & KTRACE_BUFFER_FROZEN) || !shows_buffer(summary, buffer))
			continue;
		if (!summary->style->json) {
			print_time(summary, "frozen", buffer->frozen.time, escaped(buffer->name));
			continue;
		}
		object = new_line("frozen", "buffer", buffer->name);
		json_put_number(object, "ts", buffer->frozen.time);
		json_print(object);
	}
}

static void print_probes(const struct summary *summary, struct table *table)
{
	for (unsigned int i = 0; i < summary->probes->len; i++) {
		const struct tally *tally = summary->probes->pdata[i];
		const struct ktrace_probe_entry *probe = tally->probe;
		const struct ktrace_counters *n = &probe->counters;
		json_object *object;

		if (!style_shows(summary->style, probe) ||
		    !shows_buffer(summary, ktrace_inventory_find(summary->inventory,
								 KTRACE_ENTRY_BUFFER, probe->buffer)))
			continue;
		if (table) {
			table_row(table, "%s\t%" PRIu64 "\t%llu\t%llu\t%llu\t%" PRIu64,
				  escaped(probe->name), tally->events, n->hits, n->recorded,
				  n->filtered, probe_dropped(n));
			continue;
		}
		object = new_line("counts", "name", probe->name);
		json_put_number(object, "events", tally->events);
		json_print(probe_counters_json(object, n));
	}
}

/* A folder may lack the rings of some of its buffers, whose losses are then unknown. */
static bool has_events(const struct summary *summary, const struct ktrace_buffer_entry *buffer)
{
	for (unsigned int i = 0; i < summary->probes->len; i++) {
		const struct tally *tally = summary->probes->pdata[i];

		if (tally->events && tally->probe->buffer == buffer->entry.id)
			return true;
	}
	return false;
}

static void print_losses(const struct summary *summary, struct table *table)
{
	const struct ktrace_buffer_entry *buffer;
	static const struct ktrace_gap nothing;

	ktrace_for_each_entry(buffer, summary->inventory, KTRACE_ENTRY_BUFFER) {
		const struct ktrace_gap *lost;
		json_object *object;

		lost = g_hash_table_lookup(summary->losses, buffer->name);
		if (!lost && !has_events(summary, buffer))
			continue;
		lost = lost ?: &nothing;
		if (table) {
			table_row(table, "%s\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64,
				  escaped(buffer->name), lost->overwritten, lost->discarded,
				  lost->damaged);
			continue;
		}
		object = new_line("losses", "buffer", buffer->name);
		json_put_number(object, "overwritten", lost->overwritten);
		json_put_number(object, "discarded", lost->discarded);
		json_put_number(object, "damaged", lost->damaged);
		json_print(object);
	}
}

static void print_tasks(const struct summary *summary, struct table *table)
{
	const struct tally *task;
	json_object *object;

	for (unsigned int i = 0; (task = top(summary->tasks, i)); i++) {
		if (table) {
			table_row(table, "%s\t%u\t%" PRIu64 "\t%.1f%%", escaped(task->text),
				  task->id, task->events, 100.0 * task->events / summary->events);
			continue;
		}
		object = new_line("task", "comm", task->text);
		json_put_number(object, "tid", task->id);
		json_put_number(object, "events", task->events);
		json_print(object);
	}
}

/* @print gets no table for JSON. */
static void print_section(const struct summary *summary, const char *titles,
			  void (*print)(const struct summary *summary, struct table *table))
{
	struct table *table = summary->style->json ? NULL : table_new(titles);

	print(summary, table);
	if (table) {
		putchar('\n');
		table_print(table);
	}
}

static void print_stack(const struct tally *stack)
{
	printf("\nstack of %s: %" PRIu64 " event%s\n", escaped(stack->probe->name), stack->events,
	       stack->events == 1 ? "" : "s");
	for (const char *frame = stack->text; *frame; frame += strlen(frame) + 1)
		printf("\t=> %s\n", escaped(frame));
}

static void print_stack_json(const struct tally *stack)
{
	json_object *object = new_line("stack", "name", stack->probe->name);
	json_object *frames = json_object_new_array();

	json_put_number(object, "events", stack->events);
	for (const char *frame = stack->text; *frame; frame += strlen(frame) + 1)
		json_object_array_add(frames, json_string(frame));
	json_object_object_add(object, "stack", frames);
	json_print(object);
}

static uint64_t bucket_start(unsigned int bucket)
{
	return bucket ? 1ULL << (bucket - 1) : 0;
}

static uint64_t mean(const struct latency *latency)
{
	double quotient = latency->sum / latency->count;

	return quotient < (double)latency->max ? (uint64_t)quotient : latency->max;
}

static void print_latency(const struct tally *probe)
{
	const struct latency *latency = probe->latency;
	g_autofree char *min = duration_text(latency->min), *max = duration_text(latency->max);
	g_autofree char *average = duration_text(mean(latency));
	struct table *table = table_new(">FROM\t>CALLS\t");
	uint64_t most = 1;

	printf("\nlatency of %s: min %s, mean %s, max %s\n", escaped(probe->probe->name), min,
	       average, max);
	for (unsigned int i = 0; i < NR_BUCKETS; i++)
		most = MAX(most, latency->buckets[i]);
	for (unsigned int i = bucket_of(latency->min); i <= bucket_of(latency->max); i++) {
		g_autofree char *from = duration_text(bucket_start(i));
		uint64_t count = latency->buckets[i];

		table_row(table, "%s\t%" PRIu64 "\t%.*s", from, count,
			  (int)((count * strlen(BAR) + most - 1) / most), BAR);
	}
	table_print(table);
}

static void print_latency_json(const struct tally *probe)
{
	json_object *object = new_line("latency", "name", probe->probe->name);
	json_object *buckets = json_object_new_array(), *bucket;
	const struct latency *latency = probe->latency;

	json_put_number(object, "min_ns", latency->min);
	json_put_number(object, "mean_ns", mean(latency));
	json_put_number(object, "max_ns", latency->max);
	for (unsigned int i = bucket_of(latency->min); i <= bucket_of(latency->max); i++) {
		bucket = json_object_new_object();
		json_put_number(bucket, "from_ns", bucket_start(i));
		json_put_number(bucket, "calls", latency->buckets[i]);
		json_object_array_add(buckets, bucket);
	}
	json_object_object_add(object, "buckets", buckets);
	json_print(object);
}

void summary_print(const struct summary *summary)
{
	bool json = summary->style->json;
	const struct tally *tally;

	print_totals(summary);
	print_freezes(summary);
	print_section(summary, "PROBE\t>EVENTS\t>HITS\t>RECORDED\t>FILTERED\t>DROPPED", print_probes);
	print_section(summary, "BUFFER\t>OVERWRITTEN\t>DISCARDED\t>DAMAGED", print_losses);
	if (summary->events)
		print_section(summary, "TASK\t>TID\t>EVENTS\t>SHARE", print_tasks);
	for (unsigned int i = 0; (tally = top(summary->stacks, i)); i++)
		(json ? print_stack_json : print_stack)(tally);
	for (unsigned int i = 0; i < summary->probes->len; i++) {
		tally = summary->probes->pdata[i];
		if (tally->latency)
			(json ? print_latency_json : print_latency)(tally);
	}
}
