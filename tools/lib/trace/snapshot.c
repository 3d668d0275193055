// SPDX-License-Identifier: GPL-2.0-only
/*
 * Copy rings while writers, and perhaps a consumer, go on.
 *
 * Both move consumed past a packet before its sub-buffer changes. So a copy is
 * good if consumed has not passed it afterwards. Going oldest first runs away
 * from them; when they do catch up, the copy starts over.
 */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <libktrace/control.h>

#include "device.h"
#include "error.h"
#include "image.h"
#include "names.h"
#include "snapshot.h"

#define MAX_TRIES	1000

static bool copy_packet(const struct kt_image *copy, uint64_t index, const uint8_t *from,
			uint64_t position, uint64_t committed)
{
	uint64_t size = copy->ring.abi.subbuf_size;
	struct ktrace_packet *to = (void *)kt_image_subbuf(copy, index);

	if (!from || !to || committed < sizeof(*to) || committed > size)
		return false;
	memcpy(to, from, committed);
	/* Before the recheck; pairs with the writer's barrier after it moves consumed. */
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	/* The writer has gone on adding to the checksum of an open packet. */
	if (committed < size)
		to->checksum = to->begin ^ ktrace_fold(to, sizeof(*to), committed);
	/* A consumer puts the stale spare in the slot before it moves consumed. */
	return to->sequence == position / size;
}

/* What has been read decides the gap before the first packet. */
static bool copy_reader(const struct kt_image *live, const struct kt_image *copy)
{
	const struct ktrace_crash_abi *abi = &live->ring.abi;
	const struct ktrace_ring *from = (void *)live->data;
	struct ktrace_ring *to = (void *)copy->data;

	to->held = read_once(from->held);
	to->held_index = abi->num_subbuf;
	to->read_events = read_once(from->read_events);
	to->read_discarded = read_once(from->read_discarded);
	if (to->held == KTRACE_NOT_HELD)
		return true;
	return copy_packet(copy, to->held_index, kt_image_subbuf(live, read_once(from->held_index)),
			   to->held, abi->subbuf_size) && read_once(from->held) == to->held;
}

static bool try_copy(const struct kt_image *live, struct kt_image *copy)
{
	const struct ktrace_crash_abi *abi = &live->ring.abi;
	const struct ktrace_ring *from = (void *)live->data;
	struct kt_word consumed = kt_image_consumed(live);
	uint64_t first = kt_image_read(live, consumed), at = first;
	struct ktrace_ring *to = (void *)copy->data;

	if (!copy_reader(live, copy))
		return false;
	while (at - first < abi->buf_size) {
		uint64_t commit = kt_image_read(live, kt_image_commit(live, at));
		uint64_t committed = commit - kt_image_commit_base(live, at);
		uint64_t slot = kt_image_read(copy, kt_image_index(copy, at));

		if (!committed)
			break;
		if (!copy_packet(copy, slot, kt_image_slot(live, at), at, committed) ||
		    kt_image_read(live, consumed) > at)
			return false;
		kt_image_write(copy, kt_image_commit(copy, at), commit);
		at += committed;
		if (committed < abi->subbuf_size)
			break;
	}
	kt_image_write(copy, consumed, first);
	kt_image_write(copy, kt_image_produced(copy), at);
	to->overwritten = read_once(from->overwritten);
	to->discarded = read_once(from->discarded);
	return true;
}

/*
 * Start @copy with the header of @ring. If the buffer is destroyed meanwhile, that
 * loses its magic and nothing else, so the copy's is written afresh.
 */
static int start_copy(struct kt_image *live, struct kt_image *copy, const void *ring, uint8_t *data,
		      uint64_t size)
{
	const size_t header = MIN(size, sizeof(struct ktrace_ring));
	const uint8_t *first;

	/* Take the page faults now, and not in the race. */
	memset(data, 0, size);
	memcpy(data, ring, header);
	ktrace_write_magic(data, KTRACE_CRASH_MAGIC_INVERTED);
	if (kt_image_open(copy, data, size))
		return kt_errno();
	*live = *copy;
	live->data = (void *)ring;
	first = kt_image_subbuf(live, 0);
	if (!first || first < live->data + header)
		return kt_fail(EBADMSG, "its sizes do not add up");
	memcpy(data + header, live->data + header, first - live->data - header);
	return 0;
}

void *kt_snapshot_ring(const void *ring, uint64_t size)
{
	g_autofree uint8_t *data = g_try_malloc(size);
	struct kt_image live = {}, copy = {};

	if (!data) {
		kt_set_error(ENOMEM, "there is no memory for a copy of it");
		return NULL;
	}
	if (start_copy(&live, &copy, ring, data, size))
		return NULL;
	for (uint64_t slot = 0; slot < live.ring.abi.num_subbuf; slot++)
		kt_image_write(&copy, kt_image_index(&copy, slot * live.ring.abi.subbuf_size),
			       slot);

	for (int tries = 0; tries < MAX_TRIES; tries++) {
		if (try_copy(&live, &copy))
			return g_steal_pointer(&data);
		g_thread_yield();
	}
	kt_set_error(EAGAIN, "it changes faster than it can be copied; stop the buffer first");
	return NULL;
}

static int copy_ring(struct ktrace_trace *trace, const struct kt_device *device, uint32_t cpu)
{
	void *ring = kt_device_map(device, cpu), *copy;
	int err;

	if (!ring)
		return errno == ENXIO ? 0 : kt_errno();
	copy = kt_snapshot_ring(ring, device->image_size);
	err = copy ? kt_trace_add_image(trace, device->buffer, cpu, copy, device->image_size) :
		     kt_errno();
	munmap(ring, device->image_size);
	if (err)
		return kt_fail(-err, "cannot copy the ring of buffer %s on CPU %u: %s",
			       device->buffer->name, cpu, ktrace_error());
	return 0;
}

static int copy_buffers(struct ktrace_trace *trace)
{
	const struct ktrace_buffer_info *buffer;
	struct kt_device device;
	int err;

	ktrace_for_each_buffer(buffer, trace->inventory) {
		if (!kt_trace_wants(trace, buffer))
			continue;
		err = kt_device_attach(&device, buffer, 0);
		if (err == -ENOENT)
			continue;
		if (err)
			return err;
		for (uint32_t cpu = 0; !err && cpu < device.nr_cpus; cpu++)
			err = copy_ring(trace, &device, cpu);
		close(device.fd);
		if (err)
			return err;
	}
	return 0;
}

struct ktrace_trace *ktrace_trace_open_snapshot(const char *buffer)
{
	struct ktrace_control *control = ktrace_control_open();
	struct ktrace_trace *trace;
	int err;

	if (!control)
		return NULL;
	trace = kt_trace_new(buffer);
	kt_names_use_kernel(trace->names);
	/* Before, for probes that go during the copy, and after, for those that come. */
	err = ktrace_control_refresh(control, trace->inventory) ?: kt_trace_check_buffer(trace) ?:
	      copy_buffers(trace) ?: ktrace_control_refresh(control, trace->inventory);
	ktrace_control_close(control);
	return kt_trace_opened(trace, err);
}
