// SPDX-License-Identifier: GPL-2.0-only
/* Describe the buffers, for 'buffer list' and 'status'. */
#include <inttypes.h>
#include <stdio.h>

#include "listing.h"

struct totals {
	uint64_t recorded, overwritten, discarded;
	uint64_t history_ns;
};

/* History reaches back to where the first CPU starts to lack events. */
static struct totals add_up(const struct overview *overview,
			    const struct ktrace_buffer_entry *buffer)
{
	uint64_t oldest = UINT64_MAX, whole_since = 0, now = g_get_monotonic_time() * 1000;
	struct totals totals = {};
	int i;

	for (i = 0; i < overview->nr_rings; i++) {
		const struct ktrace_ring_stats *ring = &overview->rings[i];

		if (ring->buffer != buffer->entry.id)
			continue;
		totals.recorded += ring->recorded;
		totals.overwritten += ring->overwritten;
		totals.discarded += ring->discarded;
		if (ring->oldest)
			oldest = MIN(oldest, ring->oldest);
		if (ring->overwritten)
			whole_since = MAX(whole_since, ring->oldest);
	}
	if (buffer->frozen.cause)
		now = buffer->frozen.time;
	totals.history_ns = now - MIN(MAX(oldest, whole_since), now);
	return totals;
}

static const char *state_name(const struct ktrace_buffer_entry *buffer)
{
	if (buffer->state & KTRACE_BUFFER_FROZEN)
		return "frozen";
	return buffer->state & (KTRACE_BUFFER_STOPPED | KTRACE_BUFFER_PANIC) ?
	       "stopped" : "recording";
}

static const char *mode_name(const struct ktrace_buffer_entry *buffer)
{
	return buffer->mode == KTRACE_MODE_DISCARD ? "discard" : "overwrite";
}

static const char *freeze_on_name(const struct ktrace_buffer_entry *buffer)
{
	static const char *const names[] = { "none", "warn", "oops", "warn,oops" };

	return names[buffer->freeze_on % G_N_ELEMENTS(names)];
}

static const char *cause_name(const struct ktrace_marker *marker)
{
	if (marker->cause == KTRACE_CAUSE_PROBE)
		return "probe";
	return marker->cause == KTRACE_CAUSE_WARN ? "warn" : "oops";
}

static const char *freezer_name(const struct overview *overview, const struct ktrace_marker *marker)
{
	const struct ktrace_probe_entry *probe;

	probe = ktrace_inventory_find(overview->inventory, KTRACE_ENTRY_PROBE, marker->probe);
	return probe ? probe->name : "(deleted)";
}

static json_object *marker_json(const struct overview *overview, const struct ktrace_marker *marker)
{
	json_object *object = json_object_new_object();

	json_put_string(object, "cause", cause_name(marker));
	if (marker->cause == KTRACE_CAUSE_PROBE)
		json_put_string(object, "probe", freezer_name(overview, marker));
	json_put_number(object, "ts", marker->time);
	json_put_number(object, "cpu", marker->cpu);
	json_put_number(object, "tid", marker->tid);
	json_put_string(object, "comm", marker->comm);
	return object;
}

static json_object *put_counts(json_object *object, uint64_t recorded, uint64_t overwritten,
			       uint64_t discarded)
{
	json_put_number(object, "recorded", recorded);
	json_put_number(object, "overwritten", overwritten);
	json_put_number(object, "discarded", discarded);
	return object;
}

json_object *buffer_json(const struct overview *overview, const struct ktrace_buffer_entry *buffer)
{
	json_object *object = json_object_new_object(), *rings = json_object_new_array(), *one;
	struct totals totals = add_up(overview, buffer);
	int i;

	json_put_string(object, "name", buffer->name);
	json_put_string(object, "mode", mode_name(buffer));
	json_put_number(object, "size", buffer->size);
	json_put_number(object, "subbuf_size", buffer->subbuf_size);
	json_put_string(object, "state", state_name(buffer));
	json_put_string(object, "freeze_on", freeze_on_name(buffer));
	if (buffer->frozen.cause)
		json_object_object_add(object, "frozen", marker_json(overview, &buffer->frozen));
	json_put_bool(object, "reader", buffer->state & KTRACE_BUFFER_READER);
	put_counts(object, totals.recorded, totals.overwritten, totals.discarded);
	json_put_number(object, "history_ns", totals.history_ns);
	for (i = 0; i < overview->nr_rings; i++) {
		const struct ktrace_ring_stats *ring = &overview->rings[i];

		if (ring->buffer != buffer->entry.id)
			continue;
		one = json_object_new_object();
		json_put_number(one, "cpu", ring->cpu);
		json_object_array_add(rings, put_counts(one, ring->recorded, ring->overwritten,
							ring->discarded));
	}
	json_object_object_add(object, "rings", rings);
	return object;
}

static void explain_freeze(const struct overview *overview,
			   const struct ktrace_buffer_entry *buffer)
{
	const struct ktrace_marker *marker = &buffer->frozen;
	char *shown = g_strescape(marker->comm, NULL);

	printf("%s was frozen by ", buffer->name);
	if (marker->cause == KTRACE_CAUSE_PROBE)
		printf("probe %s", freezer_name(overview, marker));
	else
		fputs(marker->cause == KTRACE_CAUSE_WARN ? "a WARN" : "an oops", stdout);
	printf(" at %.6f on CPU %u, in %s (%u); 'ktracectl start' resumes\n", marker->time / 1e9,
	       marker->cpu, shown, marker->tid);
	g_free(shown);
}

/* Sizes are powers of two, from 4K. */
static char *size_text(uint64_t bytes)
{
	return bytes >> 20 ? g_strdup_printf("%" PRIu64 "M", bytes >> 20) :
			     g_strdup_printf("%" PRIu64 "K", bytes >> 10);
}

void buffers_print(const struct overview *overview)
{
	struct table *table = table_new("BUFFER\tSTATE\tMODE\t>SIZE\t>SUBBUF\t>RECORDED\t>OVERWRITTEN\t>DISCARDED\t>HISTORY\tFREEZE ON");
	const struct ktrace_buffer_entry *buffer;

	ktrace_for_each_entry(buffer, overview->inventory, KTRACE_ENTRY_BUFFER) {
		struct totals totals = add_up(overview, buffer);
		char *size = size_text(buffer->size), *subbuf_size = size_text(buffer->subbuf_size);

		table_row(table, "%s\t%s\t%s\t%s\t%s\t%" PRIu64 "\t%" PRIu64
			  "\t%" PRIu64 "\t%.1fs\t%s", buffer->name, state_name(buffer),
			  mode_name(buffer), size, subbuf_size,
			  totals.recorded, totals.overwritten, totals.discarded,
			  totals.history_ns / 1e9, freeze_on_name(buffer));
		g_free(subbuf_size);
		g_free(size);
	}
	table_print(table);
	ktrace_for_each_entry(buffer, overview->inventory, KTRACE_ENTRY_BUFFER)
		if (buffer->frozen.cause)
			explain_freeze(overview, buffer);
}
