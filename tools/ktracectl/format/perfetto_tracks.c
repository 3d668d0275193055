// SPDX-License-Identifier: GPL-2.0-only
#include "perfetto_tracks.h"

static GHashTable *tracks;	/* by process and id */

static void free_track(void *data)
{
	struct track *track = data;

	g_array_unref(track->outermost);
	g_free(track);
}

static void *key_of(uint32_t pid, uint32_t id)
{
	return GSIZE_TO_POINTER((uint64_t)pid << 32 | (id ^ pid));
}

struct track *track_get(uint32_t pid, uint32_t id, const char *name)
{
	struct track *track = g_hash_table_lookup(tracks, key_of(pid, id));

	if (!track) {
		track = g_new(struct track, 1);
		*track = (struct track){ pid, id, "",
					 g_array_new(false, false, sizeof(struct span)) };
		g_hash_table_insert(tracks, key_of(pid, id), track);
	}
	if (*name)
		g_strlcpy(track->name, name, sizeof(track->name));
	return track;
}

struct track *track_of(const struct ktrace_item *item)
{
	struct ktrace_origin origin = { MACHINE, KTRACE_CONTEXT_TASK };
	char name[32];

	ktrace_event_origin(&item->event, &origin);
	if (origin.context == KTRACE_CONTEXT_TASK)
		return item->tid ? track_get(origin.pid, item->tid, item->comm) :
				   track_get(MACHINE, IDLE + item->cpu, item->comm);
	g_snprintf(name, sizeof(name), "CPU %u %s", item->cpu, ktrace_context_name(origin.context));
	return track_get(CPUS, INTERRUPTS + 4 * item->cpu + origin.context, name);
}

void put_microseconds(struct output *out, const char *key, uint64_t time)
{
	json_number(out, key, time / 1000);
	put_char(out, '.');
	put_padded(out, time % 1000, 3, '0');
}

void open_entry(struct output *out, const struct track *track, const char *phase)
{
	put(out, ",\n{");
	json_number(out, "pid", track->pid);
	json_number(out, "tid", track->id);
	json_string(out, "ph", phase);
}

/* The rest of an entry that names a process or a thread. */
static void close_metadata(struct output *out, const char *kind, const char *name)
{
	json_string(out, "name", kind);
	json_open(out, "args", '{');
	json_string(out, "name", name);
	put(out, "}}");
}

static void name_process(struct output *out, const char *lead, uint32_t pid, const char *name)
{
	put(out, lead);
	json_number(out, "pid", pid);
	json_string(out, "ph", "M");
	close_metadata(out, "process_name", name);
}

/* glib's own hash of a pointer takes just its low half. */
static unsigned int hash_key(const void *key)
{
	return GPOINTER_TO_SIZE(key) * 0x9e3779b97f4a7c15ULL >> 32;
}

void tracks_start(struct output *out, const char *machine)
{
	tracks = g_hash_table_new_full(hash_key, NULL, NULL, free_track);
	name_process(out, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n{", MACHINE, machine);
}

/* A process has the name of its first thread, or else of any. */
void tracks_finish(struct output *out)
{
	g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
	const struct track *track, *leader;
	GHashTableIter each;

	g_hash_table_add(named, GUINT_TO_POINTER(MACHINE));
	for (g_hash_table_iter_init(&each, tracks);
	     g_hash_table_iter_next(&each, NULL, (void **)&track);) {
		open_entry(out, track, "M");
		close_metadata(out, "thread_name", track->name);
		if ((track->pid != CPUS && track->id >= STATES) ||
		    !g_hash_table_add(named, GUINT_TO_POINTER(track->pid)))
			continue;
		leader = g_hash_table_lookup(tracks, key_of(track->pid, track->pid)) ?: track;
		name_process(out, ",\n{", track->pid, track->pid == CPUS ? "CPUs" : leader->name);
	}
	g_hash_table_destroy(tracks);
	put(out, "\n]}\n");
}
