// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <libktrace/report.h>
#include <sys/stat.h>

#include "disks.h"
#include "linux/files.h"

#define MAX_NAME		64
#define MAX_HW_QUEUES		4096
#define MAX_TAGS		16384
#define MAX_STACKING		8
#define MQ_RQ_IDLE		0
#define REQ_OP_MASK		0xff
#define DMF_BLOCK_IO_FOR_SUSPEND	1

struct requests {
	unsigned int issued, queued;
	uint64_t oldest; /* the age of those that the driver has, or else of the others */
	uint64_t operation;		/* of the oldest */
	GArray *addresses;
};

static size_t store_at(const struct kt_graph *graph, uint64_t address)
{
	return GPOINTER_TO_SIZE(g_hash_table_lookup(graph->stores, GSIZE_TO_POINTER(address))) - 1;
}

size_t kt_disk_of(const struct kt_graph *graph, struct kt_object bdev)
{
	return store_at(graph, kt_read_or(kt_member(bdev, "bd_disk"), 0));
}

size_t kt_store_of(const struct kt_graph *graph, struct kt_object inode)
{
	struct kt_object sb = kt_deref(kt_member(inode, "i_sb"));

	if (S_ISBLK(kt_read_or(kt_member(inode, "i_mode"), 0)))
		return kt_disk_of(graph, kt_bdev_of(inode));
	return store_at(graph, sb.address) != KT_NO_RESOURCE ?
		       store_at(graph, sb.address) :
		       kt_disk_of(graph, kt_member(sb, "s_bdev"));
}

static void count_request(struct kt_graph *graph, struct kt_object request, struct requests *all)
{
	uint64_t start = kt_read_or(kt_member(request, "start_time_ns"), 0),
		 now = graph->sys->monotonic;
	bool is_issued = kt_read_or(kt_member(request, "state"), 0) != MQ_RQ_IDLE;
	uint64_t age = start ? now - MIN(start, now) : 0;

	if (!start && is_issued)
		age = kt_jiffies_age(graph->sys, kt_read_or(kt_member(request, "deadline"), 0) -
						 kt_read_or(kt_member(request, "timeout"), 0));
	if (is_issued && !all->issued)
		all->oldest = 0;
	*(is_issued ? &all->issued : &all->queued) += 1;
	g_array_append_val(all->addresses, request.address);
	if (is_issued || !all->issued) {
		if (age >= all->oldest)
			all->operation = kt_read_or(kt_member(request, "cmd_flags"), 0) &
					 REQ_OP_MASK;
		all->oldest = MAX(all->oldest, age);
	}
}

/* Several queues may share their tags. A bit is set for each that has been taken lately. */
static void count_tags(struct kt_graph *graph, struct kt_object queue, struct kt_object tags,
		       struct requests *all)
{
	uint64_t count = MIN(kt_read_or(kt_member(tags, "nr_tags"), 0), MAX_TAGS);
	uint64_t reserved = kt_read_or(kt_member(tags, "nr_reserved_tags"), 0);
	uint64_t shift = kt_read_or(kt_member(tags, "bitmap_tags.sb.shift"), 0) % 8, taken = 0;

	for (uint64_t tag = 0; reserved + tag < count; tag++) {
		struct kt_object word, request;

		if (tag % (1 << shift) == 0) {
			word = kt_element(kt_member(tags, "bitmap_tags.sb.map"), tag >> shift);
			taken = kt_read_or(kt_member(word, "word"), 0) &
				~kt_read_or(kt_member(word, "cleared"), 0);
		}
		if (!(taken >> tag % (1 << shift) % 64 & 1))
			continue;
		request = kt_deref(kt_element(kt_member(tags, "static_rqs"), reserved + tag));
		if (kt_read_or(kt_member(request, "q"), 0) == queue.address)
			count_request(graph, request, all);
	}
}

