// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "error.h"
#include "nanoseconds.h"
#include "recording.h"
#include "trace/source.h"
#include "values.h"
#include "vitals.h"

/* The kernel acts on trouble just after it has been noted. */
#define AFTERMATH_NS	10000000
/* Of each probe so many events are kept to pick from. A probe with no more than these is rare. */
#define KEPT_EVENTS	64
#define RARE_EVENTS	3
/* Events that are older are picked only if they are rare. */
#define RECENT		(600 * KT_SECOND)

static bool is_ours(const char *buffer)
{
	return buffer && g_str_has_prefix(buffer, KTRACE_BLACKBOX);
}

static void free_hogging(void *data)
{
	free(((struct kt_hogging *)data)->last);
	g_free(data);
}

static void free_io_errors(void *data)
{
	struct kt_io_errors *errors = data;

	g_array_unref(errors->times);
	g_free(errors->disk);
	g_free(errors);
}

static void free_queue(void *queue)
{
	g_queue_free_full(queue, free);
}

static unsigned int shared_frames(const struct ktrace_stack *one, const struct ktrace_stack *other)
{
	unsigned int count = 0;

	while (count < MIN(one->nr_frames, other->nr_frames) &&
	       one->frames[one->nr_frames - 1 - count] ==
	       other->frames[other->nr_frames - 1 - count])
		count++;
	return count;
}

/*
 * A task's count of context switches stands still for as long as it keeps its CPU. But every 4 s
 * the watchdog of soft lockups preempts even a real-time task for a moment.
 */
static bool has_kept_cpu(struct kt_hogging *hogging, const struct ktrace_item *item)
{
	uint16_t switches = kt_event_number(item, "switches", 2) -
			    kt_event_number(hogging->last, "switches", 0);

	if (switches != 1 || !kt_event_number(item, "rt_priority", 0) ||
	    item->time > hogging->last->time + KT_SECOND / 2 ||
	    (hogging->preempted_at && item->time < hogging->preempted_at + 3 * KT_SECOND))
		return !switches;
	hogging->preempted_at = item->time;
	return true;
}

static void add_profile(struct kt_recording *recording, const struct ktrace_item *item)
{
	struct kt_hogging *hogging = g_hash_table_lookup(recording->cpus,
							 GUINT_TO_POINTER(item->cpu));
	const struct ktrace_stack *stack = item->event.stack;
	bool keeps_others_out = kt_event_number(item, "runnable", 0) > 1;

	if (!stack || stack->flags)
		return;
	if (!hogging) {
		hogging = g_new0(struct kt_hogging, 1);
		g_hash_table_insert(recording->cpus, GUINT_TO_POINTER(item->cpu), hogging);
	}
	if (!hogging->samples || !keeps_others_out || hogging->last->tid != item->tid ||
	    !has_kept_cpu(hogging, item))
		*hogging = (struct kt_hogging){ item->time, 0, 0, stack->nr_frames,
						hogging->last, 0 };
	else
		hogging->shared = MIN(hogging->shared,
				      shared_frames(hogging->last->event.stack, stack));
	hogging->samples += keeps_others_out;
	hogging->in_user_mode += keeps_others_out && !stack->nr_frames;
	free(hogging->last);
	hogging->last = ktrace_item_copy(item);
}

static void add_io_error(struct kt_recording *recording, const struct ktrace_item *item)
{
	const char *disk = kt_event_string(item, "disk");
	struct kt_io_errors *errors;

	if (!disk)
		return;
	errors = g_hash_table_lookup(recording->io_errors, disk);
	if (!errors) {
		errors = g_new(struct kt_io_errors, 1);
		*errors = (struct kt_io_errors){
			g_strdup(disk), g_array_new(false, false, sizeof(uint64_t)),
		};
		g_hash_table_insert(recording->io_errors, errors->disk, errors);
	}
	g_array_append_val(errors->times, item->time);
}

static void keep_latest(struct kt_recording *recording, const struct ktrace_item *item)
{
	GQueue *latest = g_hash_table_lookup(recording->latest, item->event.probe);

	if (!latest) {
		latest = g_queue_new();
		g_hash_table_insert(recording->latest, (void *)item->event.probe, latest);
	}
	g_queue_push_head(latest, ktrace_item_copy(item));
	if (latest->length > KEPT_EVENTS)
		free(g_queue_pop_tail(latest));
}

static void add_event(struct kt_recording *recording, const struct ktrace_item *item)
{
	const char *probe = item->event.probe->name;

	if (!strcmp(probe, KT_VITALS_PROBE)) {
		kt_vitals_add(&recording->vitals, item->time,
			      !strcmp(item->buffer, KT_MINUTES_BUFFER),
			      kt_event_string(item, "text") ?: "");
	} else if (!strcmp(probe, "profile")) {
		add_profile(recording, item);
	} else if (!kt_changes_add(&recording->changes, item)) {
		if (!strcmp(probe, "io_error"))
			add_io_error(recording, item);
		keep_latest(recording, item);
	}
}

