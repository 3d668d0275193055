// SPDX-License-Identifier: GPL-2.0-only
/* Add a trace up. Items are written as records, which count once --last has let them pass. */
#include "summary.h"

struct record {
	struct ktrace_gap *losses;	/* for a gap: those of its buffer */
	union {
		struct ktrace_gap gap;
		struct {
			struct tally *probe, *task, *stack;
			uint64_t time, duration;
			bool returns;
		};
	};
};

static struct summary summary;
static GHashTable *probes;		/* by id */
static GHashTable *tasks, *stacks;	/* by the bytes that tell one from another */
static struct output key;

static void free_tally(void *data)
{
	struct tally *tally = data;

	g_free(tally->latency);
	g_free(tally);
}

static struct tally *new_tally(GPtrArray *list, uint32_t id, const char *text, size_t size)
{
	struct tally *tally = g_malloc0(sizeof(*tally) + size + 1);

	tally->id = id;
	memcpy(tally->text, text, size);
	g_ptr_array_add(list, tally);
	return tally;
}

static struct tally *probe_tally(const struct ktrace_probe_entry *probe)
{
	void *id = GUINT_TO_POINTER(probe->entry.id);
	struct tally *tally = g_hash_table_lookup(probes, id);

	if (!tally) {
		tally = new_tally(summary.probes, probe->entry.id, "", 0);
		tally->probe = probe;
		g_hash_table_insert(probes, id, tally);
	}
	return tally;
}

/* The key holds an id that is part of what tells tallies apart, and then their text. */
static struct tally *keyed_tally(GHashTable *table, GPtrArray *list, uint32_t id)
{
	g_autoptr(GBytes) bytes = g_bytes_new_static(key.data, key.length);
	struct tally *tally = g_hash_table_lookup(table, bytes);

	if (!tally) {
		tally = new_tally(list, id, key.data + sizeof(id), key.length - sizeof(id));
		g_hash_table_insert(table, g_bytes_new(key.data, key.length), tally);
	}
	return tally;
}

static void start_key(uint32_t id)
{
	key.length = 0;
	put_bytes(&key, &id, sizeof(id));
}

static void add_to_key(const char *text)
{
	put_bytes(&key, text, strlen(text) + 1);
}

static struct tally *task_tally(const struct ktrace_item *item)
{
	start_key(item->tid);
	add_to_key(item->comm);
	return keyed_tally(tasks, summary.tasks, item->tid);
}

static struct tally *stack_tally(struct ktrace_trace *trace, const struct ktrace_item *item)
{
	const struct ktrace_stack *stack = item->event.stack;
	struct tally *tally;

	start_key(item->event.probe->entry.id);
	for (unsigned int i = 0; i < stack->nr_frames; i++)
		add_to_key(ktrace_trace_frame(trace, item, i));
	if (stack->flags & KTRACE_STACK_CUT)
		add_to_key("(stack cut)");
	if (stack->flags & KTRACE_STACK_DOUBTFUL)
		add_to_key("(stack doubtful)");
	tally = keyed_tally(stacks, summary.stacks, summary.stacks->len);
	tally->probe = item->event.probe;
	return tally;
}

static GHashTable *new_keyed_table(void)
{
	return g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
				     NULL);
}

static void summary_start(struct output *out, struct ktrace_trace *trace, const struct style *style)
{
	summary.inventory = ktrace_trace_inventory(trace);
	summary.style = style;
	summary.probes = g_ptr_array_new_with_free_func(free_tally);
	summary.tasks = g_ptr_array_new_with_free_func(free_tally);
	summary.stacks = g_ptr_array_new_with_free_func(free_tally);
	summary.losses = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	probes = g_hash_table_new(NULL, NULL);
	tasks = new_keyed_table();
	stacks = new_keyed_table();
}

static void summary_label(struct output *out, const struct ktrace_probe_entry *probe)
{
	const struct tally *tally = probe_tally(probe);

	put_bytes(out, &tally, sizeof(tally));
}

static void summary_event(struct output *out, struct ktrace_trace *trace,
			  const struct ktrace_item *item, const struct output *label)
{
	const struct ktrace_value *duration = event_duration(&item->event);
	struct record record = {
		.task = task_tally(item),
		.stack = item->event.stack ? stack_tally(trace, item) : NULL,
		.time = item->time,
		.duration = duration ? duration->number : 0,
		.returns = duration,
	};

	memcpy(&record.probe, label->data, sizeof(record.probe));
	put_bytes(out, &record, sizeof(record));
}

static void summary_gap(struct output *out, const struct ktrace_item *item)
{
	struct record record = {
		.losses = g_hash_table_lookup(summary.losses, item->buffer),
		.gap = item->gap,
	};

	if (!record.losses) {
		record.losses = g_new0(struct ktrace_gap, 1);
		g_hash_table_insert(summary.losses, (void *)item->buffer, record.losses);
	}
	put_bytes(out, &record, sizeof(record));
}

static void count_duration(struct tally *probe, uint64_t duration)
{
	struct latency *latency = probe->latency ?: g_new0(struct latency, 1);

	probe->latency = latency;
	latency->min = latency->count ? MIN(latency->min, duration) : duration;
	latency->max = MAX(latency->max, duration);
	latency->count++;
	latency->sum += duration;
	latency->buckets[bucket_of(duration)]++;
}

static void count_event(const struct record *record)
{
	if (!summary.events++)
		summary.first = record->time;
	summary.last = MAX(summary.last, record->time);
	record->probe->events++;
	record->task->events++;
	if (record->stack)
		record->stack->events++;
	if (record->returns)
		count_duration(record->probe, record->duration);
}

static void summary_digest(struct output *out)
{
	const struct record *records = (void *)out->data;

	for (size_t i = 0; i < out->length / sizeof(*records); i++)
		if (records[i].losses)
			add_gap(records[i].losses, &records[i].gap);
		else
			count_event(&records[i]);
}

static int most_events_first(const void *a, const void *b)
{
	const struct tally *left = *(void *const *)a, *right = *(void *const *)b;

	if (left->events != right->events)
		return left->events > right->events ? -1 : 1;
	return (left->id > right->id) - (left->id < right->id);
}

static void summary_finish(struct output *out)
{
	const struct ktrace_probe_entry *probe;

	/* A probe with no events may have lost them all. */
	ktrace_for_each_entry(probe, summary.inventory, KTRACE_ENTRY_PROBE)
		probe_tally(probe);
	g_ptr_array_sort(summary.probes, most_events_first);
	g_ptr_array_sort(summary.tasks, most_events_first);
	g_ptr_array_sort(summary.stacks, most_events_first);
	summary_print(&summary);

	g_hash_table_destroy(probes);
	g_hash_table_destroy(tasks);
	g_hash_table_destroy(stacks);
	g_hash_table_destroy(summary.losses);
	g_ptr_array_unref(summary.probes);
	g_ptr_array_unref(summary.tasks);
	g_ptr_array_unref(summary.stacks);
	g_free(key.data);
}

const struct format format_summary = {
	.start = summary_start,
	.label = summary_label,
	.event = summary_event,
	.gap = summary_gap,
	.digest = summary_digest,
	.finish = summary_finish,
};
