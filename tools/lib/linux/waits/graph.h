/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The table "resource": what tasks wait for. A task's row names the one resource that it waits
 * for. A resource names its "holder", which is a task, or another resource that it is "behind".
 * So each node has at most one successor, and every chain of waits ends in a root or in a cycle.
 */
#ifndef KT_WAITS_GRAPH_H
#define KT_WAITS_GRAPH_H

#include "linux/clocks.h"
#include "linux/stopped.h"
#include "linux/tasks.h"

#define KT_NO_RESOURCE	SIZE_MAX
/* A shorter wait is no sign of a hang. */
#define KT_LONG_WAIT_NS	2000000000ULL

enum kt_certainty { KT_RECORDED, KT_INFERRED };

struct kt_graph {
	struct kt_linux *sys;
	struct kt_kernel *kernel;
	struct ktrace_table *resources, *tasks;
	GHashTable *rows;	/* by kind and address */
	GHashTable *landmarks;	/* from an address that belongs to a resource to its row plus one */
	GHashTable *stores;	/* likewise for a struct gendisk or a struct super_block */
	unsigned int guesses;	/* how many more holders may be searched for */
	uint32_t killed_tid;	/* by the last oops; or 0 */
	uint64_t killed_at;
	GHashTable *queued;	/* locks.c's: the tasks that have been met in a lock's list */
};

/* The row of a resource. @is_new, if given, says whether it has yet to be described. */
size_t kt_resource(struct kt_graph *graph, const char *kind, uint64_t address, bool *is_new);
/* "name" is a noun with no address in it, and "state" is a clause that says what is wrong. */
void kt_resource_text(struct kt_graph *graph, size_t row, const char *column, const char *format,
		      ...) G_GNUC_PRINTF(4, 5);
/* It is wrong in itself, and has been for @age_ns; 0 if that is unknown. */
void kt_resource_is_stuck(struct kt_graph *graph, size_t row, uint64_t age_ns);

static inline bool kt_is_stuck(const struct kt_graph *graph, size_t row)
{
	return kt_cell_or(graph->resources, row, "stuck", false);
}

bool kt_has_wait(const struct kt_graph *graph, const struct kt_task *task);
/* These three do nothing if there is no such task, or if the first node has its successor. */
void kt_waits_for(struct kt_graph *graph, const struct kt_task *task, size_t row,
		  enum kt_certainty certainty);
/* @how is such as "held by". */
void kt_held_by(struct kt_graph *graph, size_t row, const struct kt_task *task, const char *how,
		enum kt_certainty certainty);
void kt_behind(struct kt_graph *graph, size_t row, size_t other, const char *how,
	       enum kt_certainty certainty);

/* The task that @pointer points to, if that has a row; or NULL. */
const struct kt_task *kt_task_at(const struct kt_graph *graph, struct kt_object pointer);
/* How long it has been off its CPU; 0 if it runs. */
uint64_t kt_asleep(const struct kt_graph *graph, const struct kt_task *task);

/* Have each task on a struct wait_queue_head, or on a struct completion, wait for a resource. */
void kt_queue_waits_for(struct kt_graph *graph, struct kt_object queue, size_t row);
void kt_completion_waits_for(struct kt_graph *graph, struct kt_object completion, size_t row);
bool kt_has_waiters(struct kt_object head);

bool kt_task_is_in(const struct kt_graph *graph, const struct kt_task *task,
		   const char *const *functions);
/* The struct kt_task of those that wait for nothing yet, and are in one of @functions. */
GPtrArray *kt_tasks_in(const struct kt_graph *graph, const char *const *functions);
/* The words of its stack, and of its registers if it runs. */
GArray *kt_task_words(const struct kt_graph *graph, const struct kt_task *task);

void kt_add_landmark(struct kt_graph *graph, uint64_t address, size_t row);
size_t kt_landmark(const struct kt_graph *graph, uint64_t address);
/* The first resource of that kind with a landmark on the task's stack. */
size_t kt_find_landmark(const struct kt_graph *graph, const struct kt_task *task, const char *kind);

static inline bool kt_next_task(const GPtrArray *array, const struct kt_task ***next,
				const struct kt_task **task)
{
	if (!array->len || *next == (const struct kt_task **)array->pdata + array->len)
		return false;
	*task = *(*next)++;
	return true;
}

#define kt_for_each_task(task, array) \
	for (const struct kt_task **next = (void *)(array)->pdata, *(task); \
	     kt_next_task(array, &next, &(task));)

/* The largest THREAD_SIZE. */
#define KT_MAX_STACK	65536

/* Could a word from the stack of @task be the address of a lock? */
static inline bool kt_may_be_lock(uint64_t word, const struct kt_task *task)
{
	return (int64_t)word < 0 && word % sizeof(word) == 0 &&
	       word - task->stack >= KT_MAX_STACK / 4;
}

#endif
