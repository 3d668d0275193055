// SPDX-License-Identifier: GPL-2.0-only
/*
 * Few kernels note in a task which mutex or rwsem it waits for. But the lock's address is in
 * a saved register on its stack, and the lock lists a waiter that lies on the same stack. So
 * each word there is tried, and is believed only if it leads back to the task.
 */
#include "linux/cpus.h"
#include "linux/files.h"
#include "linux/stopped.h"
#include "locks.h"
#include "names.h"
#include "rcu.h"
#include "users.h"

#define OWNER_FLAGS		7
#define RWSEM_READER_OWNED	1
#define RWSEM_WRITER_LOCKED	1
#define RWSEM_READER_SHIFT	8
/* The readers of a struct rwbase_rt are fewer than this only while a writer waits for them. */
#define RT_WRITER_BIAS		(1U << 30)
#define SB_FREEZE_LEVELS	3
#define SB_FREEZE_COMPLETE	4
/* The largest THREAD_SIZE. */
#define MAX_STACK		65536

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

static void find_reader(struct kt_graph *graph, size_t row, struct kt_object lock, uint64_t count,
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

static void find_owner(struct kt_graph *graph, size_t row, struct kt_object lock,
		       const struct kt_task *waiter)
{
	uint64_t owner = kt_read_or(kt_member(lock, "owner"), 0);
	const struct kt_task *task = kt_tasks_find(graph->sys->tasks, owner & ~OWNER_FLAGS);
	uint64_t count = kt_read_or(kt_member(lock, "count"), 0);

	if (kt_type_is(&lock.type, "rw_semaphore") && !(count & RWSEM_WRITER_LOCKED)) {
		find_reader(graph, row, lock, count >> RWSEM_READER_SHIFT,
			    owner & RWSEM_READER_OWNED ? task : NULL, waiter);
	} else if (task && !is_younger(graph, task, waiter)) {
		kt_held_by(graph, row, task, "held by", KT_RECORDED);
	} else if (owner & ~OWNER_FLAGS && !graph->sys->tasks->damaged) {
		kt_resource_text(graph, row, "state", "is held by a task that has exited");
		kt_table_set(graph->resources, row, "owner_is_gone", KTRACE_COLUMN_BOOL, true);
	}
}

/* From 7.1 on, a lock points at its first waiter, and the list of waiters has no head. */
static struct kt_object first_waiter(struct kt_object lock, const char *tag)
{
	struct kt_object first = kt_member(lock, "first_waiter");

	if (first.status != KT_OBJECT_UNKNOWN)
		return kt_deref(first);
	return kt_container_of(kt_deref(kt_member(lock, "wait_list.next")), tag, "list");
}

static void try_lock(struct kt_graph *graph, const struct lock_type *type, uint64_t address)
{
	struct kt_object lock = kt_struct_at(graph->kernel, type->tag, address), waiter;
	const struct kt_task *first = NULL, *task;
	size_t row = KT_NO_RESOURCE;
	uint64_t owner, unused;

	if (!(kt_read_or(kt_member(lock, type->flags), 0) & type->has_waiters) ||
	    !kt_read(kt_member(lock, "owner"), &owner))
		return;
	/* The memory of an owner that has exited may have been left out of the dump. */
	if (owner & ~OWNER_FLAGS &&
	    kt_space_translate(lock.kernel->space, owner, &unused) == KT_NOT_MAPPED)
		return;
	for (waiter = first_waiter(lock, type->waiter_tag);;) {
		task = kt_task_at(graph, kt_member(waiter, "task"));
		if (!task || task == first || !task->stack ||
		    waiter.address - task->stack >= MAX_STACK ||
		    (kt_has_wait(graph, task) && task->state != 'R') ||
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
	find_owner(graph, row, lock, first);
}

static bool may_be_lock(uint64_t word, const struct kt_task *task)
{
	return (int64_t)word < 0 && word % sizeof(word) == 0 && word - task->stack >= MAX_STACK / 4;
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
		const struct kt_task *owner = kt_tasks_find(
			graph->sys->tasks, kt_read_or(kt_member(lock, "owner"), 0) & ~OWNER_FLAGS);
		uint64_t tail = kt_read_or(kt_member(lock, "osq.tail"), 0);
		bool is_new;
		size_t row;

		if (!may_be_lock(word, task) || !owner || owner == task || !tail ||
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

static uint32_t readers_in_the_way(struct kt_object sem)
{
	uint32_t readers = kt_read_or(kt_member(sem, "rwbase.readers"), 0);

	return readers < RT_WRITER_BIAS ? readers : 0;
}

static const struct kt_task *rt_writer(struct kt_graph *graph, struct kt_object sem)
{
	return kt_tasks_find(graph->sys->tasks,
			     kt_read_or(kt_member(sem, "rwbase.rtmutex.owner"), 0) & ~OWNER_FLAGS);
}

/* A writer first takes the rwsem's rt_mutex, and then waits on no list for the readers to leave. */
static struct kt_object rwsem_of_rt_writer(struct kt_graph *graph, const struct kt_task *task)
{
	g_autoptr(GArray) words = kt_task_words(graph, task);

	for (unsigned int i = 0; i < words->len; i++) {
		struct kt_object sem = kt_struct_at(graph->kernel, "rw_semaphore",
						    g_array_index(words, uint64_t, i));

		if (may_be_lock(sem.address, task) && readers_in_the_way(sem) &&
		    rt_writer(graph, sem) == task)
			return sem;
	}
	return kt_struct_at(graph->kernel, "rw_semaphore", 0);
}

/* With PREEMPT_RT, mutexes and rwsems are built on rt_mutexes. They go by the same names. */
static struct kt_object awaited_rt_lock(struct kt_graph *graph, const struct kt_task *task,
					const char **kind)
{
	struct kt_object lock =
		kt_deref(kt_member(kt_task_object(graph->sys->tasks, task), "pi_blocked_on.lock"));
	struct kt_object mutex = kt_container_of(lock, "mutex", "rtmutex");

	*kind = "rt_mutex";
	if (kt_task_is_in(graph, task, KT_NAMES("rt_mutex_lock*", "*rtlock*", "futex_*")))
		return lock;
	if (kt_task_is_in(graph, task, KT_NAMES("*rwbase_*", "down_[rw]*"))) {
		*kind = "rwsem";
		return kt_exists(lock) ? kt_container_of(lock, "rw_semaphore", "rwbase.rtmutex") :
					 rwsem_of_rt_writer(graph, task);
	}
	if (!kt_exists(mutex))
		return lock;
	*kind = "mutex";
	return mutex;
}

static void describe_rt_lock(struct kt_graph *graph, size_t row, struct kt_object lock,
			     const struct kt_task *waiter)
{
	const struct kt_task *writer = readers_in_the_way(lock) ? rt_writer(graph, lock) : NULL;
	struct kt_object inner = kt_member(lock, "rtmutex|rwbase.rtmutex");

	kt_name_lock(graph, row, !kt_exists(inner) ? "rt_mutex_base" :
		     kt_type_is(&lock.type, "mutex") ? "mutex" : "rw_semaphore", waiter);
	if (writer) {
		kt_table_set(graph->resources, row, "writer", KTRACE_COLUMN_NUMBER, writer->tid);
		find_reader(graph, row, lock, readers_in_the_way(lock), NULL, writer);
	} else {
		find_owner(graph, row, kt_exists(inner) ? inner : lock, waiter);
	}
}

static void find_rt_locks(struct kt_graph *graph)
{
	g_autoptr(GPtrArray) tasks = kt_tasks_in(graph, KT_NAMES("*rt_mutex*", "*rtlock*",
								 "*rwbase_*", "futex_lock_pi"));
	g_autoptr(GHashTable) described = g_hash_table_new(NULL, NULL);

	/* All waiters must be known before a reader is guessed, as they have the address too. */
	for (int pass = 0; pass < 2; pass++) {
		kt_for_each_task(task, tasks) {
			const char *kind;
			struct kt_object lock = awaited_rt_lock(graph, task, &kind);
			size_t row;

			if (!kt_exists(lock) || kt_task_is_in(graph, task, kt_rcu_boosting))
				continue;
			row = kt_resource(graph, kind, lock.address, NULL);
			kt_waits_for(graph, task, row, KT_RECORDED);
			if (pass && g_hash_table_add(described, GSIZE_TO_POINTER(row)))
				describe_rt_lock(graph, row, lock, task);
		}
	}
}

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

static void find_percpu_rwsems(struct kt_graph *graph)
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

			if (may_be_lock(sem.address, task) && is_waiting_on(graph, sem, task))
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
		kt_held_by(graph, row,
			   kt_tasks_find(graph->sys->tasks,
					 kt_read_or(kt_member(sb, "s_umount.owner"), 0) &
						 ~OWNER_FLAGS),
			   "being frozen by", KT_RECORDED);
}

void kt_find_lock_waits(struct kt_graph *graph)
{
	g_auto(kt_walk) all =
		kt_list(kt_variable(graph->kernel, "super_blocks"), "super_block", "s_list");
	g_autoptr(GHashTable) queued = g_hash_table_new(NULL, NULL);

	kt_for_each(sb, &all)
		if (kt_read_or(kt_member(sb, "s_writers.frozen"), 0))
			find_frozen(graph, sb, kt_read_or(kt_member(sb, "s_writers.frozen"), 0));
	find_rt_locks(graph);
	graph->queued = queued;
	for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
		find_sleepers(graph, &types[i]);
		find_spinners(graph, &types[i]);
	}
	graph->queued = NULL;
	find_percpu_rwsems(graph);
}
