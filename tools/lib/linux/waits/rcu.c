// SPDX-License-Identifier: GPL-2.0-only
#include "rcu.h"
#include "running.h"
#include "users.h"

#define RCU_SEQ_STATE_MASK	3
#define MAX_NODES		1024

const char *const kt_rcu_boosting[] = { "rcu_boost*", NULL };

/*
 * A leaf lists the readers that were switched out, and has a bit for each CPU that owes a report.
 */
static void search_leaf(struct kt_graph *graph, size_t row, struct kt_object node, bool by_cpu)
{
	uint64_t entry = kt_read_or(kt_member(node, "gp_tasks"), 0) ?:
				 kt_read_or(kt_member(node, "exp_tasks"), 0);
	uint64_t mask = kt_read_or(kt_member(node, "qsmask"), 0) |
			kt_read_or(kt_member(node, "expmask"), 0);
	struct kt_object task = kt_container_of(kt_struct_at(graph->kernel, "list_head", entry),
						"task_struct", "rcu_node_entry");

	if (!by_cpu && kt_exists(task))
		kt_held_by(graph, row, kt_tasks_find(graph->sys->tasks, task.address),
			   "held up inside rcu_read_lock() by", KT_RECORDED);
	if (by_cpu && mask)
		kt_behind(graph, row,
			  kt_cpu_resource(graph, (kt_read_or(kt_member(node, "grplo"), 0) +
						  __builtin_ctzll(mask)) %
							 KT_MAX_CPUS),
			  "held up by", KT_RECORDED);
}

static void find_blocker(struct kt_graph *graph, size_t row, struct kt_object state)
{
	struct kt_object nodes = kt_member(state, "node");
	const struct kt_task *kthread = kt_task_at(graph, kt_member(state, "gp_kthread"));
	uint64_t count =
		kt_exists(nodes) ? kt_read_or(kt_variable(graph->kernel, "rcu_num_nodes"), 1) : 0;
	uint64_t leaves = kt_read_or(kt_variable(graph->kernel, "rcu_num_lvls"), 1) - 1;

	/* Idle CPUs owe their reports too, until the thread makes those for them. */
	if (kthread && kt_has_wait(graph, kthread))
		kt_held_by(graph, row, kthread, "run by", KT_RECORDED);
	for (int by_cpu = 0; by_cpu < 2; by_cpu++)
		for (uint64_t i = 0; i < MIN(count, MAX_NODES); i++)
			if (kt_read_or(kt_member(kt_element(nodes, i), "level"), 0) == leaves)
				search_leaf(graph, row, kt_element(nodes, i), by_cpu);
}

/* The per-CPU data of a struct srcu_struct points back to it. Returns 0 if there is none. */
static uint64_t srcu_on_stack(struct kt_graph *graph, const struct kt_task *task)
{
	g_autoptr(GArray) words = kt_task_words(graph, task);

	for (unsigned int i = 0; i < words->len; i++) {
		uint64_t word = g_array_index(words, uint64_t, i);
		struct kt_object data =
			kt_member(kt_struct_at(graph->kernel, "srcu_struct", word), "sda");

		if (word && kt_read_or(kt_member(kt_per_cpu(kt_deref(data), 0), "ssp"), 0) == word)
			return word;
	}
	return 0;
}

/* SRCU only counts its readers. */
static void find_srcu_waits(struct kt_graph *graph)
{
	g_autoptr(GPtrArray) tasks = kt_tasks_in(graph, KT_NAMES("*synchronize_srcu*"));

	kt_for_each_task(task, tasks) {
		uint64_t srcu = srcu_on_stack(graph, task);
		bool is_new;
		size_t row = kt_resource(graph, "srcu", srcu, &is_new);

		kt_waits_for(graph, task, row, KT_RECORDED);
		if (!is_new)
			continue;
		kt_resource_text(graph, row, "name", "an SRCU grace period");
		kt_resource_text(graph, row, "state", "waits for a reader, which may be one of the tasks that wait behind it");
		if (srcu && kt_asleep(graph, task) >= KT_LONG_WAIT_NS / 2)
			kt_held_by(graph, row,
				   kt_guess_holder(graph, row, srcu, kt_asleep(graph, task), NULL),
				   "held up inside srcu_read_lock() by", KT_INFERRED);
	}
}

void kt_find_rcu_waits(struct kt_graph *graph)
{
	g_autoptr(GPtrArray) tasks =
		kt_tasks_in(graph, KT_NAMES("synchronize_rcu", "synchronize_rcu_normal",
					    "synchronize_rcu_expedited", "synchronize_net",
					    "rcu_barrier", "rcu_exp_wait_wake", "rcu_sync_enter"));
	g_autoptr(GPtrArray) boosters = kt_tasks_in(graph, kt_rcu_boosting);
	struct kt_object state = kt_variable(graph->kernel, "rcu_state");
	uint64_t age = 0, start;
	size_t row;

	find_srcu_waits(graph);
	if (kt_read_or(kt_member(state, "gp_seq"), 0) & RCU_SEQ_STATE_MASK &&
	    kt_read(kt_member(state, "gp_start"), &start))
		age = kt_jiffies_age(graph->sys, start);
	if (!tasks->len && age < KT_LONG_WAIT_NS)
		return;
	row = kt_resource(graph, "rcu", state.address, NULL);
	kt_resource_text(graph, row, "name", "an RCU grace period");
	if (age >= KT_LONG_WAIT_NS)
		kt_resource_is_stuck(graph, row, age);
	kt_for_each_task(task, tasks)
		kt_waits_for(graph, task, row, KT_RECORDED);
	kt_for_each_task(task, boosters)
		if (task->state == 'D')
			kt_waits_for(graph, task, row, KT_RECORDED);
	find_blocker(graph, row, state);
}
