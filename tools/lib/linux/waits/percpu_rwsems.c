// SPDX-License-Identifier: GPL-2.0-only
#include "linux/files.h"
#include "names.h"
#include "owners.h"
#include "percpu_rwsems.h"
#include "users.h"

#define SB_FREEZE_LEVELS	3
#define SB_FREEZE_COMPLETE	4

/* Readers queue behind a writer, and the writer waits for the readers that came before it. */
static void add_percpu_rwsem(struct kt_graph *graph, struct kt_object sem)
{
	const struct kt_task *writer = kt_task_at(graph, kt_member(sem, "writer.task"));
	size_t row = kt_resource(graph, "percpu rwsem", sem.address, NULL);

	kt_queue_waits_for(graph, kt_member(sem, "waiters"), row);
	kt_waits_for(graph, writer, row, KT_RECORDED);
	kt_name_lock(graph, row, "percpu_rw_semaphore", NULL);
	if (writer) {
		kt_table_set(graph->resources, row, "writer", KTRACE_COLUMN_NUMBER, writer->tid);
		kt_resource_text(graph, row, "state", "is held by readers");
	}
	kt_held_by(graph, row,
		   kt_guess_holder(graph, row, sem.address, writer ? kt_asleep(graph, writer) : 0,
				   NULL),
		   writer ? "held for reading by" : "held by", KT_INFERRED);
}

static bool is_waiting_on(struct kt_graph *graph, struct kt_object sem, const struct kt_task *task)
{
	struct kt_object last = kt_deref(kt_member(sem, "waiters.head.prev"));

	return kt_read_or(kt_member(sem, "block"), 0) == 1 &&
	       (kt_task_at(graph, kt_member(sem, "writer.task")) == task ||
		(kt_read_or(kt_member(last, "next"), 0) == kt_member(sem, "waiters.head").address &&
		 kt_task_at(graph, kt_member(kt_container_of(last, "wait_queue_entry", "entry"),
					     "private"))));
}

void kt_find_percpu_rwsem_waits(struct kt_graph *graph)
{
	g_autoptr(GPtrArray) tasks =
		kt_tasks_in(graph, KT_NAMES("percpu_rwsem_wait", "percpu_down_write"));

	kt_for_each_task(task, tasks) {
		g_autoptr(GArray) words = kt_has_wait(graph, task) ? NULL :
								     kt_task_words(graph, task);

		for (unsigned int i = 0; words && i < words->len && !kt_has_wait(graph, task);
		     i++) {
			struct kt_object sem = kt_struct_at(graph->kernel, "percpu_rw_semaphore",
							    g_array_index(words, uint64_t, i));

			if (kt_may_be_lock(sem.address, task) && is_waiting_on(graph, sem, task))
				add_percpu_rwsem(graph, sem);
		}
	}
}

/* No task holds the locks of a frozen file system: the one that froze it has gone on. */
static void find_frozen(struct kt_graph *graph, struct kt_object sb, uint64_t stage)
{
	g_autofree char *name = kt_super_block_name(sb);
	size_t row = kt_resource(graph, "freeze", sb.address, NULL);
	char device[NAME_MAX];

	kt_resource_text(graph, row, "name", "the frozen %s", name);
	if (kt_read_string(kt_member(sb, "s_id"), device, sizeof(device)))
		kt_resource_text(graph, row, "object", "%s", device);
	kt_resource_text(graph, row, "state", "%s", stage == SB_FREEZE_COMPLETE ?
			 "has not been thawed" : "is still being frozen");
	for (int level = 0; level < SB_FREEZE_LEVELS; level++) {
		struct kt_object sem = kt_element(kt_member(sb, "s_writers.rw_sem"), level);
		const struct kt_task *freezer = kt_task_at(graph, kt_member(sem, "writer.task"));

		kt_queue_waits_for(graph, kt_member(sem, "waiters"), row);
		kt_held_by(graph, row, freezer, "being frozen by", KT_RECORDED);
	}
	if (stage != SB_FREEZE_COMPLETE)
		kt_held_by(graph, row, kt_owner(graph, kt_member(sb, "s_umount.owner")),
			   "being frozen by", KT_RECORDED);
}

void kt_find_freeze_waits(struct kt_graph *graph)
{
	g_auto(kt_walk) all =
		kt_list(kt_variable(graph->kernel, "super_blocks"), "super_block", "s_list");

	kt_for_each(sb, &all)
		if (kt_read_or(kt_member(sb, "s_writers.frozen"), 0))
			find_frozen(graph, sb, kt_read_or(kt_member(sb, "s_writers.frozen"), 0));
}
