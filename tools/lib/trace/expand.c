// SPDX-License-Identifier: GPL-2.0-only
/* For other readers of CTF, which carry nothing over from one record to the next. */
#include <string.h>

#include "expand.h"

#define LEAST_RECORD	(sizeof(struct ktrace_short_header) + sizeof(uint32_t))

void kt_packet_expand(struct kt_packet *packet, struct kt_decoder *decoder, GByteArray *room)
{
	struct { const uint8_t *comm; uint32_t tid; } known[KTRACE_COMM_SLOTS] = { 0 }, *slot;
	uint64_t error = packet->header.checksum ^ kt_packet_checksum(packet);
	size_t size = kt_packet_size(packet);
	const uint8_t *from = packet->records;
	struct kt_cursor cursor;
	uint8_t *to;

	g_byte_array_set_size(room, size + size / LEAST_RECORD * KTRACE_COMM_LEN + 1);
	to = room->data;
	for (kt_cursor_start(&cursor, packet); kt_cursor_next(&cursor, decoder);) {
		slot = &known[cursor.tid % KTRACE_COMM_SLOTS];
		if (cursor.comm) {
			slot->comm = cursor.comm;
			slot->tid = cursor.tid;
		} else if (slot->comm && slot->tid == cursor.tid &&
			   cursor.payload - cursor.start == LEAST_RECORD) {
			to = mempcpy(to, from, cursor.payload - from);
			to[-1] = KTRACE_COMM_LEN;
			to = mempcpy(to, slot->comm, KTRACE_COMM_LEN);
			from = cursor.payload;
		}
		if (cursor.stack && cursor.stack != cursor.payload) {
			size_t used = to - room->data;

			g_byte_array_set_size(room, room->len + kt_stack_size(cursor.stack));
			to = mempcpy(room->data + used, from, cursor.payload - from);
			to = mempcpy(to, cursor.stack, kt_stack_size(cursor.stack));
			from = cursor.payload + sizeof(struct ktrace_stack);
		}
	}
	to = mempcpy(to, from, cursor.end - from);
	packet->records = room->data;
	kt_packet_resize(packet, to - room->data);
	/* One that was damaged stays so. */
	packet->header.checksum = kt_packet_checksum(packet) ^ error;
}

GByteArray *kt_panic_packet(const struct ktrace_marker *marker)
{
	struct __attribute__((packed)) {
		struct ktrace_long_header header;
		uint32_t task;
		char comm[KTRACE_COMM_LEN];
	} record = {
		.header = { .id = KTRACE_RECORD_LONG, .time = marker->time, .size = sizeof(record) },
		.task = marker->tid % (1U << KTRACE_TID_BITS) | KTRACE_TASK_HAS_COMM,
	};
	GByteArray *bytes = g_byte_array_new();
	struct kt_packet packet;

	memcpy(record.comm, marker->comm, sizeof(record.comm));
	kt_packet_empty(&packet, 0, marker->cpu, marker->time);
	packet.records = (const uint8_t *)&record;
	kt_packet_resize(&packet, sizeof(record));
	packet.header.events = 1;
	packet.header.checksum = kt_packet_checksum(&packet);
	g_byte_array_append(bytes, (const uint8_t *)&packet.header, sizeof(packet.header));
	return g_byte_array_append(bytes, packet.records, sizeof(record));
}
