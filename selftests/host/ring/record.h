/* SPDX-License-Identifier: GPL-2.0-only */
/* Small rings, and numbered records whose every byte can be checked. */
#ifndef RING_TEST_RECORD_H
#define RING_TEST_RECORD_H

#include "ring.h"

/* Holds from two to a dozen records. */
#define SUBBUF_SIZE	256ULL
#define MIN_PAYLOAD	9
#define MAX_PAYLOAD	(SUBBUF_SIZE - sizeof(struct ktrace_packet) - \
			 sizeof(struct ktrace_long_header) - 1)

/* The harness's assertions cannot be used in an interrupt, so this aborts. */
#define check(condition)	((condition) ? (void)0 : fail(#condition, __FILE__, __LINE__))

/* Printed on failure: what it takes to repeat the run. */
extern char failure_context[128];

_Noreturn void fail(const char *condition, const char *file, int line);

struct record {
	u64 position;
	u64 time;
	u32 number;
	u32 size;
};

struct ring *ring_create(u64 nr_subbufs, enum ktrace_mode mode);
void ring_destroy(struct ring *ring);

u64 record_write_short(void *to, u32 number, u64 time, u32 payload);
void record_write_long(struct ktrace_long_header *to, u32 number, u32 payload);
void record_read(const void *subbuf, u64 position, struct record *record);
u64 packet_fold(const struct ktrace_packet *packet, u64 end);
unsigned int packet_read(const struct ktrace_packet *packet, u64 end, struct record *records);
unsigned int packet_read_closed(const struct ktrace_packet *packet, struct record *records);

#define PACKET_RECORDS	(SUBBUF_SIZE / (sizeof(struct ktrace_short_header) + MIN_PAYLOAD))

#endif
