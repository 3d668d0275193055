// SPDX-License-Identifier: GPL-2.0-only
/* The ways of writing a record that are not inlined. */
#include "record.h"

/* Ends the write that ring_begin() started. */
static void write_long(const struct probe *probe, struct buffer_cpu *local, u64 now,
		       const void *payload, size_t size)
{
	struct ktrace_counters *row = this_row(probe);
	__le32 origin = cpu_to_le32(hit_origin());
	struct ring_space space;
	void *to;

	if (ring_reserve_long(&local->ring, RECORD_OVERHEAD + size + probe->origin_size, now,
			      &space)) {
		space.record->id = probe->record_id | KTRACE_RECORD_LONG;
		to = space.record + 1;
		put_unaligned(current->pid | KTRACE_TASK_HAS_COMM, (u32 *)to);
		memcpy(to + sizeof(u32), current->comm, KTRACE_COMM_LEN);
		memcpy(to + sizeof(u32) + KTRACE_COMM_LEN, payload, size);
		if (probe->origin_size)
			memcpy(to + sizeof(u32) + KTRACE_COMM_LEN + size, &origin,
			       KTRACE_ORIGIN_SIZE);
		ring_seal(&local->ring, &space);
		count(row, recorded);
	} else {
		count(row, full);
	}
	if (ring_end(&local->ring))
		buffer_wake(local);
}

/* When a short record with no comm will not do. Ends the write that ring_begin() started. */
void record_unusual(const struct probe *probe, struct buffer_cpu *local, u64 now, const void *from,
		    int size, bool outermost)
{
	if (size == PLAIN_WORDS) {
		/* write_plain() stores up to a word before the payload. */
		u8 *payload = this_scratch(0)->payload + sizeof(u64);

		write_plain(probe, from, payload, false);
		from = payload;
		size = probe->plain_size;
	}
	if (outermost && write_short(probe, local, now, from, size, PAYLOAD_READY, true))
		count(this_row(probe), recorded);
	else
		write_long(probe, local, now, from, size);
}

/* Put the payload together in the scratch, and record that. */
void record_gathered(const struct probe *probe, struct buffer_cpu *local, const void *words,
		     struct pt_regs *regs, struct ktrace_counters *row, unsigned int depth)
{
	struct scratch *scratch = this_scratch(depth);

	scratch->size = 0;
	if (probe->stack_start)
		scratch->size = stack_save((void *)scratch->payload, probe->stack_start,
					   probe->address, regs);
	if (probe->nr_recorded)
		fetch_all(probe, words, regs, scratch);
	record(probe, local, scratch->payload, scratch->size, row, depth, PAYLOAD_READY);
}
