// SPDX-License-Identifier: GPL-2.0-only
/*
 * Rings in the region. Their writers know nothing of it. Behind them, a worker writes each
 * packet back from the caches and seals it with a CRC, as two flipped bits can cancel in the
 * packet's own checksum.
 *
 *   block | seals | padding to a page | image
 */
#include <linux/rculist.h>
#include <linux/slab.h>

#include "arch.h"
#include "memory/image.h"
#include "memory/pages.h"
#include "region.h"
#include "ring/ring.h"
#include "rings.h"

#define MIN_SUBBUF_SIZE	SZ_4K
#define COPY_TRIES	4

struct persistent_ring {
	struct list_head list;		/* rings_lock, or preemption off */
	struct ktrace_block *block;
	size_t size;
	const struct ring *ring;
	struct ktrace_seal *seals;

	unsigned long busy;		/* its holder owns the next two */
	u64 sealed;			/* position */
	u32 crc;			/* of that packet so far */

	/* A vmcore lacks the memory of memmap=, so a panic copies the ring here. */
	struct image copy;
	u64 *row;
};

static LIST_HEAD(rings);
static DEFINE_MUTEX(rings_lock);

static u32 crc_header(const struct ktrace_packet *packet)
{
	const u64 words[] = { packet->begin, packet->sequence, packet->discarded,
			      packet->first_event };

	return block_crc(0, words, sizeof(words));
}

/* A seal for another packet goes by way of none, so that no reset finds half of each. */
static void set_seal(struct ktrace_seal *seal, u64 packet, u64 cover)
{
	if (seal->packet != packet)
		WRITE_ONCE(seal->packet, 0);
	/* A reset may come between any two of the stores. */
	smp_wmb();
	WRITE_ONCE(seal->cover, cover);
	/* Likewise. */
	smp_wmb();
	WRITE_ONCE(seal->packet, packet);
	arch_write_back(seal, sizeof(*seal));
}

/* Seal more of one packet. Returns false once nothing before @end is left. */
static bool seal_next(struct persistent_ring *own, u64 end)
{
	const struct ring *ring = own->ring;
	u64 from = max(own->sealed, READ_ONCE(ring->image->consumed));
	u64 start = round_down(from, ring->subbuf_size);
	u64 done = max_t(u64, from - start, sizeof(struct ktrace_packet));
	struct ring_view view;

	if (from >= end || !ring_view(ring, start, &view))
		return from < end && READ_ONCE(ring->image->consumed) > start;
	own->sealed = start + (view.closed ? ring->subbuf_size : view.size);
	if (from == start)
		own->crc = crc_header(view.packet);
	own->crc = block_crc(own->crc, (void *)view.packet + done, max(view.size, done) - done);
	arch_write_back(view.packet, view.size);
	/* ring_get() puts the spare in the slot before it moves consumed. */
	if (READ_ONCE(view.packet->sequence) == start >> ring->subbuf_shift &&
	    ring_still_has(ring, start))
		set_seal(&own->seals[view.index], (start >> ring->subbuf_shift) + 1,
			 (u64)own->crc << 32 | view.size);
	return view.closed;
}

static void write_back(struct persistent_ring *own, bool may_sleep)
{
	const struct ring *ring = own->ring;
	u64 end = READ_ONCE(ring->published), before = own->sealed;

	if (test_and_set_bit_lock(0, &own->busy))
		return;
	while (seal_next(own, end))
		if (may_sleep)
			cond_resched();
	if (own->sealed != before)
		arch_write_back(ring->commits, 2 * ring->nr_subbufs * sizeof(u64));
	arch_write_back(ring->image, sizeof(*ring->image));
	clear_bit_unlock(0, &own->busy);
}

void rings_write_back(void)
{
	struct persistent_ring *own;

	mutex_lock(&rings_lock);
	list_for_each_entry(own, &rings, list)
		write_back(own, true);
	mutex_unlock(&rings_lock);
}

