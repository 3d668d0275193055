// SPDX-License-Identifier: GPL-2.0-only
/*
 * Turn a ring image, stopped at any instruction, into whole packets:
 *
 *   those that the reader had given back, as far as they are still there
 *   the one that the reader held
 *   for each slot from consumed to produced,
 *	what its commit counter covers
 *	the sealed records beyond that, which were waiting for an outer writer
 *   an empty one, for losses after all those
 *
 * Each is decoded here, so what is saved from it needs no further checks.
 */
#include <string.h>

#include "repack.h"
#include "salvage.h"
#include "seen.h"

#define HEADER	sizeof(struct ktrace_packet)

static bool load_header(const struct kt_salvage *s, const uint8_t *subbuf, uint64_t position,
			struct kt_packet *packet)
{
	if (!subbuf)
		return false;
	memcpy(&packet->header, subbuf, HEADER);
	packet->records = subbuf + HEADER;
	return kt_packet_belongs(&packet->header, s->stream->buffer->id, s->stream->cpu) &&
	       packet->header.sequence == kt_image_sequence(s->image, position) &&
	       packet->header.begin >= s->time;
}

static bool load_closed(const struct kt_salvage *s, const uint8_t *subbuf, uint64_t position,
			struct kt_packet *packet)
{
	return load_header(s, subbuf, position, packet) &&
	       kt_packet_fits(&packet->header, s->image->ring.abi.subbuf_size) &&
	       packet->header.checksum == kt_packet_checksum(packet);
}

/* The checksum is stored before the commit counter, so it may cover more records. */
static bool load_open(const struct kt_salvage *s, const uint8_t *subbuf, uint64_t committed,
		      uint64_t reserved, struct kt_packet *packet)
{
	struct kt_cursor cursor;
	uint64_t sum, size;

	if (committed < HEADER || !load_header(s, subbuf, s->position, packet))
		return false;
	size = committed - HEADER;
	kt_packet_resize(packet, MAX(committed, reserved) - HEADER);
	kt_cursor_start(&cursor, packet);
	sum = packet->header.begin ^ ktrace_fold(packet->records, 0, size);
	while (sum != packet->header.checksum) {
		uint64_t end;

		if (!kt_cursor_next(&cursor, s->decoder))
			return false;
		end = cursor.at - packet->records;
		if (end > size) {
			sum ^= ktrace_fold(packet->records, size, end);
			size = end;
		}
	}
	kt_packet_resize(packet, size);
	return true;
}

/* Keep the records that decode, and make the header tell of just those. */
static void finish(struct kt_salvage *s, struct kt_packet *packet)
{
	struct ktrace_packet *header = &packet->header;
	struct kt_cursor cursor;

	header->gap_overwritten += s->overwritten;
	header->gap_damaged = s->damaged + (s->repacked ? header->gap_damaged : 0);
	s->overwritten = 0;
	s->damaged = 0;
	kt_cursor_start(&cursor, packet);
	for (header->events = 0; kt_cursor_next(&cursor, s->decoder);)
		header->events++;
	if (cursor.at != cursor.end)
		s->damaged++;
	kt_packet_resize(packet, cursor.at - packet->records);
	header->checksum = kt_packet_checksum(packet);
	header->end = cursor.time;

	if (header->gap_overwritten || (!s->time && header->first_event))
		s->stream->since = MAX(s->stream->since, header->begin ?: UINT64_MAX);
	if (cursor.at != cursor.end)
		s->stream->since = UINT64_MAX;
	s->time = cursor.time;
	s->next_event = header->first_event + header->events;
	s->discarded = MAX(s->discarded, header->discarded);
}

static bool yield_held(struct kt_salvage *s, struct kt_packet *packet)
{
	const struct ktrace_ring *ring = &s->image->ring;

	s->held = false;
	if (!load_closed(s, kt_image_subbuf(s->image, ring->held_index), ring->held, packet)) {
		s->damaged++;
		return false;
	}
	/* It has its gaps, and read_events may or may not have moved past it. */
	finish(s, packet);
	if (ring->read_events == s->next_event)
		s->held_events = packet->header.events;
	return true;
}

