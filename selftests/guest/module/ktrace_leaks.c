// SPDX-License-Identifier: GPL-2.0-only
/* Ways to use memory up, for the gallery of shortages. Write "WAY MIB" to the parameter "leak". */
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#define __target	__attribute__((__noipa__))
#define OBJECT_SIZE	1000

static bool in_guest;
module_param(in_guest, bool, 0400);
MODULE_PARM_DESC(in_guest, "Must be set, to say that this machine may run out of memory");

static struct kmem_cache *frames;

/* Each of these returns how many bytes it has taken, or 0 if it could get none. */
static __target size_t leak_frame(void)
{
	return kmem_cache_alloc(frames, GFP_KERNEL) ? OBJECT_SIZE : 0;
}

static __target size_t leak_kmalloc(void)
{
	return kmalloc(512, GFP_KERNEL) ? 512 : 0;
}

static __target size_t leak_large(void)
{
	return kmalloc(8 * PAGE_SIZE, GFP_KERNEL) ? 8 * PAGE_SIZE : 0;
}

static __target size_t leak_ring(void)
{
	return vmalloc(SZ_256K) ? SZ_256K : 0;
}

static __target size_t leak_page(void)
{
	return alloc_page(GFP_KERNEL) ? PAGE_SIZE : 0;
}

static __target size_t leak_dma(void)
{
	return alloc_page(GFP_KERNEL | GFP_DMA) ? PAGE_SIZE : 0;
}

/* Keep one page of every 64 in the machine, and then ask for 256 in a row. */
static __target size_t leak_fragments(void)
{
	struct page *page, *next;
	LIST_HEAD(taken);

	while ((page = alloc_page(GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN)))
		if (page_to_pfn(page) % 64)
			list_add(&page->lru, &taken);
	list_for_each_entry_safe(page, next, &taken, lru)
		__free_page(page);
	while (alloc_pages(GFP_KERNEL | __GFP_NORETRY, 8))
		cond_resched();
	return 0;
}

#define WAY(name)	{ #name, leak_##name }

static const struct {
	const char *name;
	size_t (*leak)(void);
} ways[] = {
	WAY(frame), WAY(kmalloc), WAY(large), WAY(ring), WAY(page), WAY(dma), WAY(fragments),
};

static int set_leak(const char *text, const struct kernel_param *param)
{
	size_t left, taken = 1;
	char name[16];

	if (!in_guest || sscanf(text, "%15s %zu", name, &left) != 2)
		return in_guest ? -EINVAL : -EPERM;
	left *= SZ_1M;
	for (size_t i = 0; i < ARRAY_SIZE(ways); i++) {
		for (; !strcmp(name, ways[i].name) && left && taken; left -= min(left, taken))
			taken = ways[i].leak();
	}
	return 0;
}
module_param_call(leak, set_leak, NULL, NULL, 0200);
MODULE_PARM_DESC(leak, "A way, and how many MiB to take in it");

static int __init leaks_init(void)
{
	frames = kmem_cache_create("port_frames", OBJECT_SIZE, 0, SLAB_NOLEAKTRACE, NULL);
	return frames ? 0 : -ENOMEM;
}
module_init(leaks_init);

MODULE_DESCRIPTION("Planted leaks, for ktrace's gallery");
MODULE_LICENSE("GPL");
