// SPDX-License-Identifier: GPL-2.0-only
#include "names.h"
#include "owners.h"
#include "rcu.h"
#include "rt_locks.h"

/* The readers of a struct rwbase_rt are fewer than this only while a writer waits for them. */
#define RT_WRITER_BIAS	(1U << 30)

struct rt_lock {
	struct kt_object object;
	const struct kt_task *waiter;
	size_t row;
};

static uint32_t readers_in_the_way(struct kt_object sem)
{
	uint32_t readers = kt_read_or(kt_member(sem, "rwbase.readers"), 0);

	return readers < RT_WRITER_BIAS ? readers : 0;
}

static const struct kt_task *rt_writer(struct kt_graph *graph, struct kt_object sem)
{
	return kt_owner(graph, kt_member(sem, "rwbase.rtmutex.owner"));
}

/* A writer first takes the rwsem's rt_mutex, and then waits on no list for the readers to leave. */
static struct kt_object rwsem_of_rt_writer(struct kt_graph *graph, const struct kt_task *task)
{
	g_autoptr(GArray) words = kt_task_words(graph, task);

	for (unsigned int i = 0; i < words->len; i++) {
		struct kt_object sem = kt_struct_at(graph->kernel, "rw_semaphore",
						    g_array_index(words, uint64_t, i));

		if (kt_may_be_lock(sem.address, task) && readers_in_the_way(sem) &&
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
		kt_find_reader(graph, row, lock, readers_in_the_way(lock), NULL, writer);
	} else {
		kt_find_owner(graph, row, kt_exists(inner) ? inner : lock, waiter);
	}
}

void kt_find_rt_lock_waits(struct kt_graph *graph)
{
	g_autoptr(GPtrArray) tasks = kt_tasks_in(graph, KT_NAMES("*rt_mutex*", "*rtlock*",
								 "*rwbase_*", "futex_lock_pi"));
	g_autoptr(GArray) locks = g_array_new(false, false, sizeof(struct rt_lock));

	kt_for_each_task(task, tasks) {
		const char *kind;
		struct rt_lock lock = {
			.object = awaited_rt_lock(graph, task, &kind), .waiter = task,
		};
		bool is_new;

		if (!kt_exists(lock.object) || kt_task_is_in(graph, task, kt_rcu_boosting))
			continue;
		lock.row = kt_resource(graph, kind, lock.object.address, &is_new);
		kt_waits_for(graph, task, lock.row, KT_RECORDED);
		if (is_new)
			g_array_append_val(locks, lock);
	}
	/* All waiters must be known before a reader is guessed, as they have the address too. */
	for (unsigned int i = 0; i < locks->len; i++) {
		const struct rt_lock *lock = &g_array_index(locks, struct rt_lock, i);

		describe_rt_lock(graph, lock->row, lock->object, lock->waiter);
	}
}
