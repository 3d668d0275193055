// SPDX-License-Identifier: GPL-2.0-only
/*
 * Read the kernel's rings as they are written.
 *
 * A round notes the time, and then has each ring's stream reach up to the present. So it has all
 * events up to that time, and later ones wait for the next. The last round has no such horizon.
 */
#include <inttypes.h>
#include <poll.h>
#include <unistd.h>
#include <libktrace/control.h>

#include "catalog/inventory.h"
#include "error.h"
#include "live.h"
#include "live_ring.h"
#include "trace/names.h"

#define ROUND_MS	100
/* For a writer that has read the clock and not yet reserved its space. */
#define SLACK_NS	1000000
/* For the counters; and for the first buffer, of which no ring can tell. */
#define REFRESH_US	(60 * G_USEC_PER_SEC)
#define EMPTY_US	G_USEC_PER_SEC
/* With so many hits of its own in a round, and few others, a reader only wakes itself. */
#define ECHO_HITS	256

struct live_buffer {
	struct kt_device device;
	struct kt_live_stream **streams;	/* by CPU */
	bool started;
	bool destroyed;
};

struct live {
	struct kt_source source;
	struct kt_reading reading;
	struct ktrace_control *control;
	GPtrArray *buffers;
	GHashTable *seen;	/* buffer entries that were tried */
	GHashTable *places;	/* of kt_live_resume(), or NULL */
	uint64_t generation;	/* the inventory knows all up to this one */
	int64_t refreshed;
	uint64_t round_began;
	bool follow;
	bool last_round;
};

#define buffer_at(live, i)	((struct live_buffer *)(live)->buffers->pdata[i])

/* Changes with all that a saved folder should say at once. Counters can wait. */
static uint64_t digest(const struct ktrace_inventory *inventory)
{
	return kt_inventory_header(inventory)->generation +
	       kt_inventory_journal(inventory)->revision;
}

static int refresh(struct live *live)
{
	struct ktrace_trace *trace = live->reading.trace;
	uint64_t before = digest(trace->inventory);
	int err = ktrace_control_refresh(live->control, trace->inventory);

	live->refreshed = g_get_monotonic_time();
	live->generation = MAX(live->generation, kt_inventory_header(trace->inventory)->generation);
	trace->revision += live->last_round || digest(trace->inventory) != before;
	return err;
}

static int catch_up(struct kt_reading *reading, uint64_t generation)
{
	struct live *live = (void *)((char *)reading - offsetof(struct live, reading));

	return generation > live->generation ? refresh(live) : 0;
}

static void resume_stream(const struct live *live, struct kt_live_stream *s)
{
	const uint64_t *place = g_hash_table_lookup(live->places,
						    kt_ring_key(s->stream.buffer->id,
								s->stream.cpu));

	kt_live_stream_resume(s, place ? *place : 0);
}

/* A CPU gets its ring when it first comes online. */
static int add_streams(struct live *live, struct live_buffer *buffer)
{
	for (uint32_t cpu = 0; cpu < buffer->device.nr_cpus; cpu++) {
		struct kt_live_stream *s;

		if (buffer->streams[cpu])
			continue;
		s = kt_live_stream_new(&live->reading, &buffer->device, cpu);
		if (!s && errno != ENXIO)
			return kt_errno();
		if (!s)
			continue;
		if (live->places)
			resume_stream(live, s);
		buffer->streams[cpu] = s;
		g_ptr_array_add(live->reading.trace->streams, s);
	}
	return 0;
}

static int start_round(struct live *live, struct live_buffer *buffer)
{
	int err = add_streams(live, buffer);
	uint64_t told = 0;

	for (uint32_t cpu = 0; !err && cpu < buffer->device.nr_cpus; cpu++) {
		if (!buffer->streams[cpu])
			continue;
		told = MAX(told, buffer->streams[cpu]->taken.time);
		err = kt_live_stream_start_round(buffer->streams[cpu]);
	}
	if (!buffer->started && live->reading.takes && told) {
		kt_journal_forget(kt_inventory_journal(live->reading.trace->inventory),
				  buffer->device.buffer->id, told);
		live->reading.trace->revision++;
	}
	buffer->started = true;
	return err;
}

