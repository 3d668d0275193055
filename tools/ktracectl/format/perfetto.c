// SPDX-License-Identifier: GPL-2.0-only
/*
 * A Trace Event file. Events do not say which process a thread is of, so all
 * tracks are in one that stands for the machine. Ids that no task can have name
 * that process, a track for the markers, and each CPU's idle task.
 */
#include "format.h"
#include "members.h"

#define MACHINE		0x1000000
#define MARKERS		(MACHINE + 1)
#define IDLE		(MACHINE + 2)

struct span {
	uint64_t start, end;
};

struct track {
	char name[KTRACE_COMM_LEN + 1];
	GArray *outermost;	/* the spans of its slices that are in no other so far */
};

static GHashTable *tracks;	/* by id */
static uint64_t last_time;
static struct output log_lines, backtraces;

static void free_track(void *data)
{
	struct track *track = data;

	g_array_unref(track->outermost);
	g_free(track);
}

/* A track has the last name of its thread. */
static struct track *name_track(uint32_t id, const char *name)
{
	struct track *track = g_hash_table_lookup(tracks, GUINT_TO_POINTER(id));

	if (!track) {
		track = g_new0(struct track, 1);
		track->outermost = g_array_new(false, false, sizeof(struct span));
		g_hash_table_insert(tracks, GUINT_TO_POINTER(id), track);
	}
	if (*name)
		g_strlcpy(track->name, name, sizeof(track->name));
	return track;
}

/*
 * Viewers drop a slice that partly overlaps another. Ours can, as a return's time is
 * read a little after its duration. So a start that falls inside an earlier slice
 * moves out of it, by the shorter way.
 */
static uint64_t nest(GArray *outermost, struct span span)
{
	while (outermost->len) {
		const struct span *last = &g_array_index(outermost, struct span,
							 outermost->len - 1);

		if (span.start >= last->end)
			break;
		if (span.start > last->start && last->end - span.start < span.start - last->start) {
			span.start = MIN(last->end, span.end);
			break;
		}
		span.start = MIN(span.start, last->start - !!last->start);
		g_array_set_size(outermost, outermost->len - 1);
	}
	g_array_append_val(outermost, span);
	return span.start;
}

static void put_microseconds(struct output *out, const char *key, uint64_t time)
{
	json_number(out, key, time / 1000);
	put_char(out, '.');
	put_padded(out, time % 1000, 3, '0');
}

/* Any entry but the first, which perfetto_start() writes. */
static void open_entry(struct output *out, uint32_t track, const char *phase)
{
	put(out, ",\n{");
	json_number(out, "pid", MACHINE);
	json_number(out, "tid", track);
	json_string(out, "ph", phase);
}

/* Up to the first of its arguments. A viewer draws a global one across all tracks. */
static void open_marker(struct output *out, const char *name, uint64_t time, bool global)
{
	name_track(MARKERS, "ktrace");
	last_time = MAX(last_time, time);
	open_entry(out, MARKERS, "i");
	json_string(out, "s", global ? "g" : "t");
	put_microseconds(out, "ts", time);
	json_string(out, "name", name);
	json_string(out, "cat", "ktrace");
	json_open(out, "args", '{');
}

/* The rest of an entry that names a process or a thread. */
static void close_metadata(struct output *out, const char *kind, const char *name)
{
	json_string(out, "name", kind);
	json_open(out, "args", '{');
	json_string(out, "name", name);
	put(out, "}}");
}

static void perfetto_start(struct output *out, struct ktrace_trace *trace,
			   const struct style *style)
{
	const struct ktrace_machine_info *machine =
		ktrace_inventory_machine(ktrace_trace_inventory(trace));
	g_autofree char *name = g_strdup_printf("%s, Linux %s", machine->hostname,
						machine->release);

	tracks = g_hash_table_new_full(NULL, NULL, NULL, free_track);
	put(out, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n{");
	json_number(out, "pid", MACHINE);
	json_string(out, "ph", "M");
	close_metadata(out, "process_name", name);
}

static void perfetto_label(struct output *out, const struct ktrace_probe_info *probe)
{
	json_string(out, "name", probe->name);
	json_string(out, "cat", "probe");
}

static void perfetto_event(struct output *out, struct ktrace_trace *trace,
			   const struct ktrace_item *item, const struct output *label)
{
	const struct ktrace_value *duration = ktrace_event_duration(&item->event);
	uint32_t id = item->tid ?: IDLE + item->cpu;
	struct track *track = name_track(id, item->comm);
	struct span span = { item->time, item->time };

	last_time = item->time;
	open_entry(out, id, duration ? "X" : "i");
	if (duration) {
		span.start -= MIN(duration->number, span.end);
		span.start = nest(track->outermost, span);
		put_microseconds(out, "dur", span.end - span.start);
	} else {
		json_string(out, "s", "t");
	}
	put_microseconds(out, "ts", span.start);
	json_splice(out, label);
	json_open(out, "args", '{');
	json_number(out, "cpu", item->cpu);
	json_string(out, "comm", item->comm);
	put_event_members(out, "values", trace, item, true);
	put(out, "}}");
}

static void perfetto_gap(struct output *out, const struct ktrace_item *item)
{
	open_marker(out, "gap", item->time, false);
	json_number(out, "cpu", item->cpu);
	put_losses_members(out, item->buffer, &item->gap);
	put(out, "}}");
}

static void perfetto_marker(struct output *out, const struct ktrace_item *item, const char *cause,
			    const struct ktrace_probe_info *probe)
{
	open_marker(out, item->type == KTRACE_ITEM_PANIC ? "panic" : "freeze", item->time, true);
	json_number(out, "cpu", item->cpu);
	put_marker_members(out, item, cause, probe);
	put(out, "}}");
}

static void perfetto_log(struct output *out, const struct ktrace_log *log)
{
	json_open(&log_lines, NULL, '{');
	put_log_members(&log_lines, log);
	put_char(&log_lines, '}');
}

static void perfetto_backtrace(struct output *out, const struct ktrace_item *item)
{
	json_open(&backtraces, NULL, '{');
	put_backtrace_members(&backtraces, item);
	put_char(&backtraces, '}');
}

/*
 * At the end, as the log has a clock of its own and may reach back to the boot. And as
 * one marker, since a viewer gives each of those with the same time a row of its own.
 */
static void put_list(struct output *out, const char *name, const char *key, struct output *list)
{
	if (!list->length)
		return;
	open_marker(out, name, last_time, false);
	json_open(out, key, '[');
	json_splice(out, list);
	put(out, "]}}");
	g_free(list->data);
	*list = (struct output) { 0 };
}

static void put_track_name(void *id, void *data, void *out)
{
	const struct track *track = data;

	open_entry(out, GPOINTER_TO_UINT(id), "M");
	close_metadata(out, "thread_name", track->name);
}

static void perfetto_finish(struct output *out)
{
	put_list(out, "log", "lines", &log_lines);
	put_list(out, "backtraces", "cpus", &backtraces);
	g_hash_table_foreach(tracks, put_track_name, out);
	g_hash_table_destroy(tracks);
	put(out, "\n]}\n");
}

const struct format format_perfetto = {
	.start = perfetto_start,
	.label = perfetto_label,
	.event = perfetto_event,
	.gap = perfetto_gap,
	.marker = perfetto_marker,
	.log = perfetto_log,
	.backtrace = perfetto_backtrace,
	.finish = perfetto_finish,
};