static void count_in_context(struct kt_graph *graph, struct kt_object queue, struct kt_object hctx,
			     GHashTable *seen, struct requests *all)
{
	struct kt_object tags = kt_deref(kt_member(hctx, "sched_tags"));
	struct kt_object flush = kt_deref(kt_member(hctx, "fq.flush_rq"));

	if (!kt_exists(tags))
		tags = kt_deref(kt_member(hctx, "tags"));
	if (kt_read_or(kt_member(flush, "state"), 0) != MQ_RQ_IDLE)
		count_request(graph, flush, all);
	if (!g_hash_table_add(seen, GSIZE_TO_POINTER(tags.address)))
		return;
	count_tags(graph, queue, tags, all);
}

static void count_requests(struct kt_graph *graph, struct kt_object queue, struct requests *all)
{
	g_auto(kt_walk) table = kt_xarray(kt_member(queue, "hctx_table"), "blk_mq_hw_ctx");
	struct kt_object array = kt_member(queue, "queue_hw_ctx");
	uint64_t count = kt_exists(array) ? kt_read_or(kt_member(queue, "nr_hw_queues"), 0) : 0;
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	kt_for_each(hctx, &table)
		count_in_context(graph, queue, hctx, seen, all);
	for (uint64_t i = 0; i < MIN(count, MAX_HW_QUEUES); i++)
		count_in_context(graph, queue, kt_deref(kt_element(array, i)), seen, all);
}

static struct kt_object driver_data(struct kt_object disk, const char *prefix, const char *module,
				    const char *tag)
{
	char name[MAX_NAME];

	kt_read_string(kt_member(disk, "disk_name"), name, sizeof(name));
	if (!g_str_has_prefix(name, prefix))
		return kt_struct_at(disk.kernel, "gendisk", 0);
	return kt_module_struct_at(disk.kernel, module, tag,
				   kt_read_or(kt_member(disk, "private_data"), 0));
}

static size_t add_disk(struct kt_graph *graph, struct kt_object disk)
{
	size_t row = kt_resource(graph, "disk", disk.address, NULL);
	struct kt_object mapped = driver_data(disk, "dm-", "dm_mod", "mapped_device");
	struct kt_object cell =
		kt_module_struct_at(graph->kernel, "dm_mod", "hash_cell",
				    kt_read_or(kt_member(mapped, "interface_ptr"), 0));
	char name[MAX_NAME];

	kt_read_string(kt_member(disk, "disk_name"), name, sizeof(name));
	kt_resource_text(graph, row, "name", "%s", name);
	if (kt_read_string(kt_member(cell, "name"), name, sizeof(name)))
		kt_resource_text(graph, row, "alias", "%s", name);
	g_hash_table_insert(graph->stores, GSIZE_TO_POINTER(disk.address),
			    GSIZE_TO_POINTER(row + 1));
	kt_add_landmark(graph, disk.address, row);
	kt_add_landmark(graph, kt_read_or(kt_member(disk, "queue"), 0), row);
	return row;
}

static void add_requests(struct kt_graph *graph, struct kt_object disk)
{
	static const char *const operations[] = { "a read", "a write", "a flush", "a discard" };
	g_autoptr(GArray) addresses = g_array_new(false, false, sizeof(uint64_t));
	struct requests all = { .addresses = addresses };
	g_autofree char *age = NULL;
	size_t row;

	count_requests(graph, kt_deref(kt_member(disk, "queue")), &all);
	if (!addresses->len)
		return;
	row = add_disk(graph, disk);
	age = ktrace_duration_text(all.oldest);
	kt_resource_text(
		graph, row, "state",
		"has %u request%s in flight and %u more queued; the oldest is %s of %s ago",
		all.issued, all.issued == 1 ? "" : "s", all.queued,
		all.operation < G_N_ELEMENTS(operations) ? operations[all.operation] : "a command",
		age);
	if (all.oldest >= KT_LONG_WAIT_NS)
		kt_resource_is_stuck(graph, row, all.oldest);
	for (unsigned int i = 0; i < addresses->len; i++) {
		struct kt_object request = kt_struct_at(graph->kernel, "request",
							g_array_index(addresses, uint64_t, i));

		kt_add_landmark(graph, request.address, row);
		kt_add_landmark(graph, request.address + kt_type_size(&request.type), row);
		kt_add_landmark(graph, kt_read_or(kt_member(request, "bio.bi_private"), 0), row);
		kt_add_landmark(graph, kt_read_or(kt_member(request, "mq_hctx"), 0), row);
	}
}

