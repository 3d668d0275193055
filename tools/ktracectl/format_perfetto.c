// SPDX-License-Identifier: GPL-2.0-only
/*
 * A Trace Event file. Events do not say which process a thread is of, so all
 * tracks are in one that stands for the machine. Ids that no task can have name
 * that process, a track for the markers, and each CPU's idle task.
 */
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
		const struct span *last = &g_array_index(outermost, struct span, outermost->len - 1);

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
	put_number_member(out, key, time / 1000);
	put_char(out, '.');
	put_padded(out, time % 1000, 3, '0');
}

static void open_entry(struct output *out, uint32_t track)
{
	put_number_member(out, ",\n{\"pid\":", MACHINE);
	put_number_member(out, ",\"tid\":", track);
}

/* Up to the first of its arguments. A viewer draws a global one across all tracks. */
static void open_marker(struct output *out, const char *name, uint64_t time, bool global)
{
	name_track(MARKERS, "ktrace");
	last_time = MAX(last_time, time);
	open_entry(out, MARKERS);
	put(out, global ? ",\"ph\":\"i\",\"s\":\"g\"" : ",\"ph\":\"i\",\"s\":\"t\"");
	put_microseconds(out, ",\"ts\":", time);
	put_string_member(out, ",\"name\":", name);
	put(out, ",\"cat\":\"ktrace\",\"args\":{");
}

static void perfetto_start(struct output *out, struct ktrace_trace *trace,
			   const struct style *style)
{
	const struct ktrace_catalog *catalog = ktrace_inventory_header(ktrace_trace_inventory(trace));
	char *name = g_strdup_printf("%s, Linux %s", catalog->hostname, catalog->release);

	tracks = g_hash_table_new_full(NULL, NULL, NULL, free_track);
	put_number_member(out, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n{\"pid\":", MACHINE);
	put_string_member(out, ",\"ph\":\"M\",\"name\":\"process_name\",\"args\":{\"name\":", name);
	put(out, "}}");
	g_free(name);
}

static void perfetto_label(struct output *out, const struct ktrace_probe_entry *probe)
{
	put_string_member(out, ",\"name\":", probe->name);
	put(out, ",\"cat\":\"probe\",\"args\":{\"cpu\":");
}

static void perfetto_event(struct output *out, struct ktrace_trace *trace,
			   const struct ktrace_item *item, const struct output *label)
{
	const struct ktrace_value *duration = event_duration(&item->event);
	uint32_t id = item->tid ?: IDLE + item->cpu;
	struct track *track = name_track(id, item->comm);
	struct span span = { item->time, item->time };

	last_time = item->time;
	open_entry(out, id);
	if (duration) {
		span.start -= MIN(duration->number, span.end);
		span.start = nest(track->outermost, span);
		put_microseconds(out, ",\"ph\":\"X\",\"dur\":", span.end - span.start);
	} else {
		put(out, ",\"ph\":\"i\",\"s\":\"t\"");
	}
	put_microseconds(out, ",\"ts\":", span.start);
	put_bytes(out, label->data, label->length);
	put_unsigned(out, item->cpu);
	put_string_member(out, ",\"comm\":", item->comm);
	put(out, ",\"values\":");
	put_values(out, trace, item, true);
	if (duration)
		put_number_member(out, ",\"duration_ns\":", duration->number);
	if (item->event.stack)
		put_stack_members(out, trace, item);
	put(out, "}}");
}

static void perfetto_gap(struct output *out, const struct ktrace_item *item)
{
	open_marker(out, "gap", item->time, false);
	put_number_member(out, "\"cpu\":", item->cpu);
	put_gap_members(out, item);
	put(out, "}}");
}

static void perfetto_marker(struct output *out, const struct ktrace_item *item, const char *cause,
			    const struct ktrace_probe_entry *probe)
{
	open_marker(out, item->type == KTRACE_ITEM_PANIC ? "panic" : "freeze", item->time, true);
	put_number_member(out, "\"cpu\":", item->cpu);
	put_marker_members(out, item, cause, probe);
	put(out, "}}");
}

static void perfetto_log(struct output *out, const struct ktrace_log *log)
{
	put_number_member(&log_lines, log_lines.length ? ",{\"log_ts\":" : "{\"log_ts\":", log->time);
	put_string_member(&log_lines, ",\"text\":", log->text);
	put_char(&log_lines, '}');
}

static void perfetto_backtrace(struct output *out, const struct ktrace_item *item)
{
	put_number_member(&backtraces, backtraces.length ? ",{\"cpu\":" : "{\"cpu\":", item->cpu);
	put_backtrace_members(&backtraces, &item->backtrace);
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
	put(out, key);
	put_bytes(out, list->data, list->length);
	put(out, "]}}");
	g_free(list->data);
	*list = (struct output) { 0 };
}

static void put_track_name(void *id, void *data, void *out)
{
	const struct track *track = data;

	open_entry(out, GPOINTER_TO_UINT(id));
	put_string_member(out, ",\"ph\":\"M\",\"name\":\"thread_name\",\"args\":{\"name\":",
			  track->name);
	put(out, "}}");
}

static void perfetto_finish(struct output *out)
{
	put_list(out, "log", "\"lines\":[", &log_lines);
	put_list(out, "backtraces", "\"cpus\":[", &backtraces);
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