/* @whole_since has, by the name of a buffer, the time of its last gap or blind span. */
static void mark_doubtful_changes(struct kt_recording *recording, GHashTable *whole_since)
{
	for (unsigned int i = 0; i < recording->changes.all->len; i++) {
		struct kt_change *change = kt_change_at(&recording->changes, i);
		const struct ktrace_buffer_info *buffer =
			ktrace_inventory_buffer(recording->trace->inventory, change->buffer);

		change->may_be_undone =
			buffer && change->time < GPOINTER_TO_SIZE(g_hash_table_lookup(whole_since,
										     buffer->name));
	}
}

static void read_items(struct kt_recording *recording, uint64_t until)
{
	g_autoptr(GHashTable) whole_since = g_hash_table_new(g_str_hash, g_str_equal);
	struct ktrace_item item;

	while (ktrace_trace_next(recording->trace, &item) > 0) {
		if (item.time > until ||
		    (item.type > KTRACE_ITEM_GAP && item.type != KTRACE_ITEM_BLIND) ||
		    !is_ours(item.buffer))
			continue;
		if (item.type != KTRACE_ITEM_EVENT) {
			g_hash_table_insert(whole_since, (void *)item.buffer,
					    GSIZE_TO_POINTER(item.time));
			continue;
		}
		if (until == UINT64_MAX)
			recording->end = MAX(recording->end, item.time);
		add_event(recording, &item);
	}
	mark_doubtful_changes(recording, whole_since);
}

static bool has_black_box(const struct ktrace_trace *trace)
{
	const struct ktrace_buffer_info *buffer;

	ktrace_for_each_buffer(buffer, trace->inventory)
		if (is_ours(buffer->name))
			return true;
	return false;
}

struct kt_recording *kt_recording_read(struct ktrace_trace *trace, uint64_t end, bool goes_on)
{
	uint64_t until = goes_on ? end + AFTERMATH_NS : UINT64_MAX;
	struct kt_recording *recording;

	if (!has_black_box(trace) || !kt_trace_can_seek(trace))
		return NULL;
	recording = g_new(struct kt_recording, 1);
	*recording = (struct kt_recording){
		.trace = trace, .end = end,
		.cpus = g_hash_table_new_full(NULL, NULL, NULL, free_hogging),
		.io_errors = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_io_errors),
		.latest = g_hash_table_new_full(NULL, NULL, NULL, free_queue),
	};
	kt_vitals_init(&recording->vitals);
	kt_changes_init(&recording->changes);
	/* Whoever prints the events meets the same damage, and tells of it then. */
	kt_mute_notes(true);
	kt_trace_seek(trace, 0, until);
	read_items(recording, until);
	kt_trace_seek(trace, 0, UINT64_MAX);
	kt_mute_notes(false);
	trace->drops_noted = false;
	return recording;
}

void kt_recording_free(struct kt_recording *recording)
{
	if (!recording)
		return;
	kt_vitals_clear(&recording->vitals);
	kt_changes_clear(&recording->changes);
	g_hash_table_destroy(recording->cpus);
	g_hash_table_destroy(recording->io_errors);
	g_hash_table_destroy(recording->latest);
	g_free(recording);
}

static int earliest_first(const void *a, const void *b)
{
	const struct ktrace_item *one = *(void *const *)a, *other = *(void *const *)b;

	if (one->time != other->time)
		return one->time < other->time ? -1 : 1;
	return (one->cpu > other->cpu) - (one->cpu < other->cpu);
}

static void pick_of_probe(const struct kt_recording *recording, const GQueue *latest,
			  GHashTable *tids, GPtrArray *items)
{
	unsigned int of_involved = 0;

	for (const GList *link = latest->head; link; link = link->next) {
		const struct ktrace_item *item = link->data;
		bool is_involved = !item->event.origin.context &&
				   g_hash_table_contains(tids, GUINT_TO_POINTER(item->tid));

		if (latest->length <= RARE_EVENTS || (is_involved && of_involved++ < RARE_EVENTS) ||
		    (link == latest->head && item->time + RECENT > recording->end))
			g_ptr_array_add(items, (void *)item);
	}
}

void kt_recording_pick(const struct kt_recording *recording, GHashTable *tids, GPtrArray *items)
{
	GHashTableIter iter;
	void *value;

	g_hash_table_iter_init(&iter, recording->latest);
	while (g_hash_table_iter_next(&iter, NULL, &value))
		pick_of_probe(recording, value, tids, items);
	g_hash_table_iter_init(&iter, recording->cpus);
	while (g_hash_table_iter_next(&iter, NULL, &value)) {
		struct ktrace_item *last = ((struct kt_hogging *)value)->last;

		if (g_hash_table_contains(tids, GUINT_TO_POINTER(last->tid)))
			g_ptr_array_add(items, last);
	}
	g_ptr_array_sort(items, earliest_first);
}

int ktrace_vitals_age(uint64_t *age_ns)
{
	struct ktrace_trace *trace = ktrace_trace_open_snapshot(KT_SECONDS_BUFFER);
	struct ktrace_item item;
	uint64_t last = 0;
	int ret;

	if (!trace)
		return kt_errno();
	while ((ret = ktrace_trace_next(trace, &item)) > 0)
		if (item.type == KTRACE_ITEM_EVENT &&
		    !g_str_has_suffix(kt_event_string(&item, "text") ?: "", " stopped=1"))
			last = item.time;
	ktrace_trace_close(trace);
	*age_ns = last ? MAX(ktrace_now(), last) - last : UINT64_MAX;
	return ret;
}
