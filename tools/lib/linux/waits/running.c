// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "interrupts.h"
#include "linux/stacks.h"
#include "running.h"

#define MAX_CGROUP_DEPTH	64
#define MAX_NAME		64
#define JUST_NOW_NS		(KT_LONG_WAIT_NS / 8)

static const struct kt_task *task_on(struct kt_graph *graph, uint32_t cpu)
{
	const struct kt_task *task =
		kt_tasks_find(graph->sys->tasks, kt_current(graph->kernel, cpu).address);

	return task && task->has_row ? task : NULL;
}

size_t kt_cpu_resource(struct kt_graph *graph, uint32_t cpu)
{
	bool is_new;
	size_t row = kt_resource(graph, "cpu", kt_runqueue(graph->kernel, cpu).address, &is_new);

	if (!is_new)
		return row;
	kt_resource_text(graph, row, "name", "CPU %u", cpu);
	kt_table_set(graph->resources, row, "cpu", KTRACE_COLUMN_NUMBER, cpu);
	kt_find_storm(graph, row, cpu);
	kt_held_by(graph, row, task_on(graph, cpu), "kept by", KT_RECORDED);
	return row;
}

bool kt_has_just_switched(struct kt_graph *graph, uint32_t cpu)
{
	uint64_t arrived =
		kt_read_or(kt_member(kt_current(graph->kernel, cpu), "sched_info.last_arrival"), 0);

	return arrived && arrived + JUST_NOW_NS > graph->sys->now;
}

void kt_cpu_waits_for(struct kt_graph *graph, const struct kt_cpu *cpu, size_t row)
{
	if (task_on(graph, cpu->number))
		kt_waits_for(graph, task_on(graph, cpu->number), row, KT_INFERRED);
	else
		kt_behind(graph, kt_cpu_resource(graph, cpu->number), row, "waiting for",
			  KT_INFERRED);
}

/* Returns KT_NO_RESOURCE unless the task's group, or one above it, has used up its quota. */
static size_t cpu_limit_of(struct kt_graph *graph, struct kt_object task)
{
	struct kt_object queue = kt_deref(kt_member(task, "se.cfs_rq")), group, limit;
	char name[MAX_NAME];
	size_t row;

	if (!kt_read_or(kt_member(queue, "throttle_count"), 0))
		return KT_NO_RESOURCE;
	group = kt_deref(kt_member(queue, "tg"));
	for (int depth = 0; depth < MAX_CGROUP_DEPTH && kt_exists(group); depth++) {
		if (kt_has_waiters(kt_member(group, "cfs_bandwidth.throttled_cfs_rq")))
			break;
		group = kt_deref(kt_member(group, "parent"));
	}
	if (!kt_read_string(kt_member(group, "css.cgroup.kn.name"), name, sizeof(name)))
		return KT_NO_RESOURCE;
	limit = kt_member(group, "cfs_bandwidth");
	row = kt_resource(graph, "cpu limit", group.address, NULL);
	kt_resource_text(graph, row, "name", "the CPU limit of the cgroup %s", name);
	kt_resource_text(graph, row, "object", "%s", name);
	kt_resource_text(graph, row, "state",
			 "allows %" PRIu64 " us in each %" PRIu64 " us, and is overdrawn",
			 kt_read_or(kt_member(limit, "quota"), 0) / 1000,
			 kt_read_or(kt_member(limit, "period"), 0) / 1000);
	return row;
}

/* A CPU that runs a task in the kernel has a tick, which moves its clock on. */
static void find_deaf_cpu(struct kt_graph *graph, const struct kt_cpu *cpu)
{
	struct kt_object base =
		kt_per_cpu(kt_variable(graph->kernel, "hrtimer_bases"), cpu->number);
	uint64_t due = kt_read_or(kt_member(base, "expires_next"), UINT64_MAX),
		 now = graph->sys->monotonic;
	uint64_t clock =
		kt_read_or(kt_member(kt_runqueue(graph->kernel, cpu->number), "clock"), UINT64_MAX);
	uint64_t age = now - MIN(due, now);
	size_t row;

	if (cpu->frames->len && task_on(graph, cpu->number))
		age = MAX(age, graph->sys->now - MIN(clock, graph->sys->now));
	if (age < KT_LONG_WAIT_NS ||
	    !kt_cpu_in_mask(graph->kernel, "__cpu_active_mask", cpu->number))
		return;
	row = kt_cpu_resource(graph, cpu->number);
	kt_resource_text(graph, row, "state", "takes no timer interrupts");
	kt_table_set(graph->resources, row, "deaf", KTRACE_COLUMN_BOOL, true);
	kt_resource_is_stuck(graph, row, age);
}

