// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <string.h>

#include "consumers.h"
#include "linux/memory/tally.h"
#include "linux/memory/uses.h"
#include "size.h"

const char *kt_size_text(struct kt_inquiry *inquiry, uint64_t bytes)
{
	return kt_keep(inquiry, kt_mib_text(bytes));
}

static size_t first_of_kind(const struct kt_inquiry *inquiry, const char *kind)
{
	const struct ktrace_table *table = kt_table_of(inquiry, "consumer");

	kt_for_each_row(row, table)
		if (!g_strcmp0(ktrace_table_text(table, row, "kind"), kind))
			return row;
	return KT_NO_ROW;
}

static const char *cell(const struct kt_inquiry *inquiry, size_t row, const char *column)
{
	return ktrace_table_text(kt_table_of(inquiry, "consumer"), row, column);
}

static uint64_t number(const struct kt_inquiry *inquiry, size_t row, const char *column)
{
	return kt_cell_or(kt_table_of(inquiry, "consumer"), row, column, 0);
}

struct kt_consumer kt_largest_processes(struct kt_inquiry *inquiry, const struct kt_victim *victim,
					const char *cgroup)
{
	g_autoptr(GHashTable) tally = kt_tally_new();
	g_autoptr(GPtrArray) shares = NULL;
	const struct kt_share *share;

	kt_tally_processes(tally, inquiry->state, "comm", cgroup);
	if (victim->freed)
		kt_tally_add(tally, victim->comm, victim->freed, victim->tid);
	shares = kt_tally_largest(tally, 1);
	if (!shares->len)
		return (struct kt_consumer){ 0 };
	share = shares->pdata[0];
	if (share->largest >= share->bytes - share->bytes / 10)
		return kt_consumer(
			kt_text(inquiry, "the process %s", share->name),
			kt_text(inquiry, "That is the anonymous memory of %s:%" PRIu64 ".",
				share->name, share->which),
			share->bytes);
	return kt_consumer(
		kt_text(inquiry, "the processes named %s", share->name),
		kt_text(inquiry, "There are %" PRIu64 " of them, and the largest has %s.",
			share->count, kt_size_text(inquiry, share->largest)),
		share->bytes);
}

struct kt_consumer kt_largest_mount(struct kt_inquiry *inquiry)
{
	size_t row = first_of_kind(inquiry, "mount");
	const char *name = cell(inquiry, row, "name"), *remark = cell(inquiry, row + 1, "detail");

	if (!name)
		return kt_consumer(KT_SHARED, "Which file it is cannot be told.",
				   kt_bytes_of(inquiry->state, KT_USE_SHMEM));
	return (struct kt_consumer){
		strstr(name, " system ") ? kt_text(inquiry, "the %s", name) : name,
		kt_text(inquiry, "The largest of its %" PRIu64 " files is %s, with %s%s%s.",
			number(inquiry, row, "count"), cell(inquiry, row + 1, "name") ?: "?",
			kt_size_text(inquiry, number(inquiry, row + 1, "bytes")),
			remark ? "; it is " : "", remark ?: ""),
		number(inquiry, row, "bytes"),
		g_str_has_prefix(name, "ramfs") ? "a ramfs file system" : KT_SHARED,
	};
}

static void offer(struct kt_consumer *two, struct kt_consumer one)
{
	if (one.bytes > two[0].bytes) {
		two[1] = two[0];
		two[0] = one;
	} else if (one.bytes > two[1].bytes) {
		two[1] = one;
	}
}

/* Many processes with many names count as one if they are of one cgroup. */
static void offer_processes(struct kt_inquiry *inquiry, const struct kt_victim *victim,
			    struct kt_consumer *two)
{
	struct kt_consumer named = kt_largest_processes(inquiry, victim, "/");
	uint64_t all = kt_bytes_of(inquiry->state, KT_USE_ANONYMOUS) + victim->freed;
	size_t row = first_of_kind(inquiry, "cgroup");

	if (number(inquiry, row, "bytes") > named.bytes + named.bytes / 2)
		named = (struct kt_consumer){
			kt_text(inquiry, "the processes of the cgroup %s",
				cell(inquiry, row, "name") ?: "?"),
			kt_text(inquiry, "There are %" PRIu64 " of them.",
				number(inquiry, row, "count")),
			number(inquiry, row, "bytes"), "the processes of one cgroup",
		};
	/* Processes that were forked count each page that they share. */
	named.bytes = MIN(named.bytes, all);
	offer(two, named);
	if (!named.title)
		offer(two,
		      (struct kt_consumer){ "processes", "Which ones cannot be told.", all, NULL });
	else if (named.bytes < all / 4)
		offer(two, kt_consumer("many different processes",
				       "No name and no cgroup stands out among them.", all));
}

/* Large kmalloc() allocations count as slab, but a log lists only the caches. */
static uint64_t slab_in_no_cache(struct kt_inquiry *inquiry)
{
	const struct ktrace_table *consumers = kt_table_of(inquiry, "consumer");
	uint64_t left = kt_bytes_of(inquiry->state, KT_USE_SLAB);

	kt_for_each_row(row, consumers)
		if (!g_strcmp0(cell(inquiry, row, "kind"), "cache"))
			left -= MIN(left, number(inquiry, row, "bytes"));
	return left;
}

