// SPDX-License-Identifier: GPL-2.0-only
/*
 * Few kernels note in a task which mutex or rwsem it waits for. But the lock's address is in
 * a saved register on its stack, and the lock lists a waiter that lies on the same stack. So
 * each word there is tried, and is believed only if it leads back to the task.
 */
#include "linux/cpus.h"
#include "locks.h"
#include "names.h"
#include "owners.h"

static const struct lock_type {
	const char *kind, *tag, *waiter_tag;
	const char *const *sleeping, *const *spinning;	/* the functions in which a task waits */
	const char *flags;				/* the member that has the next bit */
	uint64_t has_waiters;
} types[] = {
	{ "mutex", "mutex", "mutex_waiter", KT_NAMES("*mutex_lock*"), KT_NAMES("__mutex_lock*"),
	  "owner", 1 },
	{ "rwsem", "rw_semaphore", "rwsem_waiter", KT_NAMES("*down_[rw]*"),
	  KT_NAMES("rwsem_down_write_slowpath"), "count", 2 },
};

/* From 7.1 on, a lock points at its first waiter, and the list of waiters has no head. */
static struct kt_object first_waiter(struct kt_object lock, const char *tag)
{
	struct kt_object first = kt_member(lock, "first_waiter");

	if (first.status != KT_OBJECT_UNKNOWN)
		return kt_deref(first);
	return kt_container_of(kt_deref(kt_member(lock, "wait_list.next")), tag, "list");
}

static const struct kt_task *task_of_waiter(struct kt_graph *graph, struct kt_object waiter)
{
	const struct kt_task *task = kt_task_at(graph, kt_member(waiter, "task"));

	return task && task->stack && waiter.address - task->stack < KT_MAX_STACK ? task : NULL;
}

/* A waiter leads to the next one just as a lock leads to the first. */
static bool is_a_waiter(struct kt_graph *graph, struct kt_object lock, const char *tag)
{
	uint64_t link = kt_member(lock, "first_waiter|wait_list").address;

	return task_of_waiter(graph, kt_container_of(kt_struct_at(graph->kernel, "list_head", link),
						     tag, "list"));
}

static void try_lock(struct kt_graph *graph, const struct lock_type *type, uint64_t address)
{
	struct kt_object lock = kt_struct_at(graph->kernel, type->tag, address), waiter;
	const struct kt_task *first = NULL, *task;
	size_t row = KT_NO_RESOURCE;
	uint64_t owner, unused;

	if (!(kt_read_or(kt_member(lock, type->flags), 0) & type->has_waiters) ||
	    !kt_read(kt_member(lock, "owner"), &owner) ||
	    is_a_waiter(graph, lock, type->waiter_tag))
		return;
	/* The memory of an owner that has exited may have been left out of the dump. */
	if (owner & ~KT_OWNER_FLAGS &&
	    kt_space_translate(lock.kernel->space, owner, &unused) == KT_NOT_MAPPED)
		return;
	for (waiter = first_waiter(lock, type->waiter_tag);;) {
		task = task_of_waiter(graph, waiter);
		if (!task || task == first || (kt_has_wait(graph, task) && task->state != 'R') ||
		    !g_hash_table_add(graph->queued, (void *)task))
			break;
		first = first ?: task;
		row = kt_resource(graph, type->kind, address, NULL);
		kt_waits_for(graph, task, row, KT_RECORDED);
		/* Readers wait only because a writer is ahead of them. */
		if (task == first && kt_read_or(kt_member(waiter, "type"), 1) == 0)
			kt_table_set(graph->resources, row, "writer", KTRACE_COLUMN_NUMBER,
				     task->tid);
		waiter = kt_container_of(kt_deref(kt_member(waiter, "list.next")), type->waiter_tag,
					 "list");
	}
	if (!first)
		return;
	kt_name_lock(graph, row, type->tag, first);
	kt_find_owner(graph, row, lock, first);
}

static void find_sleepers(struct kt_graph *graph, const struct lock_type *type)
{
	g_autoptr(GPtrArray) tasks = kt_tasks_in(graph, type->sleeping);
	g_autoptr(GHashTable) tried = g_hash_table_new(NULL, NULL);

	kt_for_each_task(task, tasks) {
		g_autoptr(GArray) words = task->state == 'R' || kt_has_wait(graph, task) ? NULL :
					  kt_task_words(graph, task);

		for (unsigned int i = 0; words && i < words->len && !kt_has_wait(graph, task);
		     i++) {
			uint64_t word = g_array_index(words, uint64_t, i);

			if ((int64_t)word < 0 && word % sizeof(word) == 0 &&
			    g_hash_table_add(tried, GSIZE_TO_POINTER(word)))
				try_lock(graph, type, word);
		}
	}
}

/* A task spins for a lock only while its owner runs, and is on no list meanwhile. */
static void find_spinner(struct kt_graph *graph, const struct lock_type *type,
			 const struct kt_task *task)
{
	g_autoptr(GArray) words = kt_task_words(graph, task);

	for (unsigned int i = 0; i < words->len; i++) {
		uint64_t word = g_array_index(words, uint64_t, i);
		struct kt_object lock = kt_struct_at(graph->kernel, type->tag, word);
		const struct kt_task *owner = kt_owner(graph, kt_member(lock, "owner"));
		uint64_t tail = kt_read_or(kt_member(lock, "osq.tail"), 0);
		bool is_new;
		size_t row;

		if (!kt_may_be_lock(word, task) || !owner || owner == task || !tail ||
		    tail > kt_nr_cpus(graph->kernel) || !kt_cpu_of_task(graph->sys, owner->address))
			continue;
		row = kt_resource(graph, type->kind, word, &is_new);
		kt_waits_for(graph, task, row, KT_INFERRED);
		if (is_new)
			kt_name_lock(graph, row, type->tag, task);
		kt_held_by(graph, row, owner, "held by", KT_RECORDED);
		return;
	}
}

static void find_spinners(struct kt_graph *graph, const struct lock_type *type)
{
	g_autoptr(GPtrArray) tasks = kt_tasks_in(graph, type->spinning);

	kt_for_each_task(task, tasks)
		if (kt_cpu_of_task(graph->sys, task->address))
			find_spinner(graph, type, task);
}

void kt_find_lock_waits(struct kt_graph *graph)
{
	g_autoptr(GHashTable) queued = g_hash_table_new(NULL, NULL);

	graph->queued = queued;
	for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
		find_sleepers(graph, &types[i]);
		find_spinners(graph, &types[i]);
	}
	graph->queued = NULL;
}