static void fill_gaps(struct kt_salvage *s, struct ktrace_packet *header)
{
	if (s->repacked)
		return;
	header->gap_discarded = kt_excess(header->discarded, s->discarded);
	header->gap_overwritten = kt_excess(header->first_event, s->next_event);
	/* Further on, only ring_copy.c's empty packets stand for events that were overwritten. */
	if (s->in_ring &&
	    (header->events || s->damaged ||
	     kt_image_committed(s->image, s->position) < s->image->ring.abi.subbuf_size))
		header->gap_overwritten = 0;
	/* Some of those that are missing were in the damaged packets. */
	if (s->damaged)
		header->gap_overwritten = MIN(header->gap_overwritten, s->image->ring.overwritten);
	s->overwritten_since += header->gap_overwritten;
	s->in_ring = true;
}

/*
 * Nested writers have overwritten every published packet, so no header in the
 * ring says how many events went. But theirs are not written yet, and that of
 * the last packet to go is still in its slot.
 */
static void count_overwritten(struct kt_salvage *s)
{
	uint64_t position = s->position - s->image->ring.abi.subbuf_size;
	struct kt_packet last;

	if (s->in_ring || s->damaged || s->repacked ||
	    !load_header(s, kt_image_slot(s->image, position), position, &last))
		return;
	s->overwritten = kt_excess(last.header.first_event + last.header.events, s->next_event);
	s->next_event += s->overwritten;
	s->overwritten_since += s->overwritten;
	s->in_ring = true;
}

/* The counters are a second witness, in case produced was scribbled on. */
static bool slot_is_used(const struct kt_salvage *s)
{
	return s->position < s->produced ||
	       kt_image_committed(s->image, s->position) - 1 < s->image->ring.abi.subbuf_size;
}

static bool yield_committed(struct kt_salvage *s, struct kt_packet *packet)
{
	const struct kt_image *image = s->image;
	uint64_t size = image->ring.abi.subbuf_size,
		 committed = kt_image_committed(image, s->position);
	uint8_t *subbuf = kt_image_slot(image, s->position);
	bool open = committed && committed < size &&
		    load_open(s, subbuf, committed, MIN(s->produced - s->position, size), packet);

	if (open) {
		s->loose = HEADER + kt_packet_size(packet);
	} else if (load_closed(s, subbuf, s->position, packet)) {
		/* Whatever the counter says: it is stored last, and no checksum guards it. */
		s->loose = size;
	} else {
		s->loose = committed < size ? MAX(committed, HEADER) : size;
		if (committed || !subbuf)
			s->damaged++;
		count_overwritten(s);
		return false;
	}
	fill_gaps(s, &packet->header);
	finish(s, packet);
	if (open) {
		s->open_at = kt_image_locate(image, kt_image_slot_index(image, s->position));
		s->open_end = s->time;
	}
	return true;
}

static void synthesise(const struct kt_salvage *s, struct kt_packet *packet, uint64_t time)
{
	kt_packet_empty(packet, s->stream->buffer->id, s->stream->cpu, time);
	packet->header.first_event = s->next_event;
	packet->header.discarded = s->discarded;
}

static bool yield_sealed(struct kt_salvage *s, struct kt_packet *packet)
{
	uint64_t size = s->image->ring.abi.subbuf_size, end = MIN(s->produced - s->position, size);
	uint64_t at = s->loose, found_to = at, begin = 0;
	const uint8_t *subbuf = at < end ? kt_image_slot(s->image, s->position) : NULL;

	g_byte_array_set_size(s->sealed, 0);
	while (subbuf && at + sizeof(struct ktrace_long_header) <= end) {
		const struct ktrace_long_header *record = (const void *)(subbuf + at);

		if (record->seal != ((s->position + at) ^ s->image->ring.image.session) ||
		    record->size < sizeof(*record) || record->size > end - at) {
			at++;
			continue;
		}
		if (record->id & KTRACE_RECORD_LONG && record->time >= s->time &&
		    record->check == ktrace_record_check(record)) {
			if (!s->sealed->len)
				begin = record->time;
			g_byte_array_append(s->sealed, subbuf + at, record->size);
			s->damaged += at != found_to;
			found_to = at + record->size;
		}
		at += record->size;
	}
	/* In a packet that was closed, what is left over is padding. */
	if (end < size && found_to < end)
		s->damaged++;
	if (!s->sealed->len)
		return false;

	synthesise(s, packet, begin);
	packet->header.sequence = s->position / size;
	packet->records = s->sealed->data;
	kt_packet_resize(packet, s->sealed->len);
	finish(s, packet);
	return true;
}