static void free_buffer(void *data)
{
	struct live_buffer *buffer = data;

	close(buffer->device.fd);
	g_free(buffer->streams);
	g_free(buffer);
}

static int attach_new_buffers(struct live *live)
{
	struct ktrace_trace *trace = live->reading.trace;
	const struct ktrace_buffer_info *entry;
	struct live_buffer *buffer;
	struct kt_device device;
	int err;

	ktrace_for_each_buffer(entry, trace->inventory) {
		if (!kt_trace_wants(trace, entry) || !g_hash_table_add(live->seen, (void *)entry))
			continue;
		err = kt_device_attach(&device, entry, KTRACE_ATTACH_READ);
		if (err == -EBUSY && trace->rounds)
			kt_note("%s", ktrace_error());
		else if (err && err != -ENOENT)
			return err;
		if (err)
			continue;
		buffer = g_new0(struct live_buffer, 1);
		buffer->device = device;
		buffer->streams = g_new0(struct kt_live_stream *, device.nr_cpus);
		g_ptr_array_add(live->buffers, buffer);
		live->reading.sieve.own_pid = device.pid;
		if (add_streams(live, buffer))
			return kt_errno();
	}
	return 0;
}

static bool is_drained(const struct live_buffer *buffer)
{
	for (uint32_t cpu = 0; cpu < buffer->device.nr_cpus; cpu++)
		if (buffer->streams[cpu] && !kt_live_stream_is_drained(buffer->streams[cpu]))
			return false;
	return true;
}

/* Their memory is the kernel's again only once we let go. */
static void drop_destroyed_buffers(struct live *live)
{
	for (unsigned int i = live->buffers->len; i--;) {
		struct live_buffer *buffer = buffer_at(live, i);

		if (!buffer->destroyed || !is_drained(buffer))
			continue;
		kt_note("buffer %s was destroyed", buffer->device.buffer->name);
		for (uint32_t cpu = 0; cpu < buffer->device.nr_cpus; cpu++)
			g_ptr_array_remove(live->reading.trace->streams, buffer->streams[cpu]);
		g_ptr_array_remove_index(live->buffers, i);
	}
}

static bool is_stale(const struct live *live)
{
	int64_t known = ktrace_inventory_machine(live->reading.trace->inventory)->real_offset;
	int64_t offset = g_get_real_time() * 1000 - (int64_t)ktrace_now();

	return ABS(offset - known) > KT_CLOCK_STEP_NS ||
	       g_get_monotonic_time() - live->refreshed >=
	       (live->buffers->len ? REFRESH_US : EMPTY_US);
}

static int wait_for_packets(struct live *live)
{
	struct pollfd *fds = g_new0(struct pollfd, live->buffers->len + 1);
	const struct kt_sieve *sieve = &live->reading.sieve;
	bool echo = sieve->own >= ECHO_HITS && sieve->own > sieve->records / 10 * 9;
	int err = 0;

	for (unsigned int i = 0; i < live->buffers->len; i++)
		fds[i] = (struct pollfd){ buffer_at(live, i)->device.fd, echo ? 0 : POLLIN, 0 };
	if (poll(fds, live->buffers->len, live->reading.trace->stopping ? 0 : ROUND_MS) < 0 &&
	    errno != EINTR)
		err = kt_fail_errno("cannot wait for events");
	for (unsigned int i = 0; i < live->buffers->len; i++)
		buffer_at(live, i)->destroyed |= fds[i].revents & POLLHUP;
	g_free(fds);
	return err ?: is_stale(live) ? refresh(live) : 0;
}

static int live_take(struct kt_source *source)
{
	struct live *live = (struct live *)source;
	const GPtrArray *streams = live->reading.trace->streams;
	int err = 0;

	for (unsigned int i = 0; i < streams->len && !err; i++)
		err = kt_live_stream_take(streams->pdata[i], live->round_began);
	return err;
}