void kt_find_cpu_waits(struct kt_graph *graph)
{
	kt_for_each_task(task, graph->sys->tasks->all) {
		struct kt_object object = kt_task_object(graph->sys->tasks, task);
		size_t limit;

		if (!task->has_row ||
		    kt_cell_or(graph->tasks, task->row, "runnable_ns", 0) < KT_LONG_WAIT_NS)
			continue;
		limit = cpu_limit_of(graph, object);
		kt_waits_for(graph, task,
			     limit != KT_NO_RESOURCE ?
				     limit :
				     kt_cpu_resource(graph,
						     kt_cell_or(graph->tasks, task->row, "cpu", 0)),
			     KT_RECORDED);
	}
	for (unsigned int i = 0; i < graph->sys->cpus->len; i++) {
		const struct kt_cpu *cpu = graph->sys->cpus->pdata[i];

		find_deaf_cpu(graph, cpu);
		if (kt_stacks_find(graph->sys->stacks, cpu->stack, KT_NAMES("watchdog_timer_fn")) !=
		    KT_NO_FRAME)
			kt_cpu_resource(graph, cpu->number);
	}
	kt_find_flooded_cpus(graph, kt_cpu_resource);
}

static bool is_in(struct kt_graph *graph, const struct kt_cpu *cpu, const char *const *functions)
{
	return kt_stacks_find(graph->sys->stacks, cpu->stack, functions) != KT_NO_FRAME;
}

/* A call stays in its CPU's queue until that takes the interrupt, and in cur_csd while it runs. */
static bool owes_a_call(struct kt_graph *graph, const struct kt_cpu *cpu)
{
	struct kt_object queue =
		kt_per_cpu(kt_variable(graph->kernel, "call_single_queue"), cpu->number);

	return kt_read_or(kt_member(queue, "first"), 0) ||
	       is_in(graph, cpu, KT_NAMES("*flush_smp_call_function_queue"));
}

/*
 * Returns NULL if there is no CPU that @caller can be waiting for. One that is stuck comes first.
 */
static const struct kt_cpu *late_cpu(struct kt_graph *graph, const struct kt_cpu *caller,
				     bool stopping)
{
	const struct kt_cpu *found = NULL;

	for (unsigned int i = 0; i < graph->sys->cpus->len; i++) {
		const struct kt_cpu *cpu = graph->sys->cpus->pdata[i];

		if (cpu == caller || kt_has_just_switched(graph, cpu->number) ||
		    !kt_cpu_in_mask(graph->kernel, "__cpu_active_mask", cpu->number) ||
		    (stopping ? is_in(graph, cpu, KT_NAMES("multi_cpu_stop")) :
				!owes_a_call(graph, cpu)))
			continue;
		if (!found || kt_is_stuck(graph, kt_cpu_resource(graph, cpu->number)))
			found = cpu;
	}
	return found;
}

void kt_find_remote_calls(struct kt_graph *graph)
{
	g_autoptr(GPtrArray) stoppers = kt_tasks_in(graph, KT_NAMES("stop_machine*", "stop_cpus"));
	const struct kt_cpu *late[2] = { NULL };

	for (unsigned int i = 0; i < graph->sys->cpus->len; i++) {
		const struct kt_cpu *cpu = graph->sys->cpus->pdata[i];
		bool stopping = is_in(graph, cpu, KT_NAMES("multi_cpu_stop"));
		size_t row;

		if (!stopping &&
		    !is_in(graph, cpu,
			   KT_NAMES("smp_call_function_single", "smp_call_function_many*")))
			continue;
		if (!late[stopping] || late[stopping] == cpu)
			late[stopping] = late_cpu(graph, cpu, stopping);
		if (!late[stopping])
			continue;
		row = kt_resource(graph, stopping ? "stop_machine" : "call", late[stopping]->number,
				  NULL);
		kt_resource_text(graph, row, "name", "%s",
				 stopping ? "stop_machine()" : "a call on another CPU");
		kt_behind(graph, row, kt_cpu_resource(graph, late[stopping]->number),
			  "not answered by", KT_INFERRED);
		kt_cpu_waits_for(graph, cpu, row);
		if (!stopping)
			continue;
		kt_for_each_task(task, stoppers)
			kt_waits_for(graph, task, row, KT_INFERRED);
	}
}
