// SPDX-License-Identifier: GPL-2.0-only
/* Waiters for a page or a bit are in hashed queues, with an entry that says which one. */
#include "disks.h"
#include "files.h"
#include "linux/files.h"
#include "users.h"

#define PG_LOCKED		0
#define PAGE_MAPPING_FLAGS	3
#define MAX_QUEUES		1024
#define MAX_NAME		256

static const char *const rpc_waits[] = { "rpc_wait_bit_killable", NULL };

/* A page may be locked for other reasons than I/O, so only a store in trouble is blamed. */
static void link_to_store(struct kt_graph *graph, size_t row, size_t store, const char *how)
{
	if (kt_store_is_in_trouble(graph, store))
		kt_behind(graph, row, store, how, KT_INFERRED);
}

static void add_page_wait(struct kt_graph *graph, const struct kt_task *task,
			  struct kt_object entry)
{
	struct kt_object page = kt_deref(kt_member(entry, "folio|page"));
	uint64_t mapping = kt_read_or(kt_member(page, "mapping"), 0);
	struct kt_object inode =
		kt_deref(kt_member(kt_struct_at(graph->kernel, "address_space",
						mapping & PAGE_MAPPING_FLAGS ? 0 : mapping),
				   "host"));
	bool is_lock = kt_read_or(kt_member(entry, "bit_nr"), 0) == PG_LOCKED, is_new;
	size_t row = kt_resource(graph, is_lock ? "page" : "writeback",
				 kt_exists(inode) ? inode.address : page.address, &is_new);
	g_autofree char *name = NULL;

	kt_waits_for(graph, task, row, KT_RECORDED);
	if (!is_new)
		return;
	name = kt_exists(inode) ? kt_inode_name(inode) : g_strdup("anonymous memory");
	kt_resource_text(graph, row, "name", "%s of %s",
			 is_lock ? "a locked page" : "the writeback", name);
	link_to_store(graph, row, kt_store_of(graph, inode),
		      is_lock ? "waiting for" : "a write to");
	if (is_lock && !ktrace_table_text(graph->resources, row, "how"))
		kt_held_by(graph, row,
			   kt_guess_holder(graph, row, page.address, kt_asleep(graph, task), NULL),
			   "locked by", KT_INFERRED);
}

static void add_rpc_wait(struct kt_graph *graph, const struct kt_task *task, uint64_t word)
{
	struct kt_object rpc = kt_module_struct_at(graph->kernel, "sunrpc", "rpc_task", word),
			 client;
	char server[MAX_NAME];
	size_t row;

	rpc.address -= kt_member(rpc, "tk_runstate").address - word;
	client = kt_member(rpc, "tk_client.cl_xprt");
	if (!kt_read_string(kt_member(client, "servername"), server, sizeof(server)))
		return;
	row = kt_resource(graph, "server", kt_read_or(client, 0), NULL);
	kt_resource_text(graph, row, "name", "the NFS server %s", server);
	kt_resource_text(graph, row, "state", "does not answer");
	kt_waits_for(graph, task, row, KT_RECORDED);
}

static void add_bit_wait(struct kt_graph *graph, const struct kt_task *task, struct kt_object entry)
{
	uint64_t word = kt_read_or(kt_member(entry, "key.flags"), 0);
	size_t disk, row;

	if (kt_task_is_in(graph, task, rpc_waits))
		add_rpc_wait(graph, task, word);
	if (!kt_task_is_in(graph, task, KT_NAMES("bit_wait_io")))
		return;
	disk = kt_disk_of(graph,
			  kt_member(kt_struct_at(graph->kernel, "buffer_head", word), "b_bdev"));
	if (!kt_store_is_in_trouble(graph, disk))
		return;
	row = kt_resource(graph, "buffer", kt_cell_or(graph->resources, disk, "address", 0), NULL);
	kt_resource_text(graph, row, "name", "a locked buffer");
	kt_waits_for(graph, task, row, KT_RECORDED);
	link_to_store(graph, row, disk, "waiting for");
}

