// SPDX-License-Identifier: GPL-2.0-only
#include "linux/stopped.h"
#include "owners.h"
#include "users.h"

#define RWSEM_READER_OWNED	1
#define RWSEM_WRITER_LOCKED	1
#define RWSEM_READER_SHIFT	8

const struct kt_task *kt_owner(struct kt_graph *graph, struct kt_object owner)
{
	return kt_tasks_find(graph->sys->tasks, kt_read_or(owner, 0) & ~KT_OWNER_FLAGS);
}

/* The kernel clears a reader that has left from the owner only with one of these options. */
static bool tracks_readers(struct kt_graph *graph, struct kt_object lock)
{
	return kt_exists(kt_member(lock, "magic")) ||
	       kt_exists(kt_member(kt_variable(graph->kernel, "init_task"), "blocker"));
}

/* A task that holds mmap_lock takes it again if it touches a page that is not there. */
static const struct kt_task *faulting_waiter(struct kt_graph *graph, size_t row)
{
	kt_for_each_task(task, graph->sys->tasks->all)
		if (task->has_row && task->was_trapped &&
		    kt_cell_or(graph->tasks, task->row, "resource", KT_NO_RESOURCE) == row)
			return task;
	return NULL;
}

void kt_find_reader(struct kt_graph *graph, size_t row, struct kt_object lock, uint64_t count,
		    const struct kt_task *last, const struct kt_task *waiter)
{
	kt_resource_text(graph, row, "state", "is held by %u reader%s", (unsigned int)count,
			 count == 1 ? "" : "s");
	kt_table_set(graph->resources, row, "readers", KTRACE_COLUMN_NUMBER, count);
	if (last && tracks_readers(graph, lock))
		kt_held_by(graph, row, last, "held for reading by", KT_RECORDED);
	else if (kt_asleep(graph, waiter) >= KT_LONG_WAIT_NS / 2)
		kt_held_by(graph, row,
			   kt_guess_holder(graph, row, lock.address, kt_asleep(graph, waiter),
					   last),
			   "held for reading by", KT_INFERRED);
	if (ktrace_table_text(graph->resources, row, "how") || !graph->guesses ||
	    kt_asleep(graph, waiter) < KT_LONG_WAIT_NS)
		return;
	kt_held_by(graph, row, faulting_waiter(graph, row),
		   "held for reading, from before its page fault, by", KT_INFERRED);
	if (last && kt_cell_or(graph->tasks, last->row, "resource", KT_NO_RESOURCE) == row)
		kt_resource_text(graph, row, "state",
				 "is held for reading; task %u took it last and now waits for it, but may have released it",
				 last->tid);
}

/* The task_struct of an owner that has exited may serve a younger task by now. */
static bool is_younger(struct kt_graph *graph, const struct kt_task *task,
		       const struct kt_task *waiter)
{
	uint64_t start =
		kt_read_or(kt_member(kt_task_object(graph->sys->tasks, task), "start_time"), 0);

	/* If an oops has killed a task, that is likelier than a later one that forgot to unlock. */
	if (graph->killed_tid && task->tid > graph->killed_tid &&
	    start + KT_LONG_WAIT_NS > graph->killed_at &&
	    (task == waiter || kt_task_is_in(graph, task, kt_idling_calls)))
		return true;
	return graph->sys->monotonic && kt_asleep(graph, waiter) > KT_LONG_WAIT_NS &&
	       start + kt_asleep(graph, waiter) > graph->sys->monotonic + KT_LONG_WAIT_NS / 4;
}

void kt_find_owner(struct kt_graph *graph, size_t row, struct kt_object lock,
		   const struct kt_task *waiter)
{
	uint64_t owner = kt_read_or(kt_member(lock, "owner"), 0);
	const struct kt_task *task = kt_owner(graph, kt_member(lock, "owner"));
	uint64_t count = kt_read_or(kt_member(lock, "count"), 0);

	if (kt_type_is(&lock.type, "rw_semaphore") && !(count & RWSEM_WRITER_LOCKED)) {
		kt_find_reader(graph, row, lock, count >> RWSEM_READER_SHIFT,
			       owner & RWSEM_READER_OWNED ? task : NULL, waiter);
	} else if (task && !is_younger(graph, task, waiter)) {
		kt_held_by(graph, row, task, "held by", KT_RECORDED);
	} else if (owner & ~KT_OWNER_FLAGS && !graph->sys->tasks->damaged) {
		kt_resource_text(graph, row, "state", "is held by a task that has exited");
		kt_table_set(graph->resources, row, "owner_is_gone", KTRACE_COLUMN_BOOL, true);
	}
}
