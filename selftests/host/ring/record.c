// SPDX-License-Identifier: GPL-2.0-only
/* A payload is its length, the record's full time, and a pattern of its number. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "record.h"

char failure_context[128];

void fail(const char *condition, const char *file, int line)
{
	fprintf(stderr, "# %s:%d: expected %s (%s)\n", file, line, condition, failure_context);
	abort();
}

struct ring *ring_create(u64 nr_subbufs, enum ktrace_mode mode)
{
	struct ktrace_ring *image = calloc(1, ring_image_size(SUBBUF_SIZE, nr_subbufs));
	struct ring_note *notes = calloc(nr_subbufs, sizeof(*notes));
	struct ring *ring = calloc(1, sizeof(*ring));

	check(image && notes && ring);
	image->image.session = 0x9e3779b97f4a7c15;
	ring_init(ring, image, notes, SUBBUF_SIZE, nr_subbufs, mode);
	return ring;
}

void ring_destroy(struct ring *ring)
{
	free(ring->notes);
	free(ring->image);
	free(ring);
}

static u8 pattern(u32 number, u32 at)
{
	return (number * 2654435761U + at * at * 40503U) >> 11;
}

static void payload_write(u8 *to, u32 number, u64 time, u32 payload)
{
	to[0] = payload;
	memcpy(to + 1, &time, sizeof(time));
	for (u32 at = MIN_PAYLOAD; at < payload; at++)
		to[at] = pattern(number, at);
}

/* Returns the record's fold. */
u64 record_write_short(void *to, u32 number, u64 time, u32 payload)
{
	struct ktrace_short_header *header = to;

	header->id = number << 1;
	header->time = time;
	payload_write((u8 *)(header + 1), number, time, payload);
	return ktrace_fold(to, 0, sizeof(*header) + payload);
}

void record_write_long(struct ktrace_long_header *to, u32 number, u32 payload)
{
	to->id = number << 1 | KTRACE_RECORD_LONG;
	payload_write((u8 *)(to + 1), number, to->time, payload);
}

/* Decode the record at @position, which must be whole. @record holds the one before. */
void record_read(const void *subbuf, u64 position, struct record *record)
{
	const struct ktrace_short_header *header = subbuf + position % SUBBUF_SIZE;
	const struct ktrace_long_header *full = (const void *)header;
	bool is_long = header->id & KTRACE_RECORD_LONG;
	const u8 *payload = is_long ? (const u8 *)(full + 1) : (const u8 *)(header + 1);
	u64 time = is_long ? full->time : record->time + (u32)(header->time - record->time);

	check(time >= record->time);
	record->position = position;
	record->time = time;
	record->number = header->id >> 1;
	record->size = payload + payload[0] - (const u8 *)header;
	check(payload[0] >= MIN_PAYLOAD && position % SUBBUF_SIZE + record->size < SUBBUF_SIZE);
	check(!memcmp(payload + 1, &time, sizeof(time)));
	for (u32 at = MIN_PAYLOAD; at < payload[0]; at++)
		check(payload[at] == pattern(record->number, at));
	check(!is_long || (full->size == record->size && full->check == ktrace_record_check(full)));
}

/* The checksum that the packet should have if its records stop at @end. */
u64 packet_fold(const struct ktrace_packet *packet, u64 end)
{
	return packet->begin ^ ktrace_fold(packet, sizeof(*packet), end);
}

/* Decode the records before offset @end. Returns how many. */
unsigned int packet_read(const struct ktrace_packet *packet, u64 end, struct record *records)
{
	struct record record = { .time = packet->begin };
	unsigned int count = 0;
	u64 at;

	check(packet->magic == KTRACE_PACKET_MAGIC && packet->version == KTRACE_RING_VERSION);
	check(end < SUBBUF_SIZE);
	for (at = sizeof(*packet); at < end; at += record.size) {
		record_read(packet, packet->sequence * SUBBUF_SIZE + at, &record);
		records[count++] = record;
	}
	check(at == end);
	return count;
}

unsigned int packet_read_closed(const struct ktrace_packet *packet, struct record *records)
{
	unsigned int count = packet_read(packet, packet->content_bits / 8, records);

	check(packet->packet_bits == packet->content_bits);
	check(packet->checksum == packet_fold(packet, packet->content_bits / 8));
	check(packet->events == count);
	check(packet->end >= (count ? records[count - 1].time : packet->begin));
	return count;
}