static void search_table(struct kt_graph *graph, struct kt_object table, const char *tag,
			 const char *member,
			 void (*add)(struct kt_graph *graph, const struct kt_task *task,
				     struct kt_object entry))
{
	for (uint32_t i = 0; kt_exists(table) && i < MIN(kt_type_count(&table.type), MAX_QUEUES);
	     i++) {
		g_auto(kt_walk) entries = kt_list(kt_member(kt_element(table, i), "head"),
						  "wait_queue_entry", "entry");

		kt_for_each(entry, &entries) {
			const struct kt_task *task = kt_task_at(graph, kt_member(entry, "private"));

			if (task && !kt_has_wait(graph, task))
				add(graph, task, kt_container_of(entry, tag, member));
		}
	}
}

void kt_find_page_waits(struct kt_graph *graph)
{
	struct kt_object pages = kt_variable(graph->kernel, "folio_wait_table");

	search_table(graph,
		     kt_exists(pages) ? pages : kt_variable(graph->kernel, "page_wait_table"),
		     "wait_page_queue", "wait", add_page_wait);
	search_table(graph, kt_variable(graph->kernel, "bit_wait_table"), "wait_bit_queue_entry",
		     "wq_entry", add_bit_wait);
}

/* The daemon has /dev/fuse open, and that file leads to the connection. */
static bool leads_to(struct kt_object file, uint64_t connection)
{
	uint64_t device = kt_read_or(kt_member(file, "private_data"), 0) & ~1ULL;

	return kt_read_or(kt_member(kt_module_struct_at(file.kernel, "fuse", "fuse_dev", device),
				    "fc|chan.conn"),
			  0) == connection;
}

/* Its children inherit the file, so the first that has it and is no client counts. */
static void find_daemon(struct kt_graph *graph, size_t row, uint64_t connection)
{
	kt_for_each_task(task, graph->sys->tasks->all) {
		if (!task->has_row || kt_cell_or(graph->tasks, task->row, "pid", 0) != task->tid ||
		    kt_cell_or(graph->tasks, task->row, "resource", KT_NO_RESOURCE) == row ||
		    !kt_has_open_file(kt_task_object(graph->sys->tasks, task), leads_to,
				      connection))
			continue;
		kt_held_by(graph, row, task, "served by", KT_RECORDED);
		return;
	}
}

static void add_fuse_mount(struct kt_graph *graph, struct kt_object sb, const GPtrArray *clients)
{
	struct kt_object mount = kt_module_struct_at(graph->kernel, "fuse", "fuse_mount",
						     kt_read_or(kt_member(sb, "s_fs_info"), 0));
	uint64_t connection = kt_read_or(kt_member(mount, "fc"), 0);
	g_autofree char *name = kt_super_block_name(sb);
	size_t row;

	if (!connection)
		return;
	row = kt_resource(graph, "fuse", sb.address, NULL);
	kt_resource_text(graph, row, "name", "the %s", name);
	kt_resource_text(graph, row, "state", "gets no answer from its daemon");
	kt_table_set(graph->resources, row, "halted", KTRACE_COLUMN_BOOL, true);
	g_hash_table_insert(graph->stores, GSIZE_TO_POINTER(sb.address), GSIZE_TO_POINTER(row + 1));
	kt_add_landmark(graph, mount.address, row);
	kt_add_landmark(graph, connection, row);
	/* Newer kernels keep the queues of a connection in a struct fuse_chan. */
	kt_add_landmark(graph, kt_read_or(kt_member(mount, "fc.chan"), 0), row);
	kt_for_each_task(task, clients)
		if (kt_find_landmark(graph, task, "fuse") == row)
			kt_waits_for(graph, task, row, KT_INFERRED);
	if (kt_cell_or(graph->resources, row, "waiters", 0))
		find_daemon(graph, row, connection);
}

void kt_find_mount_waits(struct kt_graph *graph)
{
	g_autoptr(GPtrArray) clients = kt_tasks_in(
		graph, KT_NAMES("request_wait_answer", "fuse_get_req", "*fuse_simple_request"));
	g_auto(kt_walk) all =
		kt_list(kt_variable(graph->kernel, "super_blocks"), "super_block", "s_list");
	char type[MAX_NAME];

	kt_for_each(sb, &all)
		if (clients->len &&
		    kt_read_string(kt_member(sb, "s_type.name"), type, sizeof(type)) &&
		    (!strcmp(type, "fuse") || !strcmp(type, "fuseblk") ||
		     !strcmp(type, "virtiofs")))
			add_fuse_mount(graph, sb, clients);
}