/* Returns NULL if it takes requests. */
static const char *why_it_is_halted(struct kt_object disk)
{
	if (kt_read_or(kt_member(driver_data(disk, "dm-", "dm_mod", "mapped_device"), "flags"), 0) &
	    DMF_BLOCK_IO_FOR_SUSPEND ||
	    kt_read_or(kt_member(driver_data(disk, "md", "md_mod", "mddev"), "suspended"), 0))
		return "is suspended";
	if (!kt_read_or(kt_member(disk, "part0.bd_openers"), 0) &&
	    !kt_read_or(kt_member(disk, "part0.bd_holders"), 0))
		return NULL;
	if (kt_read_or(kt_member(disk, "queue.quiesce_depth"), 0))
		return "is quiesced";
	return kt_read_or(kt_member(disk, "queue.mq_freeze_depth"), 0) ? "has a frozen queue" :
									 NULL;
}

/* A group with bios that it holds back is pending in the queue of its parent. */
static struct kt_object first_pending(struct kt_object queue)
{
	return kt_container_of(kt_deref(kt_member(queue, "pending_tree.rb_leftmost")), "throtl_grp",
			       "rb_node");
}

static struct kt_object throttled_group(struct kt_object queue)
{
	g_auto(kt_walk) groups = kt_list(kt_member(queue, "blkg_list"), "blkcg_gq", "q_node");
	uint64_t policy =
		kt_read_or(kt_member(kt_variable(queue.kernel, "blkcg_policy_throtl"), "plid"), 0);

	kt_for_each(blkg, &groups) {
		struct kt_object group =
			kt_struct_at(queue.kernel, "throtl_grp",
				     kt_read_or(kt_element(kt_member(blkg, "pd"), policy), 0));

		if (kt_exists(first_pending(kt_member(group, "service_queue"))))
			return first_pending(kt_member(group, "service_queue"));
	}
	return first_pending(kt_member(queue, "td.service_queue"));
}

/* The lowest of a group's limits for reads and for writes; or all ones. */
static uint64_t lowest_limit(struct kt_object limits)
{
	uint64_t lowest = UINT64_MAX;

	for (uint32_t i = 0;
	     kt_type_kind(&limits.type) == KT_ARRAY && i < MIN(kt_type_count(&limits.type), 4);
	     i++) {
		uint64_t limit = kt_read_or(kt_element(limits, i), 0);

		if (limit && limit != UINT32_MAX)
			lowest = MIN(lowest, limit);
	}
	return lowest;
}

static void add_io_limit(struct kt_graph *graph, struct kt_object disk)
{
	struct kt_object group = throttled_group(kt_deref(kt_member(disk, "queue")));
	char name[MAX_NAME];
	size_t row, own;
	uint64_t bytes;

	if (!kt_read_string(kt_member(group, "pd.blkg.blkcg.css.cgroup.kn.name"), name,
			    sizeof(name)))
		return;
	own = add_disk(graph, disk);
	if (kt_is_stuck(graph, own))
		return;
	row = kt_resource(graph, "io limit", group.address, NULL);
	kt_resource_text(graph, row, "name", "the I/O limit of the cgroup %s on %s", name,
			 ktrace_table_text(graph->resources, own, "name"));
	kt_resource_text(graph, row, "object", "%s", name);
	bytes = lowest_limit(kt_member(group, "bps"));
	kt_resource_text(graph, row, "state",
			 "allows %" PRIu64 " %s a second, and holds requests back",
			 bytes != UINT64_MAX ? bytes : lowest_limit(kt_member(group, "iops")),
			 bytes != UINT64_MAX ? "bytes" : "requests");
	kt_behind(graph, own, row, "throttled by", KT_INFERRED);
}

