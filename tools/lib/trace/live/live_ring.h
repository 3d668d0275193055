/* SPDX-License-Identifier: GPL-2.0-only */
/* The stream of one ring in the kernel: followed if it overwrites, and consumed if it discards. */
#ifndef KT_LIVE_RING_H
#define KT_LIVE_RING_H

#include "device.h"
#include "follow.h"
#include "sieve.h"

/* What the streams of one live trace share. */
struct kt_reading {
	struct ktrace_trace *trace;
	struct kt_sieve sieve;
	bool takes;		/* it starts at the rings' bookmarks, and moves them */
	/* Have the inventory know all that a catalog of this generation does. */
	int (*catch_up)(struct kt_reading *reading, uint64_t generation);
};

struct kt_live_stream {
	struct kt_stream stream;
	struct kt_reading *reading;
	const struct kt_device *device;
	const struct ktrace_ring *ring;
	struct kt_cutter cutter;
	struct ktrace_bookmark taken;	/* as the kernel last gave it */
	bool busy;			/* the caller has a packet */

	struct kt_follower follower;	/* in overwrite mode */
	bool resumed;			/* at a serial number that the ring has yet to bear out */

	uint64_t flushed;		/* in discard mode: the round ends at this position */
	bool flushed_again;
	bool holding;
};

/* Fails with ENXIO if the CPU has no ring. The stream is for kt_stream_free(). */
struct kt_live_stream *kt_live_stream_new(struct kt_reading *reading,
					  const struct kt_device *device, uint32_t cpu);
/* Before its first packet: start at this serial number, and not at the bookmark. */
void kt_live_stream_resume(struct kt_live_stream *s, uint64_t events);
/* Or pass over all that the ring has. Returns how many events that took out of it. */
int64_t kt_live_stream_skip(struct kt_live_stream *s);

/* Have the stream's round reach up to the present. */
int kt_live_stream_start_round(struct kt_live_stream *s);
bool kt_live_stream_is_drained(const struct kt_live_stream *s);
/* Move the bookmark past what has been given, and past the episodes up to @time. */
int kt_live_stream_take(struct kt_live_stream *s, uint64_t time);

#endif