static void offer_kernel(struct kt_inquiry *inquiry, struct kt_consumer *two)
{
	size_t cache = first_of_kind(inquiry, "cache"), caller = first_of_kind(inquiry, "vmalloc");
	const char *merged = cell(inquiry, cache, "detail");
	uint64_t slab = kt_bytes_of(inquiry->state, KT_USE_SLAB);

	offer(two, kt_consumer(kt_text(inquiry, "the slab cache %s", cell(inquiry, cache, "name") ?: "?"),
			       !number(inquiry, cache, "count") ? "It cannot be reclaimed." :
			       kt_text(inquiry, "It has %" PRIu64 " objects%s%s.",
				       number(inquiry, cache, "count"), merged ? ", and is " : "",
				       merged ?: ""),
			       number(inquiry, cache, "bytes")));
	if (cache == KT_NO_ROW || (kt_has_only_a_log(inquiry) &&
				   number(inquiry, cache, "bytes") < slab_in_no_cache(inquiry)))
		offer(two, (struct kt_consumer){ "slabs", "Which cache it is cannot be told.",
						 slab, NULL });
	offer(two, kt_consumer(
		"large kmalloc() allocations", "Each has more than two pages, so they are in no cache.",
		number(inquiry, first_of_kind(inquiry, "kmalloc"), "bytes")));
	/* The stacks of tasks are from vmalloc() too, but are not in its row. */
	offer(two,
	      kt_consumer(
		      kt_text(inquiry, "vmalloc() from %s", cell(inquiry, caller, "name") ?: "?"),
		      kt_text(inquiry, "That caller has %" PRIu64 " areas.",
			      number(inquiry, caller, "count")),
		      MIN(number(inquiry, caller, "bytes"),
			  kt_bytes_of(inquiry->state, KT_USE_VMALLOC))));
}

/* The kernel may hold that memory for a process. */
static void find_owner(struct kt_inquiry *inquiry, struct kt_consumer *largest)
{
	static const char *const kinds[] = { "sockets", "pipes", KT_USE_PAGE_TABLES,
					     KT_USE_STACKS };
	size_t row = first_of_kind(inquiry, "inotify"), cache = first_of_kind(inquiry, "cache");
	const char *plain;

	if (largest->bytes == number(inquiry, cache, "bytes") &&
	    number(inquiry, row, "count") > number(inquiry, cache, "count") / 2) {
		largest->detail = kt_text(inquiry, "They have %" PRIu64 " unread events, in %s.",
					  number(inquiry, row, "count"), largest->title);
		largest->title = kt_text(inquiry, "the inotify queues of %s",
					 cell(inquiry, row, "name") ?: "?");
		return;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(kinds) && !strstr(largest->title, "process"); i++) {
		row = first_of_kind(inquiry, kinds[i]);
		if (number(inquiry, row, "bytes") <= largest->bytes - largest->bytes / 3)
			continue;
		plain = i < 2 ? NULL : largest->plain_title;
		*largest = kt_consumer(
			kt_text(inquiry, "the %s of %s", kinds[i],
				cell(inquiry, row, "name") ?: "?"),
			kt_text(inquiry,
				i < 2 ? "There are %" PRIu64
					" of them, with data that has not been read." :
					"Tasks of that name: %" PRIu64 ".",
				number(inquiry, row, "count")),
			number(inquiry, row, "bytes"));
		/* A log would not have that name. */
		largest->plain_title = plain ?: largest->title;
		return;
	}
}

void kt_largest_consumers(struct kt_inquiry *inquiry, const struct kt_victim *victim,
			  struct kt_consumer *two)
{
	static const struct {
		const char *use, *title, *detail;
	} wholes[] = {
		{ KT_USE_DIRTY, "dirty pages", "They cannot be freed until they are written." },
		{ KT_USE_WRITEBACK, "pages under writeback",
		  "They cannot be freed until their disk has them." },
		{ KT_USE_UNEVICTABLE, "locked pages of files",
		  "mlock() or ramfs keeps them in memory." },
		{ KT_USE_STACKS, "kernel stacks", "There are too many threads." },
		{ KT_USE_PAGE_TABLES, "page tables",
		  "Processes map very much, or map it sparsely." },
		{ KT_USE_PERCPU, "per-CPU allocations",
		  "Cgroups, BPF maps and counters use those." },
		{ KT_USE_HUGETLB, "the pool of huge pages",
		  "vm.nr_hugepages sets those aside, whether they are used or not." },
		{ KT_USE_COMPRESSED, "zram or zswap", "What is compressed there stays in RAM." },
		{ KT_USE_BALLOON, "the balloon", "The hypervisor has taken that memory back." },
		{ KT_USE_SOCKETS, "socket buffers",
		  "Data is queued in sockets that nobody reads." },
		{ KT_USE_UNCLAIMED, "pages that no counter claims",
		  "Something, most often a driver, takes them straight from the page allocator." },
	};
	struct kt_consumer mount = kt_largest_mount(inquiry);

	two[0] = (struct kt_consumer){ 0 };
	two[1] = two[0];
	offer_processes(inquiry, victim, two);
	offer(two, mount);
	offer_kernel(inquiry, two);
	for (size_t i = 0; i < G_N_ELEMENTS(wholes); i++) {
		uint64_t bytes = kt_bytes_of(inquiry->state, wholes[i].use);

		if (!strcmp(wholes[i].use, KT_USE_UNEVICTABLE) && strstr(mount.title, "ramfs"))
			bytes -= MIN(bytes, mount.bytes);
		offer(two, kt_consumer(wholes[i].title, wholes[i].detail, bytes));
	}
	offer(two, (struct kt_consumer){
		"memory that is not accounted for here",
		"That may be vmalloc(), sockets, pipes, a balloon or a driver's own pages.",
		kt_bytes_of(inquiry->state, KT_USE_UNKNOWN), NULL,
	});
	if (two[0].title && two[0].title != mount.title)
		find_owner(inquiry, two);
}
