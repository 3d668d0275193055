// SPDX-License-Identifier: GPL-2.0-only
/*
 * Turn a ring image, stopped at any instruction, into whole packets:
 *
 *   the one that the reader held
 *   for each slot from consumed to produced,
 *	what its commit counter covers
 *	the sealed records beyond that, which were waiting for an outer writer
 *   an empty one, for losses after all those
 *
 * Each is decoded here, so what is saved from it needs no further checks.
 */
#include <string.h>

#include "error.h"
#include "repack.h"

#define HEADER	sizeof(struct ktrace_packet)

struct salvage {
	struct kt_stream stream;
	struct kt_image image;
	struct kt_decoder *decoder;
	bool repacked;
	bool held;		/* that packet is still to come */
	uint64_t position;	/* of the next slot */
	uint64_t produced;
	uint64_t loose;		/* where that slot's unpublished part starts, once known */
	GByteArray *sealed;

	uint64_t time;		/* of the last event */
	uint64_t next_event;	/* serial number of the one after it */
	uint64_t discarded;	/* how many have been told of */
	uint64_t overwritten;	/* these two are not yet told of */
	uint32_t damaged;
	bool in_ring;		/* past the only place where events are overwritten */
};

static uint64_t excess(uint64_t a, uint64_t b)
{
	return a > b ? a - b : 0;
}

static bool load_header(const struct salvage *s, const uint8_t *subbuf, uint64_t position,
			struct kt_packet *packet)
{
	if (!subbuf)
		return false;
	memcpy(&packet->header, subbuf, HEADER);
	packet->records = subbuf + HEADER;
	return kt_packet_belongs(&packet->header, s->stream.buffer->id, s->stream.cpu) &&
	       packet->header.sequence == kt_image_sequence(&s->image, position) &&
	       packet->header.begin >= s->time;
}

static bool load_closed(const struct salvage *s, const uint8_t *subbuf, uint64_t position,
			struct kt_packet *packet)
{
	return load_header(s, subbuf, position, packet) &&
	       kt_packet_fits(&packet->header, s->image.ring.abi.subbuf_size) &&
	       packet->header.checksum == kt_packet_checksum(packet);
}

/* The checksum is stored before the commit counter, so it may cover more records. */
static bool load_open(const struct salvage *s, const uint8_t *subbuf, uint64_t committed,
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
static void finish(struct salvage *s, struct kt_packet *packet)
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
		s->stream.since = MAX(s->stream.since, header->begin ?: UINT64_MAX);
	if (cursor.at != cursor.end)
		s->stream.since = UINT64_MAX;
	s->time = cursor.time;
	s->next_event = header->first_event + header->events;
	s->discarded = MAX(s->discarded, header->discarded);
}

static bool yield_held(struct salvage *s, struct kt_packet *packet)
{
	const struct ktrace_ring *ring = &s->image.ring;

	s->held = false;
	if (!load_closed(s, kt_image_subbuf(&s->image, ring->held_index), ring->held, packet)) {
		s->damaged++;
		return false;
	}
	/* It has its gaps, and read_events may or may not have moved past it. */
	finish(s, packet);
	return true;
}

static void fill_gaps(struct salvage *s, struct ktrace_packet *header)
{
	if (s->repacked)
		return;
	header->gap_discarded = excess(header->discarded, s->discarded);
	header->gap_overwritten = s->in_ring ? 0 : excess(header->first_event, s->next_event);
	/* Some of those that are missing were in the damaged packets. */
	if (s->damaged)
		header->gap_overwritten = MIN(header->gap_overwritten, s->image.ring.overwritten);
	s->in_ring = true;
}

/*
 * Nested writers have overwritten every published packet, so no header in the
 * ring says how many events went. But theirs are not written yet, and that of
 * the last packet to go is still in its slot.
 */
static void count_overwritten(struct salvage *s)
{
	uint64_t position = s->position - s->image.ring.abi.subbuf_size;
	struct kt_packet last;

	if (s->in_ring || s->damaged || s->repacked ||
	    !load_header(s, kt_image_slot(&s->image, position), position, &last))
		return;
	s->overwritten = excess(last.header.first_event + last.header.events, s->next_event);
	s->next_event += s->overwritten;
	s->in_ring = true;
}

/* The counters are a second witness, in case produced was scribbled on. */
static bool slot_is_used(const struct salvage *s)
{
	return s->position < s->produced ||
	       kt_image_committed(&s->image, s->position) - 1 < s->image.ring.abi.subbuf_size;
}

static bool yield_committed(struct salvage *s, struct kt_packet *packet)
{
	const struct kt_image *image = &s->image;
	uint64_t size = image->ring.abi.subbuf_size, committed = kt_image_committed(image, s->position);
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
	/* For a raw copy: the crash ABI has no way to tell a reader when the packet ends. */
	if (open)
		memcpy(subbuf + offsetof(struct ktrace_packet, end), &s->time, sizeof(s->time));
	return true;
}

