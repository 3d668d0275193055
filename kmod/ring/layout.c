// SPDX-License-Identifier: GPL-2.0-only
/*
 * Lay out a ring image and describe it in the crash ABI header:
 *
 *   struct ktrace_ring
 *   page list		by page
 *   commit counters	by slot
 *   indexes		slot to sub-buffer
 *   descriptors	by sub-buffer: its own offset and that of the data,
 *			as the ABI takes two steps
 *   sub-buffers	page-aligned; one more than there are slots
 */
#include <linux/log2.h>
#include <linux/mm.h>

#include "ring.h"

struct ring_descriptor {
	u64 self;
	u64 data;
};

static size_t ring_tables_size(u64 nr_subbufs)
{
	return 2 * nr_subbufs * sizeof(u64) + (nr_subbufs + 1) * sizeof(struct ring_descriptor);
}

size_t ring_image_size(u64 subbuf_size, u64 nr_subbufs)
{
	size_t size = sizeof(struct ktrace_ring) + ring_tables_size(nr_subbufs) +
		      (nr_subbufs + 1) * subbuf_size;

	/* Each page pays for its own word of the page list. */
	return DIV_ROUND_UP(size, PAGE_SIZE - sizeof(u64)) * PAGE_SIZE;
}

static void ring_describe(const struct ring *ring, const struct ring_descriptor *descriptors,
			  size_t size, enum ktrace_mode mode)
{
	void *image = ring->image;

	ring->image->abi = (struct ktrace_crash_abi) {
		.mmap_length = size,
		.endian = KTRACE_CRASH_ENDIAN,
		.word_size = sizeof(u64),
		.layout_type = KTRACE_CRASH_LAYOUT_KERNEL,
		.offset = {
			.prod_offset = offsetof(struct ktrace_ring, produced),
			.consumed_offset = offsetof(struct ktrace_ring, consumed),
			.commit_hot_array = (void *)ring->commits - image,
			.buf_wsb_array = (void *)ring->indexes - image,
			.sb_array = (void *)descriptors - image,
			.sb_array_shmp_offset = offsetof(struct ring_descriptor, self),
			.sb_backend_p_offset = offsetof(struct ring_descriptor, data),
			.content_size = offsetof(struct ktrace_packet, content_bits),
			.packet_size = offsetof(struct ktrace_packet, packet_bits),
		},
		.length = { 8, 8, 8, 8, 8, 8, 8, 8 },
		.stride = { sizeof(u64), sizeof(u64), sizeof(*descriptors) },
		.buf_size = ring->nr_subbufs * ring->subbuf_size,
		.subbuf_size = ring->subbuf_size,
		.num_subbuf = ring->nr_subbufs,
		.mode = mode,
	};
}

/*
 * @ring, @notes and @image come zeroed, but for the image's identity and page
 * list. Both sizes are powers of two, and @nr_subbufs is at least 2: a writer
 * cannot reuse the packet that it has just closed.
 */
void ring_init(struct ring *ring, struct ktrace_ring *image, struct ring_note *notes,
	       u64 subbuf_size, u64 nr_subbufs, enum ktrace_mode mode)
{
	size_t size = ring_image_size(subbuf_size, nr_subbufs);
	size_t data = size - (nr_subbufs + 1) * subbuf_size;
	struct ring_descriptor *descriptors;
	u64 i;

	ring->image = image;
	ring->produced = &image->produced;
	ring->notes = notes;
	ring->subbuf_size = subbuf_size;
	ring->subbuf_shift = ilog2(subbuf_size);
	ring->nr_subbufs = nr_subbufs;
	ring->overwrite = mode == KTRACE_MODE_OVERWRITE;
	ring->commits = (u64 *)(image + 1) + size / PAGE_SIZE;
	ring->indexes = ring->commits + nr_subbufs;
	ring->subbufs = (void *)image + data;

	descriptors = (void *)(ring->indexes + nr_subbufs);
	for (i = 0; i <= nr_subbufs; i++) {
		descriptors[i].self = (void *)&descriptors[i] - (void *)image;
		descriptors[i].data = data + i * subbuf_size;
	}
	for (i = 0; i < nr_subbufs; i++)
		ring->indexes[i] = i;
	image->held = KTRACE_NOT_HELD;
	image->held_index = nr_subbufs;
	ring_describe(ring, descriptors, size, mode);

	/* A dump that finds the magic must find the rest. */
	barrier();
	ktrace_write_magic(image->abi.magic, KTRACE_CRASH_MAGIC_INVERTED);
}
