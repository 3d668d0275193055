// SPDX-License-Identifier: GPL-2.0-only
/*
 * The region has two halves. A boot claims one for its first persistent buffer, so it can
 * record while the boot before it waits to be saved. A half that any block of an earlier
 * boot reaches into is held: nothing is written there until that boot is discarded.
 *
 * What earlier boots left is untrusted. Only the headers of blocks are looked at here.
 */
#include <linux/bitmap.h>
#include <linux/mm.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "arch.h"
#include "catalog.h"
#include "error.h"
#include "region.h"

#define UNIT		KTRACE_BLOCK_ALIGN
#define NO_HALF		2

struct reserved region;

static size_t half_size;
static bool held[NO_HALF];
static unsigned int own = NO_HALF;
static enum ktrace_found found;

static DEFINE_MUTEX(heap_lock);
static unsigned long *taken;	/* a bit for each unit of our half */
static size_t room;

static void *half_base(unsigned int half)
{
	return region.base + half * half_size;
}

static void wipe(void *start, size_t size)
{
	size_t part;

	for (; size; start += part, size -= part) {
		part = min_t(size_t, size, SZ_1M);
		block_wipe(start, part);
		cond_resched();
	}
}

static void clear_half(unsigned int half)
{
	static const struct block_spec label = { .type = KTRACE_BLOCK_LABEL, .size = UNIT };

	wipe(half_base(half), half_size);
	block_publish(half_base(half), region_address(half_base(half)), &label, NULL);
}

/* Find which halves are held, having wiped the blocks of @unwanted, unless that is 0. */
static enum ktrace_found scan(u64 unwanted)
{
	bool any = false, moved = false;
	size_t at, size;

	memset(held, 0, sizeof(held));
	for (at = 0; at < region.size; at += size) {
		struct ktrace_block *block = region.base + at;
		size_t end = own == 1 ? half_size : region.size;

		cond_resched();
		size = at / half_size == own ? half_size : UNIT;
		if (at / half_size == own || !block_is_sound(block))
			continue;
		size = min_t(size_t, block->size, end - at);
		any = true;
		moved |= block->address != region_address(block);
		if (!block->session)
			continue;
		if (block->session == unwanted) {
			wipe(block, size);
			continue;
		}
		held[at / half_size] = true;
		held[(at + size - 1) / half_size] = true;
	}
	if (any)
		return moved ? KTRACE_FOUND_MOVED : KTRACE_FOUND_BLOCKS;
	return memchr_inv(region.base, 0, region.size) ? KTRACE_FOUND_NOISE : KTRACE_FOUND_ZEROS;
}

static void clear_free_halves(void)
{
	unsigned int half;

	for (half = 0; half < NO_HALF; half++)
		if (!held[half] && half != own)
			clear_half(half);
}

void region_discard(u64 session)
{
	if (!held[0] && !held[1])
		return;
	scan(session);
	clear_free_halves();
}

int region_claim(struct netlink_ext_ack *extack)
{
	if (!region.size)
		return refuse(extack, -ENODEV,
			      "the module was loaded without persist=; 'ktracectl doctor' gives the words for it");
	if (held[0] && held[1])
		return refuse(extack, -EBUSY,
			      "earlier boots' traces fill the region; 'ktracectl recover --last-boot -o DIR' saves one");
	taken = kvcalloc(BITS_TO_LONGS(half_size / UNIT), sizeof(long), GFP_KERNEL);
	if (!taken)
		return -ENOMEM;
	/* The label. */
	__set_bit(0, taken);
	room = half_size - UNIT;
	own = held[0];
	return 0;
}

void region_release(void)
{
	clear_half(own);
	own = NO_HALF;
	kvfree(taken);
}

void region_describe(struct ktrace_region *description)
{
	*description = (struct ktrace_region) {
		.address = region.address,
		.size = region.size,
		.session = ktrace_catalog->image.session,
		.room = own != NO_HALF ? READ_ONCE(room) : held[0] && held[1] ? 0 : half_size,
		.own = own * half_size,
		.found = found,
		.held = held[0] + held[1],
		.named = region.named,
	};
}

bool region_has_room(u64 bytes)
{
	return bytes <= READ_ONCE(room);
}

/* Both are multiples of KTRACE_BLOCK_ALIGN, and @align is at most a page. */
void *region_alloc(size_t size, size_t align)
{
	unsigned long units = half_size / UNIT, first;

	if (size > half_size)
		return NULL;
	mutex_lock(&heap_lock);
	first = bitmap_find_next_zero_area(taken, units, 0, size / UNIT, align / UNIT - 1);
	if (first < units) {
		bitmap_set(taken, first, size / UNIT);
		WRITE_ONCE(room, room - size);
	}
	mutex_unlock(&heap_lock);
	return first < units ? half_base(own) + first * UNIT : NULL;
}

void region_free(void *block, size_t size)
{
	wipe(block, size);
	mutex_lock(&heap_lock);
	bitmap_clear(taken, (block - half_base(own)) / UNIT, size / UNIT);
	WRITE_ONCE(room, room + size);
	mutex_unlock(&heap_lock);
}

struct ktrace_block *region_add_block(enum ktrace_block_type type, const void *constant,
				      size_t size, const void *state, size_t state_size)
{
	const struct block_spec spec = { type, size, state_size, block_size(size, state_size) };
	struct ktrace_block *block = region_alloc(spec.size, UNIT);

	if (block) {
		memcpy(block + 1, constant, size);
		block_publish(block, region_address(block), &spec, state);
	}
	return block;
}

/* Fill @vma with the region's pages from @first on. */
int region_mmap(unsigned long first, struct vm_area_struct *vma)
{
	unsigned long pages = region.size >> PAGE_SHIFT;

	if (first >= pages || vma_pages(vma) > pages - first)
		return -EINVAL;
	return remap_pfn_range(vma, vma->vm_start, PHYS_PFN(region.address) + first,
			       vma->vm_end - vma->vm_start, vma->vm_page_prot);
}

/* memmap= takes a hole too, where the tables of a ring would not keep what is written. */
static bool half_is_ram(unsigned int half)
{
	size_t at;

	for (at = PAGE_SIZE - sizeof(long); !held[half] && at < half_size; at += PAGE_SIZE) {
		unsigned long *word = half_base(half) + at;

		WRITE_ONCE(*word, at);
		arch_write_back(word, sizeof(*word));
		if (READ_ONCE(*word) != at)
			return false;
		cond_resched();
	}
	return true;
}

int region_init(void)
{
	int err = reserved_get(&region);

	if (err || !region.size)
		return err;
	half_size = region.size / 2;
	found = scan(0);
	if (!half_is_ram(0) || !half_is_ram(1)) {
		pr_err("ktrace: persist= names addresses that are not all RAM\n");
		reserved_put(&region);
		return -ENXIO;
	}
	clear_free_halves();
	if (held[0] || held[1])
		pr_notice("ktrace: an earlier boot has left a trace; see 'ktracectl recover --last-boot'\n");
	return 0;
}

void region_exit(void)
{
	reserved_put(&region);
}