/* All of each block: the worker may have been stopped, and some records not be committed. */
void rings_write_back_last(void)
{
	struct persistent_ring *own;

	list_for_each_entry_lockless(own, &rings, list) {
		write_back(own, false);
		arch_write_back(own->block, own->size);
	}
}

/* The buffer has stopped, but other CPUs still run, and one may be finishing a record. */
static void copy_ring(struct persistent_ring *own)
{
	const struct ring *ring = own->ring;
	size_t tables = (void *)ring->commits - (void *)ring->image;
	void *to = own->copy.area.base;
	unsigned int tries = 0;
	u64 published;

	do {
		published = READ_ONCE(ring->published);
		/* As a snapshot does: first the positions and counters, then what they cover. */
		smp_rmb();
		memcpy(to, ring->image, sizeof(*ring->image));
		memcpy(to + tables, ring->commits, ring->image->abi.mmap_length - tables);
		/* The copy is done before the position is checked. */
		smp_rmb();
	} while (READ_ONCE(ring->image->produced) != published && ++tries < COPY_TRIES);
	WRITE_ONCE(*own->row, image_address(&own->copy));
}

void rings_copy_for_dump(void)
{
	struct persistent_ring *own;

	list_for_each_entry_lockless(own, &rings, list)
		if (own->copy.area.base)
			copy_ring(own);
}

int rings_alloc_area(struct memory_area *area, int node)
{
	size_t size = (size_t)area->nr_pages << PAGE_SHIFT;
	size_t front = PAGE_ALIGN(block_size(sizeof(struct ktrace_ring_block), 0) +
				  size / MIN_SUBBUF_SIZE * sizeof(struct ktrace_seal));
	struct persistent_ring *own = kzalloc(sizeof(*own), GFP_KERNEL);

	if (!own)
		return -ENOMEM;
	own->size = front + size;
	own->block = region_alloc(own->size, PAGE_SIZE);
	if (!own->block)
		goto free;
	if (!region.named &&
	    (!page_memory.has_room(size) || image_alloc(&own->copy, &page_memory, size, node))) {
		region_free(own->block, own->size);
		goto free;
	}
	area->base = (void *)own->block + front;
	area->private = own;
	return 0;
free:
	kfree(own);
	return -ENOMEM;
}

void rings_ring_ready(struct memory_area *area, const struct ring *ring, u64 *row)
{
	struct persistent_ring *own = area->private;
	struct ktrace_ring_block *constant = (void *)(own->block + 1);
	const struct block_spec spec = { KTRACE_BLOCK_RING, sizeof(*constant), 0, own->size };
	const struct ktrace_image *image = &ring->image->image;
	struct ktrace_ring *copy = own->copy.area.base;

	own->ring = ring;
	own->row = row;
	if (copy)
		image_describe(&own->copy, &copy->image, image->session, image->version,
			       image->page_list);
	constant->start = *ring->image;
	constant->image = area->base - (void *)own->block;
	arch_write_back(area->base, ring->subbufs - area->base);
	block_publish(own->block, region_address(own->block), &spec, NULL);
	own->seals = (void *)own->block + ktrace_block_state(own->block, 2);
	mutex_lock(&rings_lock);
	list_add_tail_rcu(&own->list, &rings);
	mutex_unlock(&rings_lock);
}

void rings_free_area(struct memory_area *area)
{
	struct persistent_ring *own = area->private;

	mutex_lock(&rings_lock);
	list_del_rcu(&own->list);
	mutex_unlock(&rings_lock);
	/* A panic walks the list. */
	synchronize_rcu_expedited();
	if (own->copy.area.base)
		image_free(&own->copy);
	region_free(own->block, own->size);
	kfree(own);
}

phys_addr_t rings_phys_address(const struct memory_area *area, unsigned int page)
{
	return region_address(area->base) + ((phys_addr_t)page << PAGE_SHIFT);
}

int rings_mmap(const struct memory_area *area, unsigned int first, struct vm_area_struct *vma)
{
	return region_mmap(((area->base - region.base) >> PAGE_SHIFT) + first, vma);
}