static void examine_disk(struct kt_graph *graph, struct kt_object disk)
{
	const char *halted = why_it_is_halted(disk);
	size_t row;

	add_requests(graph, disk);
	add_io_limit(graph, disk);
	if (!halted ||
	    (store_at(graph, disk.address) != KT_NO_RESOURCE && strstr(halted, "frozen")))
		return;
	row = add_disk(graph, disk);
	kt_resource_text(graph, row, "state", "%s", halted);
	kt_table_set(graph->resources, row, "halted", KTRACE_COLUMN_BOOL, true);
}

bool kt_store_is_in_trouble(const struct kt_graph *graph, size_t row)
{
	return kt_is_stuck(graph, row) || kt_cell_or(graph->resources, row, "halted", false) ||
	       kt_cell_or(graph->resources, row, "behind", KT_NO_RESOURCE) != KT_NO_RESOURCE;
}

static void put_above(struct kt_graph *graph, struct kt_object disk, size_t below)
{
	if (kt_store_is_in_trouble(graph, below))
		kt_behind(graph, add_disk(graph, disk), below, "built on", KT_RECORDED);
}

/* From 6.2 on, a link has only the directory "holders" of the device below. */
static void find_lower_disks(struct kt_graph *graph, struct kt_object disk)
{
	g_auto(kt_walk) links = kt_list(kt_member(disk, "slave_bdevs"), "bd_holder_disk", "list");

	kt_for_each(link, &links)
		put_above(graph, disk,
			  kt_disk_of(graph,
				     kt_exists(kt_member(link, "bdev")) ?
					     kt_member(link, "bdev") :
					     kt_container_of(
						     kt_deref(kt_member(link, "holder_dir.parent")),
						     "block_device", "bd_device.kobj")));
	put_above(graph, disk,
		  kt_store_of(graph,
			      kt_deref(kt_member(driver_data(disk, "loop", "loop", "loop_device"),
						 "lo_backing_file.f_inode"))));
}

/* Before 5.15, the device below has the links. */
static void find_upper_disks(struct kt_graph *graph, struct kt_object bdev)
{
	g_auto(kt_walk) links = kt_list(kt_member(bdev, "bd_holder_disks"), "bd_holder_disk", "list");

	kt_for_each(link, &links)
		put_above(graph, kt_deref(kt_member(link, "disk")), kt_disk_of(graph, bdev));
}

void kt_find_disks(struct kt_graph *graph)
{
	g_auto(kt_walk) inodes =
		kt_list(kt_member(kt_variable(graph->kernel, "blockdev_superblock"), "s_inodes"),
			"bdev_inode", "vfs_inode.i_sb_list");

	for (int round = 0; round < MAX_STACKING && (!round || g_hash_table_size(graph->stores));
	     round++) {
		kt_for_each(inode, &inodes) {
			struct kt_object bdev = kt_member(inode, "bdev"),
					 disk = kt_deref(kt_member(bdev, "bd_disk"));

			if (kt_read_or(kt_member(bdev, "bd_contains|bd_disk.part0"), 0) ==
			    bdev.address)
				(round ? find_lower_disks : examine_disk)(graph, disk);
			if (round)
				find_upper_disks(graph, bdev);
			kt_add_landmark(graph, bdev.address, kt_disk_of(graph, bdev));
			kt_add_landmark(graph, kt_member(inode, "vfs_inode.i_data").address,
					kt_disk_of(graph, bdev));
		}
	}
}

static bool is_loop(const struct kt_graph *graph, size_t row)
{
	return g_str_has_prefix(ktrace_table_text(graph->resources, row, "name") ?: "", "loop");
}

/* Returns the root of the disks in trouble, unless they have several. */
static size_t only_troubled_disk(const struct kt_graph *graph, bool with_loops)
{
	size_t found = KT_NO_RESOURCE;

	for (size_t row = 0; row < ktrace_table_rows(graph->resources); row++) {
		if (g_strcmp0(ktrace_table_text(graph->resources, row, "kind"), "disk") ||
		    !kt_store_is_in_trouble(graph, row) || (!with_loops && is_loop(graph, row)) ||
		    !g_strcmp0(ktrace_table_text(graph->resources, row, "how"), "built on"))
			continue;
		if (found != KT_NO_RESOURCE)
			return KT_NO_RESOURCE;
		found = row;
	}
	return found;
}

