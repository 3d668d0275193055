// SPDX-License-Identifier: GPL-2.0-only
/* Check a ring against its seals. What is taken out shows as a gap when the ring is salvaged. */
#include <string.h>

#include "seals.h"

#define HEADER	sizeof(struct ktrace_packet)

static uint64_t nr_subbufs(const struct kt_sealed_ring *ring)
{
	return ring->image.ring.abi.num_subbuf + 1;
}

static struct ktrace_packet *packet_at(const struct kt_sealed_ring *ring, uint64_t index)
{
	uint8_t *subbuf = kt_image_subbuf(&ring->image, index);

	return (uintptr_t)subbuf % 8 ? NULL : (struct ktrace_packet *)subbuf;
}

/* The bytes of @packet that its seal claims; 0 if the seal is an older packet's. */
static uint64_t sealed_size(const struct kt_sealed_ring *ring, uint64_t index,
			    const struct ktrace_packet *packet)
{
	if (!packet || packet->magic != KTRACE_PACKET_MAGIC ||
	    ring->seals[index].packet != packet->sequence + 1)
		return 0;
	return (uint32_t)ring->seals[index].cover;
}

static bool seal_holds(const struct kt_sealed_ring *ring, uint64_t index,
		       const struct ktrace_packet *packet, uint64_t size)
{
	const uint64_t words[] = { packet->begin, packet->sequence, packet->discarded,
				   packet->first_event };

	return size >= HEADER && size < ring->image.ring.abi.subbuf_size &&
	       ring->seals[index].cover >> 32 ==
	       kt_crc(kt_crc(0, words, sizeof(words)), packet + 1, size - HEADER);
}

static void check_seals(struct kt_sealed_ring *ring, struct kt_boot *boot)
{
	for (uint64_t index = 0; index < nr_subbufs(ring); index++) {
		struct ktrace_packet *packet = packet_at(ring, index);
		uint64_t size = sealed_size(ring, index, packet);

		if (size && !seal_holds(ring, index, packet, size)) {
			packet->magic = 0;
			boot->damaged++;
		}
	}
}

bool kt_sealed_ring_open(struct kt_sealed_ring *ring, const struct kt_block *block,
			 struct kt_boot *boot)
{
	const struct ktrace_ring_block *constant = kt_block_constant(block, KTRACE_BLOCK_RING,
								     sizeof(*constant));
	uint64_t seals = ktrace_block_state(&block->header, 2), size;
	uint8_t *data;

	if (!constant)
		return false;
	*ring = (struct kt_sealed_ring) {
		constant->start.buffer, constant->start.cpu,
		.seals = (const struct ktrace_seal *)(block->start + seals),
	};
	size = constant->start.abi.mmap_length;
	if (constant->image < seals || constant->image > block->size ||
	    size > block->size - constant->image || size < sizeof(constant->start) ||
	    constant->start.abi.num_subbuf >= (constant->image - seals) / sizeof(*ring->seals))
		return true;
	data = g_memdup2(block->start + constant->image, size);
	/* No CRC guards the image's own. */
	memcpy(data, &constant->start, offsetof(struct ktrace_ring, consumed));
	if (kt_image_open(&ring->image, data, size) ||
	    nr_subbufs(ring) > size / ring->image.ring.abi.subbuf_size) {
		g_free(data);
		ring->image.data = NULL;
	} else {
		check_seals(ring, boot);
	}
	return true;
}

/* The least size, from @size on, that @packet's checksum suits; or 0. */
static uint64_t summed_size(const struct ktrace_packet *packet, uint64_t size, uint64_t limit)
{
	uint64_t sum = packet->begin ^ ktrace_fold(packet, HEADER, size);

	for (; sum != packet->checksum && size < limit; size++)
		sum ^= ktrace_fold(packet, size, size + 1);
	return size < limit ? size : 0;
}

/* Close it after @size bytes, and one more that does not decode: that makes the gap. */
static void cut(struct ktrace_packet *packet, uint64_t size, uint64_t limit)
{
	memset((char *)packet + size, 0, limit - size);
	packet->content_bits = (size + 1) * 8;
	packet->packet_bits = packet->content_bits;
	packet->checksum = packet->begin ^ ktrace_fold(packet, HEADER, size);
}

void kt_sealed_ring_trim(struct kt_sealed_ring *ring, bool damage)
{
	struct kt_image *image = &ring->image;
	uint64_t limit = image->ring.abi.subbuf_size;

	for (uint64_t index = 0; index < nr_subbufs(ring); index++) {
		struct ktrace_packet *packet = packet_at(ring, index);
		uint64_t size = sealed_size(ring, index, packet), summed, end;

		if (packet && !size && damage)
			memset(packet, 0, limit);
		if (!size || size < HEADER || size >= limit)
			continue;
		summed = summed_size(packet, size, limit);
		if (!summed || (damage && (summed != size || packet->content_bits > size * 8))) {
			cut(packet, size, limit);
			size++;
		} else if (damage) {
			memset((char *)packet + size, 0, limit - size);
		}
		/* The ring's own position may not have been written back, or be damaged. */
		end = packet->sequence * limit + size;
		if (end > kt_image_read(image, kt_image_produced(image)))
			kt_image_write(image, kt_image_produced(image), end);
	}
}