static int live_round(struct kt_source *source)
{
	struct live *live = (struct live *)source;
	struct ktrace_trace *trace = live->reading.trace;
	int err = 0;

	/* The refresh is for the final counters. */
	if (live->last_round)
		return refresh(live) ?: trace->takes_at_end ? 0 : live_take(source);
	if (trace->rounds) {
		drop_destroyed_buffers(live);
		err = wait_for_packets(live);
	}
	live->last_round = !live->follow || trace->stopping ||
			   (trace->buffer && !live->buffers->len);
	live->round_began = ktrace_now();
	trace->horizon = live->last_round ? UINT64_MAX : live->round_began - SLACK_NS;
	kt_sieve_start_round(&live->reading.sieve);

	/* A ring's answer is how we learn of new buffers, which need their round in turn. */
	for (unsigned int i = 0; !err; i++) {
		if (i == live->buffers->len)
			err = attach_new_buffers(live);
		if (err || i == live->buffers->len)
			break;
		err = start_round(live, buffer_at(live, i));
	}
	return err ?: 1;
}

static void live_free(struct kt_source *source)
{
	struct live *live = (struct live *)source;

	g_ptr_array_unref(live->buffers);
	g_hash_table_destroy(live->seen);
	g_clear_pointer(&live->places, g_hash_table_destroy);
	kt_sieve_clear(&live->reading.sieve);
	ktrace_control_close(live->control);
	g_free(live);
}

struct ktrace_trace *ktrace_trace_open_live(const char *buffer, bool follow)
{
	struct ktrace_control *control = ktrace_control_open();
	struct ktrace_trace *trace;
	struct live *live;
	int err;

	if (!control)
		return NULL;
	trace = kt_trace_new(buffer);
	live = g_new(struct live, 1);
	*live = (struct live) {
		.source = {
			.round = live_round, .free = live_free, .kind = KT_SOURCE_LIVE,
			.take = live_take,
		},
		.reading = { .trace = trace, .takes = true, .catch_up = catch_up },
		.control = control, .follow = follow,
		.buffers = g_ptr_array_new_with_free_func(free_buffer),
		.seen = g_hash_table_new(NULL, NULL),
	};
	kt_sieve_init(&live->reading.sieve);
	trace->source = &live->source;
	kt_names_use_kernel(trace->names);

	err = refresh(live) ?: kt_trace_check_buffer(trace) ?: attach_new_buffers(live);
	return kt_trace_opened(trace, err);
}

void kt_live_resume(struct ktrace_trace *trace, GHashTable *places)
{
	struct live *live = (struct live *)trace->source;

	g_clear_pointer(&live->places, g_hash_table_destroy);
	live->places = places;
	live->reading.takes = false;
	for (unsigned int i = 0; i < trace->streams->len; i++)
		resume_stream(live, trace->streams->pdata[i]);
}

int ktrace_trace_only_command(struct ktrace_trace *trace, uint32_t pid)
{
	struct live *live = (struct live *)trace->source;
	int64_t events = 0;

	if (!kt_trace_is_live(trace) || trace->rounds || !pid || live->reading.sieve.scope >= 0)
		return kt_fail(EINVAL,
			       "only a live trace that has not been read can be limited to a command");
	if (kt_sieve_only_command(&live->reading.sieve, pid))
		return kt_errno();
	kt_live_resume(trace, g_hash_table_new(NULL, NULL));
	kt_journal_forget(kt_inventory_journal(trace->inventory), 0, ktrace_now());
	trace->revision++;
	for (unsigned int i = 0; i < trace->streams->len; i++) {
		int64_t more = kt_live_stream_skip(trace->streams->pdata[i]);

		if (more < 0)
			return kt_errno();
		events += more;
	}
	if (events)
		kt_note("%" PRId64 " earlier events were taken out of buffers in discard mode, and are left out",
			events);
	return 0;
}
