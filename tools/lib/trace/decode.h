/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_DECODE_H
#define KT_DECODE_H

#include <glib.h>
#include <libktrace/trace.h>

/* The header is a copy, so that a source can amend it without copying the records. */
struct kt_packet {
	struct ktrace_packet header;
	const uint8_t *records;
	/* A reader passed over this many events just before it. They are no loss. */
	uint64_t left_out;
	bool expanded;		/* see expand.h */
};

/* In a saved stream, an empty packet with this sequence has the first event that was left out. */
#define KT_SKIP_SEQUENCE	(UINT64_MAX - 1)

static inline bool kt_is_skip(const struct ktrace_packet *header)
{
	return header->sequence == KT_SKIP_SEQUENCE && !header->events;
}

static inline uint64_t kt_excess(uint64_t a, uint64_t b)
{
	return a > b ? a - b : 0;
}

static inline size_t kt_packet_size(const struct kt_packet *packet)
{
	return packet->header.content_bits / 8 - sizeof(packet->header);
}

void kt_packet_resize(struct kt_packet *packet, size_t size);
void kt_packet_empty(struct kt_packet *packet, uint32_t buffer, uint32_t cpu, uint64_t time);
uint64_t kt_packet_checksum(const struct kt_packet *packet);
bool kt_packet_belongs(const struct ktrace_packet *header, uint32_t buffer, uint32_t cpu);
bool kt_packet_fits(const struct ktrace_packet *header, uint64_t room);

#define KT_LEAST_RECORD	(sizeof(struct ktrace_short_header) + sizeof(uint32_t))

struct kt_decoder;
struct kt_layout;

/* A place in a packet, and the record that ends there. */
struct kt_cursor {
	const uint8_t *first;
	const uint8_t *at;
	const uint8_t *end;
	uint64_t time;
	const struct kt_layout *layout;
	const uint8_t *start, *payload;
	const uint8_t *comm;	/* KTRACE_COMM_LEN bytes, or NULL if the record has none */
	const uint8_t *stack;	/* at @payload, or earlier if it is the same; or NULL */
	uint32_t tid;
};

struct kt_decoder *kt_decoder_new(const struct ktrace_inventory *inventory);
void kt_decoder_free(struct kt_decoder *decoder);

void kt_cursor_start(struct kt_cursor *cursor, const struct kt_packet *packet);

/* Step over a record. Returns false, and stays put, if no sound one comes next. */
bool kt_cursor_next(struct kt_cursor *cursor, struct kt_decoder *decoder);

/* Of a cursor's stack. */
size_t kt_stack_size(const uint8_t *stack);

const struct ktrace_probe_info *kt_cursor_probe(const struct kt_cursor *cursor);
/* Zeros if the record has none. */
struct ktrace_origin kt_cursor_origin(const struct kt_cursor *cursor);

/* Unpack that record. The event lasts until the decoder is next used. */
void kt_cursor_event(const struct kt_cursor *cursor, struct kt_decoder *decoder,
		     struct ktrace_event *event);

#endif
