// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "error.h"
#include "live_ring.h"

#define COMMIT_TRIES	500
#define COMMIT_WAIT_US	200

static bool follows(const struct kt_live_stream *s)
{
	return s->stream.buffer->mode == KTRACE_MODE_OVERWRITE;
}

/* @request has what the command takes, but for the CPU. */
static int ring_ioctl(const struct kt_device *device, uint32_t cpu, unsigned long command,
		      struct ktrace_ring_request *request)
{
	request->cpu = cpu;
	if (TEMP_FAILURE_RETRY(ioctl(device->fd, command, request)))
		return kt_fail_errno("cannot read the ring of buffer %s on CPU %u",
				     device->buffer->name, cpu);
	return 0;
}

static int ask(const struct kt_live_stream *s, unsigned long command,
	       struct ktrace_ring_request *request)
{
	return ring_ioctl(s->device, s->stream.cpu, command, request);
}

static void note_stall(const struct kt_live_stream *s)
{
	kt_note("a writer on CPU %u is stalled; its last events stay in buffer %s for now",
		s->stream.cpu, s->stream.buffer->name);
}

static int flush(struct kt_live_stream *s)
{
	struct ktrace_ring_request request = { 0 };
	int err = ask(s, KTRACE_IOC_FLUSH, &request);

	s->flushed = request.position;
	return err ?: s->reading->catch_up(s->reading, request.generation);
}

static int settle(struct kt_live_stream *s)
{
	struct ktrace_ring_request request = { 0 };
	int err, tries = COMMIT_TRIES;

	s->follower.discards = read_once(s->ring->discarded);
	while (!(err = ask(s, KTRACE_IOC_SETTLE, &request)) && request.stalled && --tries)
		g_usleep(COMMIT_WAIT_US);
	if (err)
		return err;
	if (request.stalled)
		note_stall(s);
	s->follower.end = request.position;
	return s->reading->catch_up(s->reading, request.generation);
}

int kt_live_stream_start_round(struct kt_live_stream *s)
{
	s->flushed_again = false;
	return follows(s) ? settle(s) : flush(s);
}

/* Returns 1 if the round has another packet to consume. */
static int has_more(struct kt_live_stream *s)
{
	/* An earlier consumer may have died holding one. */
	if (read_once(s->ring->held) != KTRACE_NOT_HELD ||
	    read_once(s->ring->consumed) < s->flushed)
		return 1;
	if (s->flushed_again || read_once(s->ring->discarded) == read_once(s->ring->read_discarded))
		return 0;

	/* Now that there is room, a flush yields a packet that tells of the discards. */
	s->flushed_again = true;
	return flush(s) ?: read_once(s->ring->consumed) < s->flushed;
}

/* Give the cutter the next packet. Returns 1, or 0 if the round has no more. */
static int consume(struct kt_live_stream *s)
{
	struct ktrace_ring_request request = { 0 };
	uint64_t size = s->device->image_size;
	int tries = COMMIT_TRIES, err = has_more(s);
	struct kt_packet packet = { 0 };

	if (err <= 0)
		return err;
	/* The flush interrupted a writer, who has yet to commit. */
	while ((err = ask(s, KTRACE_IOC_GET, &request)) == -EAGAIN && --tries)
		g_usleep(COMMIT_WAIT_US);
	if (err == -EAGAIN) {
		note_stall(s);
		return 0;
	}
	err = err ?: s->reading->catch_up(s->reading, request.generation);
	if (err)
		return err;

	if (request.offset > size - sizeof(packet.header))
		return kt_fail(EPROTO, "the module gave a packet outside its ring");
	memcpy(&packet.header, (const uint8_t *)s->ring + request.offset, sizeof(packet.header));
	packet.records = (const uint8_t *)s->ring + request.offset + sizeof(packet.header);
	if (!kt_packet_belongs(&packet.header, s->stream.buffer->id, s->stream.cpu) ||
	    !kt_packet_fits(&packet.header, size - request.offset) ||
	    packet.header.checksum != kt_packet_checksum(&packet)) {
		/* Failing would leave it held, in the way of every later consumer. */
		kt_packet_empty(&packet, s->stream.buffer->id, s->stream.cpu, s->cutter.time);
		packet.header.first_event = s->cutter.from;
		packet.header.gap_damaged = 1;
	}
	/* A consumer gets no packet twice. */
	s->cutter.from = 0;
	kt_cutter_start(&s->cutter, &packet);
	s->holding = true;
	return 1;
}

