// SPDX-License-Identifier: GPL-2.0-only
/* What traces have in common, whatever their source. */
#include <inttypes.h>
#include <string.h>
#include <libktrace/control.h>

#include "error.h"
#include "catalog/inventory.h"
#include "names.h"
#include "print.h"
#include "user/unwind.h"

void kt_stream_free(void *data)
{
	struct kt_stream *stream = data;

	stream->release(stream);
	g_free(stream->reader);
	g_free(stream);
}

struct ktrace_trace *kt_trace_new(const char *buffer)
{
	struct ktrace_trace *trace = g_new0(struct ktrace_trace, 1);

	trace->inventory = kt_inventory_new();
	trace->decoder = kt_decoder_new(trace->inventory);
	trace->buffer = g_strdup(buffer);
	trace->streams = g_ptr_array_new_with_free_func(kt_stream_free);
	trace->horizon = UINT64_MAX;
	trace->names = kt_names_new(trace);
	return trace;
}

void ktrace_trace_close(struct ktrace_trace *trace)
{
	if (!trace)
		return;
	kt_merge_free(trace->merge);
	kt_printers_free(trace->printers);
	g_ptr_array_unref(trace->streams);
	if (trace->source)
		trace->source->free(trace->source);
	kt_names_free(trace->names);
	g_clear_pointer(&trace->unwinder, kt_unwinder_free);
	kt_decoder_free(trace->decoder);
	ktrace_inventory_free(trace->inventory);
	g_free(trace->buffer);
	g_clear_pointer(&trace->state, kt_state_unref);
	g_free(trace);
}

struct ktrace_user_frames ktrace_trace_user_frames(struct ktrace_trace *trace,
						   const struct ktrace_item *item)
{
	if (!item->event.user_stack)
		return (struct ktrace_user_frames){ 0 };
	if (!trace->unwinder)
		trace->unwinder =
			kt_unwinder_new(ktrace_inventory_machine(trace->inventory)->architecture);
	return kt_unwind_user(trace->unwinder, item->event.user_stack, item->event.origin.pid);
}

struct ktrace_trace *kt_trace_opened(struct ktrace_trace *trace, int err)
{
	if (err >= 0)
		return trace;
	ktrace_trace_close(trace);
	errno = -err;
	return NULL;
}

bool kt_trace_wants(const struct ktrace_trace *trace, const struct ktrace_buffer_info *buffer)
{
	return !trace->buffer || !strcmp(trace->buffer, buffer->name);
}

int kt_trace_check_buffer(const struct ktrace_trace *trace)
{
	g_autoptr(GString) names = g_string_new(NULL);
	const struct ktrace_buffer_info *buffer;

	if (!trace->buffer)
		return 0;
	ktrace_for_each_buffer(buffer, trace->inventory) {
		if (kt_trace_wants(trace, buffer))
			return 0;
		g_string_append_printf(names, " %s", buffer->name);
	}
	return kt_fail(ENOENT, "no buffer is named '%s'; there are:%s", trace->buffer,
		       names->len ? names->str : " none");
}

/* These drops have no place in a ring, so no gap or blind span tells of them. */
static void note_drops(const struct ktrace_trace *trace)
{
	const struct ktrace_probe_info *probe, *worst = NULL;
	const struct ktrace_buffer_info *buffer;
	uint64_t recursion = 0, missed = 0, no_ring = 0, drops, most = 0;

	ktrace_for_each_probe(probe, trace->inventory) {
		buffer = ktrace_inventory_buffer(trace->inventory, probe->buffer);
		if (!buffer || !kt_trace_wants(trace, buffer))
			continue;
		recursion += probe->counters[KTRACE_COUNTER_RECURSION];
		missed += probe->counters[KTRACE_COUNTER_MISSED];
		no_ring += probe->counters[KTRACE_COUNTER_NO_RING];
		drops = probe->counters[KTRACE_COUNTER_RECURSION] +
			probe->counters[KTRACE_COUNTER_MISSED] +
			probe->counters[KTRACE_COUNTER_NO_RING];
		if (drops > most) {
			most = drops;
			worst = probe;
		}
	}
	if (worst)
		kt_note("hits that never reached a ring: %" PRIu64 " recursion, %" PRIu64
			" missed, %" PRIu64 " no_ring; most are of %s", recursion, missed, no_ring,
			worst->name);
}

