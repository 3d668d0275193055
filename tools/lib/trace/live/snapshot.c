// SPDX-License-Identifier: GPL-2.0-only
/* A trace of what the kernel's buffers hold. It consumes nothing. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "control/netlink.h"
#include "catalog/inventory.h"
#include "device.h"
#include "error.h"
#include "trace/names.h"
#include "ring_copy.h"
#include "snapshot.h"

/* What is mapped counts as memory too. This much holds a ring of the default size. */
#define MAX_MAPPED	((uint64_t)6 << 20)
#define MAX_COPIED	((uint64_t)17 << 20)

struct snapshot {
	struct kt_source source;
	struct ktrace_trace *trace;
	struct ktrace_control *control;
	GPtrArray *devices;
	uint64_t allowance;	/* for one ring */
	uint64_t left;		/* for the rings that are copied at once */
	bool with_seen;
};

struct mapped_ring {
	struct kt_backing backing;
	struct snapshot *snapshot;
	const struct kt_device *device;
	uint32_t cpu;
	struct mapping {
		uint8_t *bytes;
		uint64_t offset, size;
	} head, window;
	struct kt_ring_copy *copy;
};

static void unmap(struct mapping *mapping)
{
	if (mapping->bytes)
		munmap(mapping->bytes, mapping->size);
	*mapping = (struct mapping){ 0 };
}

static int map(struct mapped_ring *ring, struct mapping *mapping, uint64_t offset, uint64_t size)
{
	unmap(mapping);
	mapping->bytes = kt_device_map(ring->device, ring->cpu, offset, size);
	if (!mapping->bytes)
		return kt_errno();
	mapping->offset = offset;
	mapping->size = size;
	return 0;
}

static int read_mapped(void *context, uint64_t offset, void *to, size_t size)
{
	struct mapped_ring *ring = context;
	struct mapping *window = &ring->window;

	for (size_t part; size; size -= part, offset += part, to = (char *)to + part) {
		uint64_t start = offset - offset % MAX_MAPPED;

		if (offset - window->offset >= window->size &&
		    map(ring, window, start, MIN(MAX_MAPPED, ring->backing.size - start)))
			return kt_errno();
		part = MIN(size, window->offset + window->size - offset);
		memcpy(to, window->bytes + (offset - window->offset), part);
	}
	return 0;
}

/* Probes may have come since the catalog was copied. */
static int catch_up(struct snapshot *snapshot)
{
	struct ktrace_trace *trace = snapshot->trace;
	struct ktrace_catalog header;

	if (kt_control_header(snapshot->control, &header))
		return kt_errno();
	if (header.generation == kt_inventory_header(trace->inventory)->generation)
		return 0;
	trace->revision++;
	return ktrace_control_refresh(snapshot->control, trace->inventory);
}

static int copy_ring(struct mapped_ring *ring)
{
	struct kt_live_ring live = { .size = ring->backing.size, .read = read_mapped,
				     .context = ring };
	int err = map(ring, &ring->head, 0, sizeof(struct ktrace_ring));

	if (!err)
		err = map(ring, &ring->head, 0, kt_image_head_size((const void *)ring->head.bytes));
	if (!err) {
		live.head = ring->head.bytes;
		ring->copy = kt_ring_copy_new(&live, ring->snapshot->allowance,
					      ring->snapshot->with_seen);
		err = ring->copy ? 0 : kt_errno();
	}
	unmap(&ring->window);
	if (err)
		return kt_fail(-err, "cannot copy the ring of buffer %s on CPU %u: %s",
			       ring->device->buffer->name, ring->cpu, ktrace_error());
	return 0;
}

static int ring_read(struct kt_backing *backing, uint64_t offset, void *to, size_t size)
{
	struct mapped_ring *ring = (struct mapped_ring *)backing;

	if (!ring->copy && (copy_ring(ring) || catch_up(ring->snapshot)))
		return kt_errno();
	return kt_ring_copy_read(ring->copy, offset, to, size);
}

static void ring_rest(struct kt_backing *backing)
{
	struct mapped_ring *ring = (struct mapped_ring *)backing;

	kt_ring_copy_free(g_steal_pointer(&ring->copy));
	unmap(&ring->window);
	unmap(&ring->head);
}

