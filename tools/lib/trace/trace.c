// SPDX-License-Identifier: GPL-2.0-only
/* What traces have in common, whatever their source. */
#include <string.h>

#include "epilogue.h"
#include "error.h"
#include "inventory.h"
#include "names.h"

static void free_stream(void *data)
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
	trace->streams = g_ptr_array_new_with_free_func(free_stream);
	trace->horizon = UINT64_MAX;
	trace->names = kt_names_new(trace);
	trace->epilogue = kt_epilogue_new();
	return trace;
}

void ktrace_trace_close(struct ktrace_trace *trace)
{
	if (!trace)
		return;
	kt_merge_free(trace->merge);
	g_ptr_array_unref(trace->streams);
	if (trace->source)
		trace->source->free(trace->source);
	kt_epilogue_free(trace->epilogue);
	kt_names_free(trace->names);
	kt_decoder_free(trace->decoder);
	ktrace_inventory_free(trace->inventory);
	g_free(trace->buffer);
	g_free(trace);
}

struct ktrace_trace *kt_trace_opened(struct ktrace_trace *trace, int err)
{
	if (err >= 0)
		return trace;
	ktrace_trace_close(trace);
	errno = -err;
	return NULL;
}

bool kt_trace_wants(const struct ktrace_trace *trace, const struct ktrace_buffer_entry *buffer)
{
	return !trace->buffer || !strcmp(trace->buffer, buffer->name);
}

int kt_trace_check_buffer(const struct ktrace_trace *trace)
{
	g_autoptr(GString) names = g_string_new(NULL);
	const struct ktrace_buffer_entry *buffer;

	if (!trace->buffer)
		return 0;
	ktrace_for_each_entry(buffer, trace->inventory, KTRACE_ENTRY_BUFFER) {
		if (kt_trace_wants(trace, buffer))
			return 0;
		g_string_append_printf(names, " %s", buffer->name);
	}
	return kt_fail(ENOENT, "no buffer is named '%s'; there are:%s", trace->buffer,
		       names->len ? names->str : " none");
}

/* These drops have no place in a ring, so no gap tells of them. */
static void note_drops(const struct ktrace_trace *trace)
{
	const struct ktrace_probe_entry *probe, *worst = NULL;
	const struct ktrace_buffer_entry *buffer;
	struct ktrace_counters sum = { 0 };
	uint64_t drops, most = 0;

	ktrace_for_each_entry(probe, trace->inventory, KTRACE_ENTRY_PROBE) {
		buffer = ktrace_inventory_find(trace->inventory, KTRACE_ENTRY_BUFFER,
					       probe->buffer);
		if (!buffer || !kt_trace_wants(trace, buffer))
			continue;
		ktrace_counters_add(&sum, &probe->counters);
		drops = probe->counters.recursion + probe->counters.missed +
			probe->counters.no_ring;
		if (drops > most) {
			most = drops;
			worst = probe;
		}
	}
	if (worst)
		kt_note("hits that never reached a ring: %llu recursion, %llu missed, %llu no_ring; most are of %s",
			sum.recursion, sum.missed, sum.no_ring, worst->name);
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
		note_drops(trace);
	}
	return more;
}

const struct ktrace_inventory *ktrace_trace_inventory(const struct ktrace_trace *trace)
{
	return trace->inventory;
}

uint64_t ktrace_trace_whole_since(const struct ktrace_trace *trace,
				  const struct ktrace_buffer_entry *buffer)
{
	uint64_t since = 0;
	bool read = false;

	for (unsigned int i = 0; i < trace->streams->len; i++) {
		const struct kt_stream *stream = trace->streams->pdata[i];

		if (stream->buffer != buffer)
			continue;
		read = true;
		since = MAX(since, stream->image ? stream->since : UINT64_MAX);
	}
	return read ? since : UINT64_MAX;
}

void ktrace_trace_stop(struct ktrace_trace *trace)
{
	trace->stopping = true;
}