int kt_trace_round(struct ktrace_trace *trace)
{
	int more;

	if (trace->ended)
		return 0;
	more = trace->source ? trace->source->round(trace->source) : !trace->rounds;
	if (more > 0)
		trace->rounds++;
	if (!more) {
		trace->ended = true;
		if (!trace->drops_noted)
			note_drops(trace);
		trace->drops_noted = true;
	}
	return more;
}

bool kt_trace_is_live(const struct ktrace_trace *trace)
{
	return trace->source && trace->source->kind == KT_SOURCE_LIVE;
}

bool kt_trace_can_seek(const struct ktrace_trace *trace)
{
	return !trace->source || trace->source->kind == KT_SOURCE_SAVED;
}

void kt_trace_seek(struct ktrace_trace *trace, uint64_t from, uint64_t to)
{
	kt_merge_free(g_steal_pointer(&trace->merge));
	trace->rounds = 0;
	trace->ended = false;
	for (unsigned int i = 0; i < trace->streams->len; i++) {
		struct kt_stream *stream = trace->streams->pdata[i];

		g_clear_pointer(&stream->reader, g_free);
		stream->seek(stream, from, to);
	}
}

uint64_t kt_stream_back(struct kt_stream *stream, uint64_t to, uint64_t events)
{
	return stream->back ? stream->back(stream, to, events) : 0;
}

uint64_t kt_trace_back(struct ktrace_trace *trace, uint64_t to, uint64_t events)
{
	uint64_t time = 0;

	for (unsigned int i = 0; i < trace->streams->len; i++)
		time = MAX(time, kt_stream_back(trace->streams->pdata[i], to, events));
	return time;
}

uint64_t ktrace_trace_find_end(struct ktrace_trace *trace)
{
	const struct ktrace_episode *incident = kt_inventory_journal(trace->inventory)->incident;
	struct ktrace_item item;
	uint64_t end = 1;

	if (incident)
		return incident->marker.time;
	if (!kt_trace_can_seek(trace))
		return ktrace_now();
	/* The notes are left for the second reading. */
	kt_mute_notes(true);
	kt_trace_seek(trace, kt_trace_back(trace, UINT64_MAX, 1), UINT64_MAX);
	while (ktrace_trace_next(trace, &item) > 0)
		if (item.type == KTRACE_ITEM_EVENT || item.type == KTRACE_ITEM_FREEZE)
			end = MAX(end, item.time);
	kt_mute_notes(false);
	kt_trace_seek(trace, 0, UINT64_MAX);
	trace->drops_noted = false;
	return end;
}

void ktrace_trace_before_consume(struct ktrace_trace *trace, ktrace_consume_fn *handler,
				 void *context)
{
	trace->before_consume = handler;
	trace->consume_context = context;
}

uint64_t ktrace_trace_consumed(const struct ktrace_trace *trace, uint32_t buffer, uint64_t *kept)
{
	uint64_t consumed = 0;

	*kept = 0;
	for (unsigned int i = 0; i < trace->streams->len; i++) {
		const struct kt_stream *stream = trace->streams->pdata[i];

		if (stream->buffer->id == buffer) {
			consumed += stream->consumed;
			*kept += stream->seen;
		}
	}
	return consumed;
}

const struct ktrace_inventory *ktrace_trace_inventory(const struct ktrace_trace *trace)
{
	return trace->inventory;
}

uint64_t ktrace_trace_covered_since(const struct ktrace_trace *trace, uint32_t buffer)
{
	uint64_t since = 0;
	bool read = false;

	for (unsigned int i = 0; i < trace->streams->len; i++) {
		const struct kt_stream *stream = trace->streams->pdata[i];

		if (stream->buffer->id != buffer)
			continue;
		read = true;
		since = MAX(since, stream->is_ring ? stream->since : UINT64_MAX);
	}
	return read ? since : UINT64_MAX;
}

void ktrace_trace_stop(struct ktrace_trace *trace)
{
	trace->stopping = true;
}

void ktrace_gap_add(struct ktrace_gap *sum, const struct ktrace_gap *gap)
{
	sum->overwritten += gap->overwritten;
	sum->discarded += gap->discarded;
	sum->damaged += gap->damaged;
}
