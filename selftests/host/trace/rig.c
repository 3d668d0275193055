// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>
#include <linux/mm.h>

#include "ring.h"
#include "rig.h"

void (*rig_step)(void);

void shim_step(void)
{
	if (rig_step)
		rig_step();
}

void rig_start(struct rig *rig, u32 cpu, u64 subbuf_size, u64 count, enum ktrace_mode mode)
{
	*rig = (struct rig){ .size = ring_image_size(subbuf_size, count) };
	rig->ring = calloc(1, sizeof(*rig->ring));
	rig->image = calloc(1, rig->size);
	rig->image->image = (struct ktrace_image) {
		.session = SESSION,
		.page_size = PAGE_SIZE,
		.nr_pages = rig->size / PAGE_SIZE,
		.page_list = sizeof(*rig->image),
		.version = KTRACE_RING_VERSION,
	};
	rig->image->buffer = BUFFER_ID;
	rig->image->cpu = cpu;
	ring_init(rig->ring, rig->image, calloc(count, sizeof(struct ring_note)), subbuf_size,
		  count, mode);
}

void rig_stop(struct rig *rig)
{
	free(rig->ring->notes);
	free(rig->ring);
	free(rig->image);
}

static size_t body_size(const struct hit *hit, bool with_comm)
{
	return sizeof(u32) + (with_comm ? KTRACE_COMM_LEN : 0) + hit->size;
}

static void write_body(void *to, const struct hit *hit, bool with_comm)
{
	u32 task = hit->tid | (with_comm ? KTRACE_TASK_HAS_COMM : 0);

	to = mempcpy(to, &task, sizeof(task));
	to = mempcpy(to, hit->comm, with_comm ? KTRACE_COMM_LEN : 0);
	shim_step();
	memcpy(to, hit->payload, hit->size);
}

static bool write_short(struct rig *rig, const struct hit *hit)
{
	u64 key = rig->ring->epoch + hit->tid, now = hit->time;
	bool with_comm = key != rig->comm_key;
	struct ktrace_short_header *record;
	size_t size = sizeof(*record) + body_size(hit, with_comm);

	if (!ring_reserve_short(rig->ring, size, &now))
		return false;
	rig->comm_key = key;
	record = ring_short_record(rig->ring);
	*record = (struct ktrace_short_header){ hit->probe << 1, now };
	write_body(record + 1, hit, with_comm);
	if (ring_commit_short(rig->ring, size, ktrace_fold(record, 0, size)))
		ring_catch_up(rig->ring);
	return true;
}

bool rig_write(struct rig *rig, const struct hit *hit)
{
	struct ring_space space;
	bool reserved;

	if (ring_begin(rig->ring) && write_short(rig, hit))
		return true;
	reserved = ring_reserve_long(rig->ring, sizeof(*space.record) + body_size(hit, true),
				     hit->time, &space);
	if (reserved) {
		space.record->id = hit->probe << 1 | KTRACE_RECORD_LONG;
		write_body(space.record + 1, hit, true);
		ring_seal(rig->ring, &space);
	}
	ring_end(rig->ring);
	return reserved;
}
