// SPDX-License-Identifier: GPL-2.0-only
/*
 * Read a ring as one must from a crash dump: by the crash ABI header, the held
 * packet and the seals, and with nothing of struct ring. The image is undamaged,
 * so whatever does not add up is the writer's fault.
 */
#include <string.h>
#include <linux/minmax.h>

#include "dump.h"

static u64 word_at(const struct ktrace_ring *image, u64 offset)
{
	u64 word;

	check(offset + sizeof(word) <= image->abi.mmap_length);
	memcpy(&word, (const u8 *)image + offset, sizeof(word));
	return word;
}

static const void *find_subbuf(const struct ktrace_ring *image, u64 index)
{
	const struct ktrace_crash_abi *abi = &image->abi;
	u64 descriptor = word_at(image, abi->offset.sb_array + index * abi->stride.sb_array +
					abi->offset.sb_array_shmp_offset);

	return (const u8 *)image + word_at(image, descriptor + abi->offset.sb_backend_p_offset);
}

static void read_closed(const struct ktrace_packet *packet, u64 start, struct dump *dump)
{
	check(packet->sequence == start / SUBBUF_SIZE);
	dump->count += packet_read_closed(packet, dump->records + dump->count);
}

/* Returns the offset reached. The checksum may be ahead of the counter, by whole records. */
static u64 read_open(const struct ktrace_packet *packet, u64 start, u64 committed, u64 reserved,
		     struct dump *dump)
{
	u64 end = committed;

	while (packet->checksum != packet_fold(packet, end)) {
		const struct ktrace_long_header *next = (const void *)packet + end;

		check(end < reserved);
		end += next->id & KTRACE_RECORD_LONG ? next->size :
		       sizeof(struct ktrace_short_header) +
		       *((const u8 *)next + sizeof(struct ktrace_short_header));
		check(end > committed && end <= reserved);
	}
	check(packet->sequence == start / SUBBUF_SIZE);
	dump->count += packet_read(packet, end, dump->records + dump->count);
	return end;
}

static void read_sealed(const void *subbuf, u64 session, u64 position, u64 end, struct dump *dump)
{
	while (position + sizeof(struct ktrace_long_header) <= end) {
		const struct ktrace_long_header *header = subbuf + position % SUBBUF_SIZE;
		struct record record = {};

		if (header->seal != (position ^ session)) {
			position++;
			continue;
		}
		record_read(subbuf, position, &record);
		dump->records[dump->count++] = record;
		position += record.size;
	}
}

static void read_slot(const struct ktrace_ring *image, u64 start, u64 produced, struct dump *dump)
{
	const struct ktrace_crash_abi *abi = &image->abi;
	u64 slot = start / abi->subbuf_size % abi->num_subbuf;
	u64 index = word_at(image, abi->offset.buf_wsb_array + slot * abi->stride.buf_wsb_array +
				   abi->offset.buf_wsb_id);
	u64 seq = word_at(image, abi->offset.commit_hot_array +
				 slot * abi->stride.commit_hot_array + abi->offset.commit_hot_seq);
	u64 committed = seq - start / abi->buf_size * abi->subbuf_size;
	u64 reserved = min_t(u64, produced - start, abi->subbuf_size);
	const void *subbuf = find_subbuf(image, index);
	u64 end = sizeof(struct ktrace_packet);

	check(committed <= reserved);
	if (committed == abi->subbuf_size) {
		read_closed(subbuf, start, dump);
		return;
	}
	/* With nothing committed, the header is still that of an older packet. */
	if (committed)
		end = read_open(subbuf, start, committed, reserved, dump);
	read_sealed(subbuf, image->image.session, start + end, start + reserved, dump);
}

void dump_read(const struct ktrace_ring *image, struct dump *dump)
{
	u64 produced = word_at(image, image->abi.offset.prod_offset);
	u64 start = word_at(image, image->abi.offset.consumed_offset);

	check(start <= produced && produced - start <= image->abi.buf_size);
	dump->count = 0;
	if (image->held != KTRACE_NOT_HELD)
		read_closed(find_subbuf(image, image->held_index), image->held, dump);
	/* Until consumed has passed it, the held packet's slot may have the stale spare. */
	for (; start < produced; start += image->abi.subbuf_size)
		if (start != image->held)
			read_slot(image, start, produced, dump);
}