static bool yield_losses(struct kt_salvage *s, struct kt_packet *packet)
{
	uint64_t untold = s->image ? kt_excess(s->image->ring.discarded, s->discarded) : 0;

	if (!untold && !s->overwritten && !s->damaged)
		return false;
	synthesise(s, packet, s->time);
	packet->header.discarded += untold;
	packet->header.gap_discarded = untold;
	finish(s, packet);
	return true;
}

static bool yield_seen(struct kt_salvage *s, struct kt_packet *packet)
{
	struct kt_seen seen = g_array_index(s->seen, struct kt_seen, s->seen->len - 1);

	g_array_set_size(s->seen, s->seen->len - 1);
	if (!load_closed(s, kt_image_subbuf(s->image, seen.index),
			 seen.sequence * s->image->ring.abi.subbuf_size, packet)) {
		/* It was whole when it was found, so a writer has reached it since. */
		s->overwritten += seen.events;
		return false;
	}
	finish(s, packet);
	s->stream->seen += packet->header.events;
	return true;
}

/* The ring counts all events up to the reader's place, those that it never got too. */
static void count_consumed(struct kt_salvage *s)
{
	const struct ktrace_ring *ring = &s->image->ring;
	uint64_t taken = kt_excess(ring->read_events,
				   kt_excess(ring->overwritten, s->overwritten_since));

	s->stream->consumed = MAX(kt_excess(taken, s->held_events), s->stream->seen);
}

bool kt_salvage_next(struct kt_salvage *s, struct kt_packet *packet)
{
	if (!s->image)
		return yield_losses(s, packet);
	while (s->seen->len)
		if (yield_seen(s, packet))
			return true;
	if (s->held && yield_held(s, packet))
		return true;
	while (slot_is_used(s)) {
		bool found;

		if (!s->loose && yield_committed(s, packet))
			return true;
		found = yield_sealed(s, packet);
		s->loose = 0;
		s->position += s->image->ring.abi.subbuf_size;
		if (found)
			return true;
	}
	count_overwritten(s);
	count_consumed(s);
	return yield_losses(s, packet);
}

void kt_salvage_start(struct kt_salvage *s, struct kt_stream *stream, struct kt_decoder *decoder,
		      bool with_seen)
{
	const struct kt_image *image = stream->image;
	uint64_t read_until;

	*s = (struct kt_salvage) {
		.stream = stream,
		.image = image,
		.decoder = decoder,
		.sealed = g_byte_array_new(),
		.seen = g_array_new(false, false, sizeof(struct kt_seen)),
		.damaged = !image,
	};
	stream->since = image ? 0 : UINT64_MAX;
	stream->seen = 0;
	if (!image)
		return;
	s->repacked = kt_is_repacked(image);
	s->held = image->ring.held != KTRACE_NOT_HELD;
	s->position = kt_image_read(image, kt_image_consumed(image));
	s->produced = kt_image_read(image, kt_image_produced(image));
	s->next_event = image->ring.read_events;
	s->discarded = image->ring.read_discarded;

	/* The reader was taking it out: the slot has that packet still, or the stale spare. */
	if (image->ring.held == s->position)
		s->position += image->ring.abi.subbuf_size;
	if (!image->ring.read_events)
		return;
	with_seen |= image->ring.abi.mode == KTRACE_MODE_OVERWRITE;
	read_until = kt_seen_find(image, decoder, with_seen ? s->seen : NULL);
	/* With no packet to start from, nothing else would say that events have gone. */
	if (!s->seen->len && !s->held && s->position == s->produced)
		stream->since = read_until;
}

void kt_salvage_clear(struct kt_salvage *s)
{
	g_clear_pointer(&s->sealed, g_byte_array_unref);
	g_clear_pointer(&s->seen, g_array_unref);
}