static int add_ring(struct snapshot *snapshot, const struct kt_device *device, uint32_t cpu)
{
	struct mapped_ring *ring = g_new0(struct mapped_ring, 1);
	uint64_t used;
	int err;

	*ring = (struct mapped_ring) {
		{ device->image_size, ring_read, ring_rest },
		.snapshot = snapshot, .device = device, .cpu = cpu,
	};
	err = map(ring, &ring->head, 0, sizeof(struct ktrace_ring));
	if (err) {
		g_free(ring);
		return err == -ENXIO ? 0 : err;
	}
	used = MIN(read_once(((const struct ktrace_ring *)ring->head.bytes)->produced),
		   device->image_size);
	unmap(&ring->head);
	kt_trace_add_ring(snapshot->trace, device->buffer, cpu, &ring->backing)->used = used;
	if (device->image_size > snapshot->left) {
		/* So that these are freed before any other is copied. */
		snapshot->left = 0;
		return 0;
	}
	snapshot->left -= device->image_size;
	return copy_ring(ring);
}

static int add_buffers(struct snapshot *snapshot)
{
	const struct ktrace_buffer_info *buffer;
	struct kt_device attached, *device;
	int err = 0;

	ktrace_for_each_buffer(buffer, snapshot->trace->inventory) {
		if (!kt_trace_wants(snapshot->trace, buffer))
			continue;
		err = kt_device_attach(&attached, buffer, 0);
		if (err == -ENOENT)
			continue;
		if (err)
			return err;
		device = g_memdup2(&attached, sizeof(attached));
		g_ptr_array_add(snapshot->devices, device);
		for (uint32_t cpu = 0; !err && cpu < device->nr_cpus; cpu++)
			err = add_ring(snapshot, device, cpu);
		if (err)
			return err;
	}
	return 0;
}

/* An open device would keep the module loaded. */
static void let_go(struct snapshot *snapshot)
{
	for (unsigned int i = 0; i < snapshot->devices->len; i++) {
		struct kt_device *device = snapshot->devices->pdata[i];

		if (device->fd >= 0)
			close(device->fd);
		device->fd = -1;
	}
	ktrace_control_close(g_steal_pointer(&snapshot->control));
}

static int snapshot_round(struct kt_source *source)
{
	struct snapshot *snapshot = (struct snapshot *)source;

	if (!snapshot->trace->rounds)
		return 1;
	if (snapshot->left)
		return 0;
	/* For counters that cover the rings that were copied late. */
	snapshot->trace->revision++;
	return ktrace_control_refresh(snapshot->control, snapshot->trace->inventory);
}

static void snapshot_free(struct kt_source *source)
{
	struct snapshot *snapshot = (struct snapshot *)source;

	let_go(snapshot);
	g_ptr_array_unref(snapshot->devices);
	g_free(snapshot);
}

static struct ktrace_trace *open_snapshot(const char *buffer, uint64_t allowance, bool with_seen)
{
	struct ktrace_control *control = ktrace_control_open();
	struct ktrace_trace *trace;
	struct snapshot *snapshot;
	int err;

	if (!control)
		return NULL;
	trace = kt_trace_new(buffer);
	snapshot = g_new(struct snapshot, 1);
	*snapshot = (struct snapshot) {
		{ snapshot_round, snapshot_free, KT_SOURCE_ONCE, NULL, NULL }, trace, control,
		g_ptr_array_new_with_free_func(g_free), allowance, allowance, with_seen,
	};
	trace->source = &snapshot->source;
	trace->with_seen = with_seen;
	kt_names_use_kernel(trace->names);
	/* Before, for probes that go during the copy, and after, for those that come. */
	err = ktrace_control_refresh(control, trace->inventory) ?: kt_trace_check_buffer(trace) ?:
	      add_buffers(snapshot) ?: ktrace_control_refresh(control, trace->inventory);
	return kt_trace_opened(trace, err);
}

struct ktrace_trace *ktrace_trace_open_snapshot(const char *buffer)
{
	struct ktrace_trace *trace = open_snapshot(buffer, UINT64_MAX, false);

	if (!trace)
		return NULL;
	/* All is copied, and nothing will look at the rings again. */
	for (unsigned int i = 0; i < trace->streams->len; i++)
		unmap(&((struct mapped_ring *)kt_stream_backing(trace->streams->pdata[i]))->head);
	let_go((struct snapshot *)trace->source);
	return trace;
}

struct ktrace_trace *ktrace_trace_open_rings(const char *buffer, bool with_seen)
{
	return open_snapshot(buffer, MAX_COPIED, with_seen);
}

struct ktrace_trace *kt_trace_open_all_rings(uint64_t memory, bool *whole)
{
	struct ktrace_trace *trace = open_snapshot(NULL, MAX(memory, MAX_COPIED), true);

	*whole = trace && ((struct snapshot *)trace->source)->left;
	return trace;
}
