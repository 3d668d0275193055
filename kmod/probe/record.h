/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Put one event into a ring, as a short or a long record, and count it.
 * The usual way is inline, as a call would show in the cost of an event.
 */
#ifndef KTRACE_RECORD_H
#define KTRACE_RECORD_H

#include "compat/compat.h"
#include "compile.h"
#include "fetch.h"

/* Always a constant, so that the compiler keeps only the code for one. */
enum payload {
	PAYLOAD_NONE,
	PAYLOAD_PLAIN,		/* the probe's plain fetches */
	PAYLOAD_TIMED,		/* likewise, and the first is the duration */
	PAYLOAD_READY,		/* anything, put together in the scratch */
};

#define SHORT_SIZE	(sizeof(struct ktrace_short_header) + sizeof(u32))
/* The most that a record needs before its payload. */
#define RECORD_OVERHEAD	(sizeof(struct ktrace_long_header) + sizeof(u32) + KTRACE_COMM_LEN)

/* One instruction, so that an interrupt cannot split it. */
#define count(row, what)	local64_inc((local64_t *)&(row)->what)

static __always_inline struct ktrace_counters *this_row(const struct probe *probe)
{
	unsigned int cpu = raw_smp_processor_id();

	return &probe->rows[cpu];
}

static inline size_t record_max_payload(const struct buffer *buffer)
{
	return buffer->entry->subbuf_size - 1 - sizeof(struct ktrace_packet) - RECORD_OVERHEAD;
}

/* A size for record_unusual(): the payload is the plain fetches from those words. */
#define PLAIN_WORDS	(-1)

void record_unusual(const struct probe *probe, struct buffer_cpu *local, u64 now, const void *from,
		    int size, bool outermost);
void record_gathered(const struct probe *probe, struct buffer_cpu *local, const void *words,
		     struct pt_regs *regs, struct ktrace_counters *row, unsigned int depth);

/*
 * Store each value as the top of a word that ends where the value ends, the
 * last one first. What the word holds below the value is overwritten by the next
 * store, or by the header; nothing past the record, which is another's, is touched.
 */
static __always_inline u64 write_plain(const struct probe *probe, const void *words, void *payload,
				       bool timed)
{
	const struct plain_store *store, *end = probe->plain_end - timed;
	const u64 *duration = words;
	u64 fold = 0;

	for (store = probe->plain_stores; store != end; store++) {
		u64 word = *(const u64 *)(words + store->word) << store->shift;

		put_unaligned(word, (u64 *)(payload + store->at) - 1);
		fold ^= rol64(word, store->rotate);
	}
	if (timed) {
		put_unaligned(*duration, (u64 *)payload);
		fold ^= rol64(*duration, 32);
	}
	return fold;
}

/* The same for @size bytes at @from, which is aligned and has a word to spare. */
static __always_inline u64 write_copy(const u64 *from, size_t size, void *payload)
{
	size_t i, words = size / sizeof(u64), tail_bits = size % sizeof(u64) * 8;
	u64 fold = 0;

	if (tail_bits) {
		u64 word = from[words] << (64 - tail_bits);

		put_unaligned(word, (u64 *)(payload + size) - 1);
		fold = word >> (64 - tail_bits);
	}
	for (i = 0; i < words; i++) {
		put_unaligned(from[i], (u64 *)payload + i);
		fold ^= from[i];
	}
	return rol64(fold, 32);
}

static_assert(PID_MAX_LIMIT <= BIT(KTRACE_ORIGIN_PID_BITS));

static __always_inline u32 hit_origin(void)
{
	return current->tgid | guard_context() << KTRACE_ORIGIN_PID_BITS;
}

/*
 * Write a short record, with the comm only if this packet has not had it. The
 * payload is @size bytes at @from, or the plain fetches from there.
 */
static __always_inline bool write_short(const struct probe *probe, struct buffer_cpu *local,
					u64 now, const void *from, size_t size,
					enum payload kind, bool with_comm)
{
	size_t start = SHORT_SIZE + (with_comm ? KTRACE_COMM_LEN : 0);
	struct ring *ring = &local->ring;
	size_t end = start + size + probe->origin_size;
	u64 header, task, fold;
	void *record;

	if (!ring_reserve_short(ring, end, &now))
		return false;
	record = ring_short_record(ring);
	/* As write_plain() stores a value. With no origin, this is 0 and all overwritten. */
	fold = hit_origin() * probe->origin_scale;
	put_unaligned(fold, (u64 *)(record + end) - 1);
	fold = rol64(fold, 8 * end);
	if (kind == PAYLOAD_READY)
		fold ^= write_copy(from, size, record + start);
	else if (kind != PAYLOAD_NONE)
		fold ^= write_plain(probe, from, record + start, kind == PAYLOAD_TIMED);
	task = (u32)current->pid;
	if (with_comm) {
		struct comm_slot *slot = &local->comms[task % KTRACE_COMM_SLOTS];

		/* Read once: another CPU may be renaming the task. */
		memcpy(slot->comm, current->comm, KTRACE_COMM_LEN);
		barrier();
		slot->key = ring->epoch + task;
		memcpy(record + SHORT_SIZE, slot->comm, KTRACE_COMM_LEN);
		fold ^= rol64(slot->comm[0] ^ slot->comm[1], 32);
		task |= KTRACE_TASK_HAS_COMM;
	}
	header = probe->record_id | now << 32;
	put_unaligned_le64(header, record);
	put_unaligned_le32(task, record + sizeof(header));
	if (unlikely(ring_commit_short(ring, end, fold ^ header ^ task)))
		buffer_wake(local);
	return true;
}

static __always_inline bool comm_is_known(const struct buffer_cpu *local)
{
	const struct task_struct *task = current;
	u64 tid = (u32)task->pid;
	const struct comm_slot *slot = &local->comms[tid % KTRACE_COMM_SLOTS];

	return slot->key == local->ring.epoch + tid &&
	       slot->comm[0] == get_unaligned((const u64 *)task->comm) &&
	       slot->comm[1] == get_unaligned((const u64 *)task->comm + 1);
}

/* As write_short(), and by any means. Only PAYLOAD_READY may have a @depth. */
static __always_inline void record(const struct probe *probe, struct buffer_cpu *local,
				   const void *from, size_t size, struct ktrace_counters *row,
				   unsigned int depth, enum payload kind)
{
	u64 now;

	/* The clock is read inside the write, so that a flush cannot miss an older event. */
	if (unlikely(!ring_begin(&local->ring) || depth)) {
		record_unusual(probe, local, clock_now_nested(local->clock), from,
			       kind == PAYLOAD_READY ? size : PLAIN_WORDS, false);
		return;
	}
	now = clock_now(local->clock);
	if (likely(comm_is_known(local) && write_short(probe, local, now, from, size, kind, false)))
		count(row, recorded);
	else
		record_unusual(probe, local, now, from, kind == PAYLOAD_READY ? size : PLAIN_WORDS,
			       true);
}

#endif
