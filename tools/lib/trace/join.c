// SPDX-License-Identifier: GPL-2.0-only
/*
 * A packet has the serial number of its first event. That puts the sources' packets in
 * order, shows which they share, and counts the events that none of them has.
 */
#include "join.h"

struct part {
	struct kt_stream *stream;
	struct kt_packet packet;
	enum { UNREAD, READY, ENDED } state;
};

struct joined {
	struct kt_stream stream;
	GArray *parts;
	uint64_t from;		/* the time that was sought */
	bool started;
	bool from_first;	/* the events before the first packet count as missing */
	uint64_t next_event, sequence, time;	/* after the last packet given */
	uint32_t damaged;	/* in some part since then */
};

#define part_at(joined, i)	(&g_array_index((joined)->parts, struct part, i))

/* Damage is a loss only if no other part has what it covers. */
static int read_part(struct joined *joined, struct part *part)
{
	struct ktrace_packet *header = &part->packet.header;
	int got;

	while (part->state == UNREAD) {
		got = part->stream->next(part->stream, &part->packet);
		if (got < 0)
			return got;
		if (!got) {
			part->state = ENDED;
			break;
		}
		joined->damaged += header->gap_damaged;
		header->gap_damaged = 0;
		if (header->events || header->gap_overwritten || header->gap_discarded)
			part->state = READY;
	}
	return 0;
}

static bool comes_first(const struct ktrace_packet *a, const struct ktrace_packet *b)
{
	if (a->first_event != b->first_event)
		return a->first_event < b->first_event;
	if (!a->events != !b->events)
		return !a->events;
	/* A snapshot may have only the start of a packet. */
	return a->events > b->events;
}

static int first_part(struct joined *joined, struct part **first)
{
	*first = NULL;
	for (unsigned int i = 0; i < joined->parts->len; i++) {
		struct part *part = part_at(joined, i);
		int err = read_part(joined, part);

		if (err)
			return err;
		if (part->state == READY &&
		    (!*first || comes_first(&part->packet.header, &(*first)->packet.header)))
			*first = part;
	}
	return 0;
}

/* Each part has skipped what it could. Start where the last of them reaches back enough. */
static void skip_to_start(struct joined *joined)
{
	for (unsigned int i = 0; i < joined->parts->len; i++) {
		const struct part *part = part_at(joined, i);

		if (part->state == READY && part->packet.header.events &&
		    part->packet.header.begin < joined->from)
			joined->next_event = MAX(joined->next_event,
						 part->packet.header.first_event);
	}
	joined->from = 0;
}

static bool is_new(const struct joined *joined, const struct ktrace_packet *header)
{
	if (header->first_event < joined->next_event)
		return false;
	/* An empty packet tells of losses, and another part may have told of the same. */
	return header->events || !joined->started || header->first_event > joined->next_event ||
	       header->sequence != joined->sequence;
}

static void set_gaps(struct joined *joined, struct ktrace_packet *header)
{
	uint64_t missing = header->first_event - joined->next_event;

	if (joined->started || (joined->from_first && !joined->next_event))
		header->gap_overwritten = joined->damaged ? MIN(header->gap_overwritten, missing) :
							    missing;
	header->gap_damaged = missing ? joined->damaged : 0;
	if (missing || header->events)
		joined->damaged = 0;
	joined->started = true;
	joined->next_event = header->first_event + header->events;
	joined->sequence = header->sequence;
	joined->time = header->end;
}

static int joined_next(struct kt_stream *stream, struct kt_packet *packet)
{
	struct joined *joined = (struct joined *)stream;
	struct part *part;
	int err;

	while (!(err = first_part(joined, &part)) && part) {
		if (joined->from)
			skip_to_start(joined);
		part->state = UNREAD;
		if (!is_new(joined, &part->packet.header))
			continue;
		*packet = part->packet;
		set_gaps(joined, &packet->header);
		return 1;
	}
	if (err || !joined->damaged)
		return err;
	kt_packet_empty(packet, stream->buffer->id, stream->cpu, joined->time);
	packet->header.first_event = joined->next_event;
	packet->header.gap_damaged = joined->damaged;
	joined->damaged = 0;
	return 1;
}

static void joined_seek(struct kt_stream *stream, uint64_t from, uint64_t to)
{
	struct joined *joined = (struct joined *)stream;

	*joined = (struct joined){
		.stream = *stream, .parts = joined->parts, .from = from,
		.from_first = joined->from_first,
	};
	for (unsigned int i = 0; i < joined->parts->len; i++) {
		struct part *part = part_at(joined, i);

		part->stream->seek(part->stream, from, to);
		part->state = UNREAD;
	}
}

static uint64_t joined_back(struct kt_stream *stream, uint64_t to, uint64_t events)
{
	struct joined *joined = (struct joined *)stream;
	uint64_t time = 0;

	for (unsigned int i = 0; i < joined->parts->len; i++)
		time = MAX(time, kt_stream_back(part_at(joined, i)->stream, to, events));
	return time;
}

static void joined_release(struct kt_stream *stream)
{
	struct joined *joined = (struct joined *)stream;

	for (unsigned int i = 0; i < joined->parts->len; i++)
		kt_stream_free(part_at(joined, i)->stream);
	g_array_unref(joined->parts);
}

/* As a dump orders them, so that equal times come out the same way from every source. */
static int compare_streams(const void *a, const void *b)
{
	const struct kt_stream *x = *(struct kt_stream *const *)a;
	const struct kt_stream *y = *(struct kt_stream *const *)b;

	if (x->buffer != y->buffer)
		return x->buffer->id < y->buffer->id ? -1 : 1;
	return (x->cpu > y->cpu) - (x->cpu < y->cpu);
}

static struct kt_stream *join(struct kt_stream **streams, size_t count, bool from_first)
{
	struct joined *joined = g_new0(struct joined, 1);

	joined->from_first = from_first;
	joined->stream = (struct kt_stream) {
		.buffer = streams[0]->buffer, .cpu = streams[0]->cpu, .next = joined_next,
		.seek = joined_seek, .back = joined_back, .release = joined_release,
	};
	joined->parts = g_array_new(false, false, sizeof(struct part));
	for (size_t i = 0; i < count; i++)
		g_array_append_val(joined->parts, ((struct part){ .stream = streams[i] }));
	return &joined->stream;
}

void kt_join_streams(struct ktrace_trace *trace)
{
	struct kt_stream **all;
	size_t count, end;

	g_ptr_array_sort(trace->streams, compare_streams);
	all = (struct kt_stream **)g_ptr_array_steal(trace->streams, &count);
	for (size_t i = 0; i < count; i = end) {
		for (end = i + 1; end < count && !compare_streams(all + i, all + end);)
			end++;
		/* Beside a dump, a folder may lack a stream that never reached the disk. */
		g_ptr_array_add(trace->streams, end - i > 1 || trace->with_seen ?
				join(all + i, end - i, trace->with_seen) : all[i]);
	}
	g_free(all);
}