static int flush_output(const struct kt_live_stream *s)
{
	const struct ktrace_trace *trace = s->reading->trace;

	if (!trace->before_consume || trace->before_consume(trace->consume_context))
		return 0;
	return kt_fail(ECANCELED, "the events were not taken, and stay in their buffers");
}

int kt_live_stream_take(struct kt_live_stream *s, uint64_t time)
{
	struct ktrace_ring_request request = {
		.taken = { follows(s) ? s->cutter.from : 0, s->follower.discarded, time },
	};
	int err;

	if (!s->reading->takes ||
	    (request.taken.events <= s->taken.events &&
	     request.taken.discarded <= s->taken.discarded && time <= s->taken.time))
		return 0;
	err = flush_output(s) ?: ask(s, KTRACE_IOC_TAKE, &request);
	if (!err)
		s->taken = request.taken;
	return err;
}

/* The caller has dealt with all that the cutter had. */
static int let_go(struct kt_live_stream *s)
{
	struct ktrace_ring_request request = { 0 };
	int err;

	if (!s->holding)
		return s->reading->trace->takes_at_end ? 0 : kt_live_stream_take(s, 0);
	err = flush_output(s) ?: ask(s, KTRACE_IOC_PUT, &request);
	s->holding = err;
	return err;
}

static int live_next(struct kt_stream *stream, struct kt_packet *packet)
{
	struct kt_live_stream *s = (struct kt_live_stream *)stream;
	int ret = 1;

	while (ret > 0 && !kt_cutter_next(&s->cutter, packet))
		ret = let_go(s) ?: follows(s) ? kt_follower_feed(&s->follower) : consume(s);
	/* Or a join with what the next reader saves would take those events for lost. */
	if (!ret && s->reading->trace->horizon == UINT64_MAX)
		ret = kt_cutter_finish(&s->cutter, packet);
	s->busy = ret > 0;
	/* A damaged history must not have us wait for events that the ring has yet to get. */
	if (!ret && s->resumed)
		s->cutter.from = MIN(s->cutter.from, s->cutter.serial);
	s->resumed &= s->busy;
	return ret;
}

bool kt_live_stream_is_drained(const struct kt_live_stream *s)
{
	return !s->busy && (follows(s) ? s->follower.position >= s->follower.end :
					 read_once(s->ring->consumed) >= s->flushed);
}

void kt_live_stream_resume(struct kt_live_stream *s, uint64_t events)
{
	if (!follows(s))
		return;
	s->cutter.from = events;
	s->follower.discarded = events ? KT_DISCARDS_UNKNOWN : 0;
	s->resumed = events;
}

int64_t kt_live_stream_skip(struct kt_live_stream *s)
{
	int ret = kt_live_stream_start_round(s);
	struct kt_packet packet;
	int64_t events = 0;

	if (follows(s))
		kt_follower_skip(&s->follower);
	while (ret >= 0 && (ret = live_next(&s->stream, &packet)) > 0)
		events += packet.header.events + packet.left_out;
	return ret ?: follows(s) ? 0 : events;
}

static void live_release(struct kt_stream *stream)
{
	struct kt_live_stream *s = (struct kt_live_stream *)stream;

	kt_follower_clear(&s->follower);
	kt_cutter_clear(&s->cutter);
	munmap((void *)s->ring, s->device->image_size);
}

static int read_mapped(void *ring, uint64_t offset, void *to, size_t size)
{
	memcpy(to, (const uint8_t *)ring + offset, size);
	return 0;
}

struct kt_live_stream *kt_live_stream_new(struct kt_reading *reading,
					  const struct kt_device *device, uint32_t cpu)
{
	struct ktrace_ring_request request = { 0 };
	struct kt_live_stream *s;
	void *ring;

	if (ring_ioctl(device, cpu, KTRACE_IOC_SETTLE, &request))
		return NULL;
	ring = kt_device_map(device, cpu, 0, device->image_size);
	if (!ring)
		return NULL;
	s = g_new(struct kt_live_stream, 1);
	*s = (struct kt_live_stream) {
		.stream = {
			.buffer = device->buffer, .cpu = cpu, .next = live_next,
			.release = live_release,
		},
		.cutter = {
			.decoder = reading->trace->decoder, .keep = kt_sieve_keeps,
			.context = &reading->sieve, .from = request.taken.events,
		},
		.reading = reading, .device = device, .ring = ring, .taken = request.taken,
	};
	if (follows(s) &&
	    kt_follower_init(&s->follower,
			     &(struct kt_live_ring){ ring, device->image_size, read_mapped, ring },
			     &s->cutter)) {
		int err = errno;

		kt_stream_free(s);
		errno = err;
		return NULL;
	}
	s->follower.discarded = request.taken.discarded;
	return s;
}