/* Without the BTF of its module, a loop device does not say which file it has. */
static void guess_under_loops(struct kt_graph *graph)
{
	struct kt_type_search search = {
		.kind = BTF_KIND_STRUCT, .name = "loop_device", .module = "loop",
	};
	size_t below = only_troubled_disk(graph, false);
	struct kt_type type;

	if (below == KT_NO_RESOURCE || kt_kernel_type(graph->kernel, &search, &type))
		return;
	for (size_t row = 0; row < ktrace_table_rows(graph->resources); row++)
		if (is_loop(graph, row) && kt_is_stuck(graph, row))
			kt_behind(graph, row, below, "built on", KT_INFERRED);
}

static size_t disk_on_stack(const struct kt_graph *graph, const struct kt_task *task)
{
	g_autoptr(GArray) words = kt_task_words(graph, task);

	for (unsigned int i = 0; i < words->len; i++) {
		uint64_t word = g_array_index(words, uint64_t, i);
		size_t row = kt_landmark(graph, word);

		/* Direct I/O has its struct kiocb on the stack, and that starts with the file. */
		if (row == KT_NO_RESOURCE && (int64_t)word < 0 &&
		    word - task->stack >= KT_MAX_PAGE_SIZE)
			row = kt_store_of(
				graph, kt_deref(kt_member(kt_struct_at(graph->kernel, "file", word),
							  "f_inode")));
		if (kt_store_is_in_trouble(graph, row))
			return row;
	}
	return KT_NO_RESOURCE;
}

static void find_memory_waits(struct kt_graph *graph)
{
	g_autoptr(GPtrArray) tasks = kt_tasks_in(
		graph, KT_NAMES("reclaim_throttle", "*alloc_pages_slowpath", "congestion_wait",
				"*try_to_free_*pages", "*handle_over_high", "mempool_alloc*",
				"balance_dirty_pages"));

	kt_for_each_task(task, tasks) {
		size_t row = kt_resource(graph, "memory", 0, NULL);

		kt_resource_text(graph, row, "state", "is short, or is full of pages that have yet to be written");
		kt_waits_for(graph, task, row, KT_INFERRED);
	}
}

/* The worker of a loop device has the request that it serves on its stack. */
static void find_loop_workers(struct kt_graph *graph)
{
	kt_for_each_task(task, graph->sys->tasks->all) {
		size_t row = task->flags & KT_PF_WQ_WORKER && task->state == 'D' &&
			     kt_task_is_in(graph, task, KT_NAMES("loop_process_work")) ?
			     kt_find_landmark(graph, task, "disk") : KT_NO_RESOURCE;

		if (is_loop(graph, row))
			kt_held_by(graph, row, task, "served by", KT_INFERRED);
	}
}

void kt_find_disk_waits(struct kt_graph *graph)
{
	g_autoptr(GPtrArray) tasks = kt_tasks_in(
		graph, KT_NAMES("io_schedule*", "*wait_for_completion_io*", "submit_bio*",
				"bio_await*", "*blk_*", "blkdev_*", "*_queue_enter", "rq_qos_wait",
				"*iomap_dio*", "*direct_IO*", "balance_dirty_pages",
				"wb_wait_for_completion", "md_*", "raid*", "dm_*", "xlog_*",
				"xfs_buf_*", "xfs_log_*", "btrfs_*wait*", "write_all_supers"));
	size_t only;

	guess_under_loops(graph);
	only = only_troubled_disk(graph, true);
	kt_for_each_task(task, tasks) {
		size_t row;

		if (task->state != 'D' || !g_hash_table_size(graph->stores))
			continue;
		row = disk_on_stack(graph, task);
		kt_waits_for(graph, task, row != KT_NO_RESOURCE ? row : only, KT_INFERRED);
	}
	find_loop_workers(graph);
	find_memory_waits(graph);
}
