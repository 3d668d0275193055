// SPDX-License-Identifier: GPL-2.0-only
/*
 * SLUB does not mark a free object. It is free if it is on its slab's list, on a CPU's list, or
 * from 6.18 on in a sheaf. If one of those cannot be read to its end, the state stays unknown.
 */
#include "kasan.h"
#include "kernel/walk.h"
#include "slab.h"

#define OO_MASK		0xffff
#define MAX_SHEAF	4096
#define MAX_NUMA_NODES	1024
#define KASAN_SLAB_FREE_META	0xfa
#define KASAN_SLAB_FREE		0xfb

struct search {
	struct kt_object cache, slab;
	uint64_t first, end;	/* of the slab's objects */
	uint64_t count;
	uint64_t wanted;
	bool found, incomplete;
};

static void search_freelist(struct search *search, struct kt_object head)
{
	uint64_t offset = kt_read_or(kt_member(search->cache, "offset"), 0), object, stored, key;
	bool hardened = kt_read(kt_member(search->cache, "random"), &key);

	if (!kt_read(head, &object)) {
		search->incomplete = true;
		return;
	}
	for (uint64_t left = search->count; object; left--) {
		search->found |= object == search->wanted;
		if (!left || object < search->first || object >= search->end ||
		    !kt_space_word(head.kernel->space, object + offset, &stored)) {
			search->incomplete = true;
			return;
		}
		object = hardened ? stored ^ key ^ __builtin_bswap64(object + offset) : stored;
	}
}

/* A kernel or a cache that has no such thing loses nothing. */
static bool is_there(struct search *search, struct kt_object object)
{
	search->incomplete |= object.status == KT_OBJECT_FAULT;
	return kt_exists(object);
}

static void search_sheaf(struct search *search, struct kt_object sheaf)
{
	struct kt_object objects = kt_member(sheaf, "objects");
	uint64_t size, object;

	if (!is_there(search, objects))
		return;
	if (!kt_read(kt_member(sheaf, "size"), &size) || size > MAX_SHEAF) {
		search->incomplete = true;
		return;
	}
	for (uint64_t i = 0; i < size; i++) {
		if (kt_read(kt_element(objects, i), &object))
			search->found |= object == search->wanted;
		else
			search->incomplete = true;
	}
}

static void search_cpu(struct search *search, uint32_t cpu)
{
	struct kt_object own = kt_per_cpu(kt_deref(kt_member(search->cache, "cpu_slab")), cpu);
	struct kt_object sheaves =
		kt_per_cpu(kt_deref(kt_member(search->cache, "cpu_sheaves")), cpu);
	uint64_t slab;

	if (is_there(search, own) && !kt_read(kt_member(own, "slab|page"), &slab))
		search->incomplete = true;
	else if (kt_exists(own) && slab == search->slab.address)
		search_freelist(search, kt_member(own, "freelist"));
	search_sheaf(search, kt_member(sheaves, "main"));
	search_sheaf(search, kt_member(sheaves, "spare"));
}

static void search_barn(struct search *search, struct kt_object node)
{
	struct kt_object head = kt_member(node, "barn.sheaves_full");
	g_auto(kt_walk) sheaves = kt_list(head, "slab_sheaf", "barn_list");

	search->incomplete |= is_there(search, head) && !sheaves.whole;
	kt_for_each(sheaf, &sheaves)
		search_sheaf(search, sheaf);
}

/* KASAN keeps a freed object in quarantine, off the lists. Its shadow memory tells. */
static void search_quarantine(struct search *search)
{
	struct kt_kernel *kernel = search->cache.kernel;
	uint8_t shadow;

	if (!kt_exists(kt_member(search->cache, "kasan_info.free_meta_offset")))
		return;
	/* Only x86 has this variable. */
	if (kt_kernel_address(kernel, "phys_base") &&
	    kt_space_read(kernel->space,
			  (search->wanted >> KT_KASAN_SHADOW_SHIFT) + KT_X86_KASAN_SHADOW_OFFSET,
			  &shadow, sizeof(shadow)))
		search->found |= shadow == KASAN_SLAB_FREE || shadow == KASAN_SLAB_FREE_META;
	else
		search->incomplete = true;
}

static enum kt_slab_state state_of(struct search *search)
{
	struct kt_kernel *kernel = search->cache.kernel;
	uint64_t nr_nodes = kt_read_or(kt_variable(kernel, "nr_node_ids"), 1);

	search_freelist(search, kt_member(search->slab, "freelist"));
	search_quarantine(search);
	search->incomplete |= !kt_nr_cpus(kernel);
	kt_for_each_possible_cpu(cpu, kernel)
		search_cpu(search, cpu);
	for (uint64_t node = 0; node < MIN(nr_nodes, MAX_NUMA_NODES); node++)
		search_barn(search, kt_element(kt_member(search->cache, "per_node|node"), node));
	return search->found	  ? KT_SLAB_FREE :
	       search->incomplete ? KT_SLAB_UNKNOWN :
				    KT_SLAB_ALLOCATED;
}

/* KFENCE puts a lone object at either end of a page that passes for a slab. */
static bool is_ordinary(const struct search *search)
{
	return search->count == (kt_read_or(kt_member(search->cache, "oo"), 0) & OO_MASK) ||
	       search->count == (kt_read_or(kt_member(search->cache, "min"), 0) & OO_MASK);
}

bool kt_slab_object_at(const struct kt_page *page, uint64_t address, struct kt_slab_object *object)
{
	struct search search = { .slab = kt_cast(page->head, "slab") };
	uint64_t stride, padding, index;

	/* Before 5.17 a slab is described by its struct page. */
	if (!kt_exists(search.slab))
		search.slab = page->head;
	search.cache = kt_deref(kt_member(search.slab, "slab_cache"));
	*object = (struct kt_slab_object){ 0 };
	if (!kt_read_string(kt_member(search.cache, "name"), object->cache,
			    sizeof(object->cache)) ||
	    !kt_read(kt_member(search.cache, "object_size"), &object->size) ||
	    !kt_read(kt_member(search.cache, "size"), &stride) || !stride ||
	    !kt_read(kt_member(search.slab, "objects"), &search.count))
		return false;
	object->merged = (int64_t)kt_read_or(kt_member(search.cache, "refcount"), 1) > 1 &&
			 !g_str_has_prefix(object->cache, "kmalloc-");
	padding = kt_read_or(kt_member(search.cache, "red_left_pad"), 0);
	index = (page->offset - padding) / stride;
	search.count &= OO_MASK;
	if (!is_ordinary(&search) || page->offset < padding || index >= search.count)
		return true;
	search.first = address - page->offset + padding;
	search.end = search.first + search.count * stride;
	search.wanted = search.first + index * stride;
	object->start = search.wanted;
	object->state = state_of(&search);
	return true;
}