static void synthesise(const struct salvage *s, struct kt_packet *packet, uint64_t time)
{
	kt_packet_empty(packet, s->stream.buffer->id, s->stream.cpu, time);
	packet->header.first_event = s->next_event;
	packet->header.discarded = s->discarded;
}

static bool yield_sealed(struct salvage *s, struct kt_packet *packet)
{
	uint64_t size = s->image.ring.abi.subbuf_size, end = MIN(s->produced - s->position, size);
	const uint8_t *subbuf = kt_image_slot(&s->image, s->position);
	uint64_t at = s->loose, found_to = at, begin = 0;

	g_byte_array_set_size(s->sealed, 0);
	while (subbuf && at + sizeof(struct ktrace_long_header) <= end) {
		const struct ktrace_long_header *record = (const void *)(subbuf + at);

		if (record->seal != ((s->position + at) ^ s->image.ring.image.session) ||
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

static bool yield_losses(struct salvage *s, struct kt_packet *packet)
{
	uint64_t untold = excess(s->image.ring.discarded, s->discarded);

	if (!untold && !s->overwritten && !s->damaged)
		return false;
	synthesise(s, packet, s->time);
	packet->header.discarded += untold;
	packet->header.gap_discarded = untold;
	finish(s, packet);
	return true;
}

static int salvage_next(struct kt_stream *stream, struct kt_packet *packet)
{
	struct salvage *s = (struct salvage *)stream;

	if (s->held && yield_held(s, packet))
		return 1;
	while (slot_is_used(s)) {
		bool found;

		if (!s->loose && yield_committed(s, packet))
			return 1;
		found = yield_sealed(s, packet);
		s->loose = 0;
		s->position += s->image.ring.abi.subbuf_size;
		if (found)
			return 1;
	}
	count_overwritten(s);
	return yield_losses(s, packet);
}

static int lost_next(struct kt_stream *stream, struct kt_packet *packet)
{
	return yield_losses((struct salvage *)stream, packet);
}

static void salvage_release(struct kt_stream *stream)
{
	struct salvage *s = (struct salvage *)stream;

	g_byte_array_unref(s->sealed);
	g_free(s->image.data);
}

static struct salvage *add_stream(struct ktrace_trace *trace,
				  const struct ktrace_buffer_info *buffer, uint32_t cpu)
{
	struct salvage *s = g_new0(struct salvage, 1);

	s->stream.buffer = buffer;
	s->stream.cpu = cpu;
	s->stream.next = salvage_next;
	s->stream.release = salvage_release;
	s->decoder = trace->decoder;
	s->sealed = g_byte_array_new();
	g_ptr_array_add(trace->streams, s);
	return s;
}

static int check_ring(const struct ktrace_trace *trace, const struct kt_image *image,
		      uint32_t buffer, uint32_t cpu)
{
	const struct ktrace_ring *ring = &image->ring;
	uint64_t consumed = kt_image_read(image, kt_image_consumed(image));
	uint64_t produced = kt_image_read(image, kt_image_produced(image));

	if (ring->buffer != buffer || ring->cpu != cpu ||
	    ring->image.session != ktrace_inventory_machine(trace->inventory)->session)
		return kt_fail(EBADMSG, "another ring is in its place");
	if (consumed % ring->abi.subbuf_size || consumed > produced || produced > INT64_MAX ||
	    produced - consumed > ring->abi.buf_size)
		return kt_fail(EBADMSG, "its positions make no sense");
	return 0;
}

int kt_trace_add_image(struct ktrace_trace *trace, const struct ktrace_buffer_info *buffer,
		       uint32_t cpu, void *data, uint64_t size)
{
	struct kt_image image;
	struct salvage *s;
	int err;

	err = kt_image_open(&image, data, size) ?: check_ring(trace, &image, buffer->id, cpu);
	if (err) {
		g_free(data);
		return err;
	}
	s = add_stream(trace, buffer, cpu);
	s->image = image;
	s->stream.image = &s->image;
	s->repacked = kt_is_repacked(&image);
	s->held = image.ring.held != KTRACE_NOT_HELD;
	s->position = kt_image_read(&image, kt_image_consumed(&image));
	s->produced = kt_image_read(&image, kt_image_produced(&image));
	s->next_event = image.ring.read_events;
	s->discarded = image.ring.read_discarded;

	/* The reader was taking it out: the slot has that packet still, or the stale spare. */
	if (image.ring.held == s->position)
		s->position += image.ring.abi.subbuf_size;
	return 0;
}

void kt_trace_add_lost(struct ktrace_trace *trace, const struct ktrace_buffer_info *buffer,
		       uint32_t cpu)
{
	struct salvage *s = add_stream(trace, buffer, cpu);

	kt_note("the ring of buffer %s on CPU %u is lost: %s", buffer->name, cpu, ktrace_error());
	s->stream.next = lost_next;
	s->damaged = 1;
}
