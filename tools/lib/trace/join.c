// SPDX-License-Identifier: GPL-2.0-only
/*
 * A packet has the serial number of its first event. That puts the sources' packets in
 * order, shows which events they share, and counts those that none of them has.
 *
 * A history has many parts, so a part is opened only when the others have reached its start.
 */
#include "cut.h"
#include "join.h"

struct part {
	struct kt_stream *stream;
	struct kt_packet packet;
	uint64_t start;		/* no event of it comes before this serial number */
	enum { UNREAD, READY, ENDED } state;
};

struct joined {
	struct kt_stream stream;
	GArray *parts;		/* the newest source's first */
	GPtrArray *waiting;	/* the next to be opened is the last */
	GPtrArray *open;
	struct kt_cutter cutter;	/* for a packet of which another part had the start */
	bool from_first;	/* the events before the first packet count as missing */

	struct progress {
		uint64_t from;		/* the time that was sought */
		bool prepared, started;
		uint64_t next_event, sequence, time;	/* after the last packet given */
		uint32_t damaged;	/* in some part since then */
		uint32_t unplaced;	/* damage that is told at the end */
	} at;
};

#define part_at(joined, i)	(&g_array_index((joined)->parts, struct part, i))

/* Damage is a loss only if no other part has what it covers. */
static int read_part(struct part *part, uint32_t *damaged)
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
		*damaged += header->gap_damaged;
		header->gap_damaged = 0;
		if (header->events || header->gap_overwritten || header->gap_discarded ||
		    part->packet.left_out)
			part->state = READY;
	}
	return 0;
}

static int last_start_first(const void *a, const void *b)
{
	const struct part *left = *(void *const *)a, *right = *(void *const *)b;

	return (left->start < right->start) - (left->start > right->start);
}

/* Find a part's first header. Returns 1, or 0 if it has none that is sound. */
static int find_start(struct joined *joined, struct part *part, struct ktrace_packet *header)
{
	uint32_t damaged = 0;
	int err;

	if (part->stream->peek)
		return part->stream->peek(part->stream, header);
	err = read_part(part, &damaged);
	*(part->state == READY ? &joined->at.damaged : &joined->at.unplaced) += damaged;
	*header = part->packet.header;
	return err ?: part->state == READY;
}

/*
 * Each part has skipped what it could; start where the last of them reaches back enough.
 * One whose start is lost lies just before the next newer one.
 */
static int prepare(struct joined *joined)
{
	struct progress *at = &joined->at;
	uint64_t start = UINT64_MAX;

	at->prepared = true;
	for (unsigned int i = 0; i < joined->parts->len; i++) {
		struct part *part = part_at(joined, i);
		struct ktrace_packet header;
		int found = find_start(joined, part, &header);

		if (found < 0)
			return found;
		if (found)
			start = header.first_event;
		if (found && header.begin < at->from && (header.events || kt_is_skip(&header)))
			at->next_event = MAX(at->next_event, start);
		part->start = start;
		g_ptr_array_add(joined->waiting, part);
	}
	g_ptr_array_sort(joined->waiting, last_start_first);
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

static int first_open_part(struct joined *joined, struct part **first)
{
	*first = NULL;
	for (unsigned int i = joined->open->len; i--;) {
		struct part *part = joined->open->pdata[i];
		int err = read_part(part, &joined->at.damaged);

		if (err)
			return err;
		if (part->state == ENDED)
			g_ptr_array_remove_index(joined->open, i);
		else if (!*first || comes_first(&part->packet.header, &(*first)->packet.header))
			*first = part;
	}
	return 0;
}

static int first_part(struct joined *joined, struct part **first)
{
	GPtrArray *waiting = joined->waiting;
	int err;

	while (!(err = first_open_part(joined, first)) && waiting->len) {
		const struct part *next = waiting->pdata[waiting->len - 1];

		if (*first && next->start > (*first)->packet.header.first_event)
			break;
		g_ptr_array_add(joined->open, g_ptr_array_steal_index(waiting, waiting->len - 1));
	}
	return err;
}

/* Cut off what has been given. Returns false if nothing is left. */
static bool keep_what_is_new(struct joined *joined, struct kt_packet *packet)
{
	const struct ktrace_packet *header = &packet->header;
	const struct progress *at = &joined->at;

	/* An empty packet tells of losses, and another part may have told of the same. */
	if (header->first_event >= at->next_event)
		return header->events || !at->started || header->first_event > at->next_event ||
		       header->sequence != at->sequence;
	if (header->events <= at->next_event - header->first_event)
		return false;
	joined->cutter.from = at->next_event;
	kt_cutter_start(&joined->cutter, packet);
	return kt_cutter_next(&joined->cutter, packet);
}

static void set_gaps(struct joined *joined, struct kt_packet *packet)
{
	struct ktrace_packet *header = &packet->header;
	struct progress *at = &joined->at;
	uint64_t missing = kt_excess(header->first_event, at->next_event);

	/* What its reader left out on purpose lies before its gap, and is not missing. */
	packet->left_out = MIN(packet->left_out, kt_excess(missing, header->gap_overwritten));
	missing -= packet->left_out;
	if (at->started || (joined->from_first && !at->next_event))
		header->gap_overwritten =
			at->damaged ? MIN(header->gap_overwritten, missing) : missing;
	header->gap_damaged += missing ? at->damaged : 0;
	if (missing || header->events)
		at->damaged = 0;
	at->started = true;
	at->next_event = header->first_event + header->events;
	at->sequence = header->sequence;
	at->time = header->end;
}

static int joined_next(struct kt_stream *stream, struct kt_packet *packet)
{
	struct joined *joined = (struct joined *)stream;
	struct progress *at = &joined->at;
	int err = at->prepared ? 0 : prepare(joined);
	struct part *part;

	while (!err && !(err = first_part(joined, &part)) && part) {
		part->state = UNREAD;
		*packet = part->packet;
		if (!keep_what_is_new(joined, packet))
			continue;
		set_gaps(joined, packet);
		return 1;
	}
	if (err || (!at->damaged && !at->unplaced))
		return err;
	kt_packet_empty(packet, stream->buffer->id, stream->cpu, at->time);
	packet->header.first_event = at->next_event;
	packet->header.gap_damaged = at->damaged + at->unplaced;
	at->damaged = 0;
	at->unplaced = 0;
	return 1;
}

static void joined_seek(struct kt_stream *stream, uint64_t from, uint64_t to)
{
	struct joined *joined = (struct joined *)stream;

	joined->at = (struct progress){ .from = from };
	g_ptr_array_set_size(joined->waiting, 0);
	g_ptr_array_set_size(joined->open, 0);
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
	g_ptr_array_unref(joined->waiting);
	g_ptr_array_unref(joined->open);
	kt_cutter_clear(&joined->cutter);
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

static struct kt_stream *join(struct ktrace_trace *trace, struct kt_stream **streams, size_t count)
{
	struct joined *joined = g_new0(struct joined, 1);

	joined->from_first = trace->with_seen;
	joined->stream = (struct kt_stream) {
		.buffer = streams[0]->buffer, .cpu = streams[0]->cpu, .next = joined_next,
		.seek = joined_seek, .back = joined_back, .release = joined_release,
	};
	joined->parts = g_array_new(false, false, sizeof(struct part));
	joined->waiting = g_ptr_array_new();
	joined->open = g_ptr_array_new();
	joined->cutter.decoder = trace->decoder;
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
				join(trace, all + i, end - i) : all[i]);
	}
	g_free(all);
}
