// SPDX-License-Identifier: GPL-2.0-only
/*
 * Bytes that are committed do not change until a writer has moved consumed past their packet.
 * So a copy is good if consumed has not passed it afterwards. Serial numbers tell what was missed.
 */
#include "error.h"
#include "follow.h"

#define HEADER		sizeof(struct ktrace_packet)
#define MAX_TRIES	1000

int kt_follower_init(struct kt_follower *f, const struct kt_live_ring *ring,
		     struct kt_cutter *cutter)
{
	*f = (struct kt_follower){ .ring = *ring, .cutter = cutter, .lapped = true };
	if (kt_image_open_live(&f->image, ring))
		return kt_errno();
	f->bytes = g_try_malloc(f->image.ring.abi.subbuf_size);
	return f->bytes ? 0 : kt_fail(ENOMEM, "there is no memory to read a ring");
}

void kt_follower_clear(struct kt_follower *f)
{
	g_clear_pointer(&f->bytes, g_free);
}

static uint64_t oldest(const struct kt_follower *f)
{
	return kt_image_read(&f->image, kt_image_consumed(&f->image));
}

/* Copy a part of the packet at @start. Returns false if that has been overwritten. */
static bool copy_part(struct kt_follower *f, uint64_t start, uint64_t from, void *to, size_t size)
{
	uint64_t offset = kt_image_locate(&f->image, kt_image_slot_index(&f->image, start));

	if (!offset || f->ring.read(f->ring.context, offset + from, to, size))
		memset(to, 0, size);
	/* Before the recheck; pairs with the writer's barrier after it moves consumed. */
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	return oldest(f) <= start;
}

static bool is_sound(const struct kt_follower *f, const struct ktrace_packet *header,
		     uint64_t start)
{
	return kt_packet_belongs(header, f->image.ring.buffer, f->image.ring.cpu) &&
	       header->sequence == kt_image_sequence(&f->image, start);
}

static void start_packet(struct kt_follower *f, struct kt_packet packet)
{
	struct ktrace_packet *header = &packet.header;

	header->gap_overwritten = f->lapped ? kt_excess(header->first_event, f->cutter->from) : 0;
	header->gap_discarded = kt_excess(header->discarded, f->discarded);
	header->gap_damaged = 0;
	if (header->gap_discarded || f->discarded == KT_DISCARDS_UNKNOWN)
		f->discarded = header->discarded;
	f->lapped = false;
	kt_packet_resize(&packet, 0);
	kt_cutter_start(f->cutter, &packet);
}

/* One with no events, after the last. */
static void start_empty_packet(struct kt_follower *f, uint64_t discarded)
{
	struct kt_packet packet;

	kt_packet_empty(&packet, f->image.ring.buffer, f->image.ring.cpu, f->cutter->time);
	packet.header.sequence = kt_image_sequence(&f->image, f->position);
	packet.header.first_event = f->cutter->from;
	packet.header.discarded = discarded;
	start_packet(f, packet);
}

static bool lose_packet(struct kt_follower *f, uint64_t start)
{
	if (f->position == start)
		start_empty_packet(f, f->discarded);
	kt_cutter_break(f->cutter);
	f->position = start + f->image.ring.abi.subbuf_size;
	return true;
}

/* Copy the packet at @start up to @size. Returns false if that gave the cutter nothing. */
static bool copy_packet(struct kt_follower *f, uint64_t start, uint64_t size)
{
	uint64_t whole = f->image.ring.abi.subbuf_size, had = MAX(f->position - start, HEADER);
	struct kt_packet packet = { .records = f->bytes + HEADER };
	struct ktrace_packet *header = &packet.header;
	bool closed = size == whole;

	if (!copy_part(f, start, 0, header, HEADER))
		return false;
	if (closed)
		size = header->content_bits / 8;
	if (!is_sound(f, header, start) || size < had || size >= whole)
		return lose_packet(f, start);
	if (closed && f->position == start && header->first_event < f->cutter->from &&
	    header->first_event + header->events <= f->cutter->from) {
		f->cutter->serial = header->first_event + header->events;
		f->cutter->time = header->end;
		f->position += whole;
		return false;
	}
	if (!copy_part(f, start, had, f->bytes + had, size - had))
		return false;
	if (closed && header->checksum != kt_packet_checksum(&packet))
		return lose_packet(f, start);
	if (f->position == start)
		start_packet(f, packet);
	kt_cutter_grow(f->cutter, size - HEADER);
	f->position = start + (closed ? whole : size);
	return true;
}

/* All that was left before the end has been overwritten. The oldest packet says how much. */
static bool tell_of_lap(struct kt_follower *f)
{
	struct kt_packet packet = { .records = f->bytes };

	for (int tries = 0; tries < MAX_TRIES; tries++) {
		f->position = oldest(f);
		if (!kt_image_committed(&f->image, f->position) ||
		    !copy_part(f, f->position, 0, &packet.header, HEADER) ||
		    !is_sound(f, &packet.header, f->position))
			continue;
		start_packet(f, packet);
		return true;
	}
	return false;
}

bool kt_follower_feed(struct kt_follower *f)
{
	uint64_t whole = f->image.ring.abi.subbuf_size;

	while (f->position < f->end) {
		uint64_t start = f->position - f->position % whole;
		uint64_t size = MIN(kt_image_committed(&f->image, start), f->end - start);

		if (oldest(f) > start) {
			f->position = oldest(f);
			f->lapped = true;
			if (f->position >= f->end)
				return tell_of_lap(f);
		} else if (start + size <= f->position && f->end - start <= whole) {
			/* The writer's last store has yet to show. */
			return false;
		} else if (start + size <= f->position || size > whole ?
				   lose_packet(f, start) :
				   copy_packet(f, start, size)) {
			return true;
		}
	}
	/* A discard closes the open packet, and the next may be long in coming. */
	if (f->position != f->end || f->position % whole || f->discards <= f->discarded)
		return false;
	start_empty_packet(f, f->discards);
	return true;
}

void kt_follower_skip(struct kt_follower *f)
{
	uint64_t last = kt_excess(f->end, 1);

	f->position = MAX(f->position, last - last % f->image.ring.abi.subbuf_size);
}
