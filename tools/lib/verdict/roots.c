// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "arch/arch.h"
#include "ending.h"
#include "history.h"
#include "linux/stopped.h"
#include "roots.h"
#include "scan.h"
#include "values.h"

#define MAX_CYCLE_NAMES	4

struct root {
	struct kt_finding *finding;
	struct kt_inquiry *inquiry;
	const struct kt_chains *chains;
	const struct kt_hang *hang;
	uint32_t held;		/* the resource that leads to the root; or KT_NO_NODE */
	uint32_t cause;		/* likewise, but for any CPU in between */
};

const char *kt_node_name(struct kt_inquiry *inquiry, uint32_t node)
{
	const struct ktrace_task *task = kt_node_task(inquiry->chains, node);

	return task ? kt_text(inquiry, "%s:%u", task->comm, task->tid) :
		      kt_node_text(inquiry->chains, node, "name") ?: "?";
}

/*
 * The name of a resource for a title: with no path, cgroup, server, process or number of a build.
 */
static const char *plain_name(const struct root *root, uint32_t node)
{
	static const struct {
		const char *pattern, *replacement;
	} cuts[] = {
		{ "^(i_rwsem|invalidate_lock|i_mmap_rwsem|a locked page|the writeback) of .*",
		  "\\1 of a file" },
		{ "^mmap_lock of .*", "mmap_lock of a process" },
		{ "the (frozen )?(\\S+) file system at .*", "a \\1\\2 file system" },
		{ " of the cgroup .*", " of a cgroup" },
		{ "^the NFS server .*", "an NFS server" },
		{ "CPU \\d+$", "a CPU" },
		{ "\\.\\d+\\b|\\+?0x[0-9a-f]+| at offset \\d+", "" },
	};
	const char *name = kt_keep(root->inquiry,
				   g_utf8_make_valid(kt_node_name(root->inquiry, node), -1));

	for (size_t i = 0; i < G_N_ELEMENTS(cuts); i++) {
		g_autoptr(GRegex) regex = g_regex_new(cuts[i].pattern, G_REGEX_DOTALL, 0, NULL);

		name = kt_keep(root->inquiry,
			       g_regex_replace(regex, name, -1, 0, cuts[i].replacement, 0, NULL));
	}
	return name;
}

static const struct ktrace_cpu *cpu_where(const struct root *root, const struct ktrace_task *task,
					  uint64_t number)
{
	const struct ktrace_report *report = root->inquiry->report;

	if (report->where && (task ? report->where->task == task : report->where->number == number))
		return report->where;
	for (const struct ktrace_cpu *const *cpu = report->cpus; *cpu; cpu++)
		if (task ? (*cpu)->task == task : (*cpu)->number == number)
			return *cpu;
	return NULL;
}

/* A running kernel gives no backtrace of a CPU, but its watchdog has logged one. */
static struct kt_scene *scene_of(const struct root *root, uint32_t node)
{
	const struct ktrace_task *task = kt_node_task(root->chains, node);
	const struct ktrace_cpu *cpu =
		cpu_where(root, task, kt_node_number(root->chains, node, "cpu"));
	const struct ktrace_chain *chain = cpu	? cpu->chain :
					   task ? task->chain :
						  &(struct ktrace_chain){ 0 };
	const struct kt_complaint *trouble = root->inquiry->trouble;

	root->finding->on_panic_cpu |= cpu && cpu == root->inquiry->report->where &&
				       chain->nr_frames;
	if (!chain->nr_frames && root->hang->is_named && trouble->class == KT_LOCKUP)
		return kt_scene_of(root->inquiry, trouble);
	return kt_scene_of_chain(root->inquiry, chain);
}

static void tell_waiters(const struct root *root)
{
	const struct kt_hang *hang = root->hang;
	const char *age = kt_duration(root->inquiry, hang->age),
		   *ending = kt_ending_text(root->inquiry);

	if (hang->nr_waiters && hang->age)
		kt_say(root->finding, "%u task%s behind that, %sfor %s%s%s.", hang->nr_waiters,
		       hang->nr_waiters > 1 ? "s have waited" : " has waited",
		       hang->nr_waiters > 1 ? "the first " : "", age,
		       ending && !hang->is_named ? ", until " : "",
		       ending && !hang->is_named ? ending : "");
	else if (hang->age)
		kt_say(root->finding, "That has lasted for %s.", age);
}

static void judge_cycle(const struct root *root)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autoptr(GString) places = g_string_new(NULL);
	const struct kt_chains *chains = root->chains;
	uint32_t node = root->hang->root, nr_tasks = 0;
	g_autofree char *list = NULL;

	do {
		const char *name = kt_node_name(root->inquiry, node);
		bool is_cpu = kt_node_is(chains, node, "cpu");

		if (chains->nodes[node].inferred)
			kt_only_likely(root->finding);
		if (kt_node_task(chains, node) ||
		    (is_cpu && !kt_node_task(chains, chains->nodes[node].next))) {
			if (nr_tasks++ < MAX_CYCLE_NAMES)
				g_string_append_printf(places, "%s%s%s", places->len ? " and " : "",
						       name, kt_in_culprit(scene_of(root, node)));
		} else if (!is_cpu && names->len < MAX_CYCLE_NAMES &&
			   !(kt_node_is(chains, node, "work") &&
			     kt_node_is(chains, chains->nodes[node].next, "work")) &&
			   !g_ptr_array_find_with_equal_func(names, plain_name(root, node),
							     g_str_equal, NULL)) {
			g_ptr_array_add(names, (void *)plain_name(root, node));
		}
		node = chains->nodes[node].next;
	} while (node != root->hang->root);
	g_ptr_array_sort(names, kt_compare_strings);
	g_ptr_array_add(names, NULL);
	list = g_strjoinv(" and ", (char **)names->pdata);
	kt_title(root->finding, "deadlock", "Deadlock over %s", list);
	if (nr_tasks > MAX_CYCLE_NAMES)
		g_string_append_printf(places, " and %u more", nr_tasks - MAX_CYCLE_NAMES);
	kt_say(root->finding, "%s %s.", places->str,
	       nr_tasks == 1 ? "waits for itself" : "wait for each other");
}

static bool is_in_user_space(const struct kt_scene *scene)
{
	return kt_find_frame(scene, kt_idling_calls) != UINT32_MAX ||
	       !g_strcmp0(scene->chain.note, KT_IN_USER_MODE);
}

static const char *policy_of(const struct root *root, uint32_t node)
{
	const char *policy = ktrace_table_text(root->chains->task_table, node, "policy");

	return policy ? kt_text(root->inquiry, " with %s %u", policy,
				(unsigned int)kt_node_number(root->chains, node, "priority")) : "";
}

static void judge_cpu_hog(const struct root *root, const struct ktrace_task *task,
			  const struct kt_scene *scene)
{
	uint32_t node = root->hang->root;
	const char *name = kt_node_name(root->inquiry, node), *policy = policy_of(root, node);
	const char *cpu = kt_node_name(root->inquiry, root->held);
	bool is_deaf = kt_node_number(root->chains, root->held, "deaf");
	bool locked_up = is_deaf ||
			 (root->hang->is_named && root->inquiry->trouble->class == KT_LOCKUP);
	uint64_t running = kt_node_number(root->chains, node, "running_ns");

	if (*policy && !locked_up) {
		kt_title(root->finding, "starvation", "A real-time task, %s, starves a CPU",
			 task->comm);
		kt_say(root->finding, "%s runs%s on %s, %s.", name, policy, cpu,
		       *kt_in_culprit(scene) ?
			       kt_text(root->inquiry, "just now%s", kt_in_culprit(scene)) :
		       is_in_user_space(scene) ? "in user mode" :
						 "and does not give it up");
		kt_blame_policy(root->finding, task->tid);
	} else if (!locked_up && running < KT_SECOND) {
		kt_only_likely(root->finding);
		kt_title(root->finding, "starvation", "A CPU is overloaded");
		kt_say(root->finding,
		       "%s has more runnable tasks than it can serve, and now runs %s.", cpu, name);
		kt_tell_growth(root->finding, "runnable", NULL);
	} else {
		kt_title(root->finding, "lockup", "A CPU is stuck%s", kt_in_culprit(scene));
		kt_identify_by_caller(root->finding, scene);
		if (scene->context)
			kt_say(root->finding,
			       "%s does not get out of %s%s%s, and has only interrupted %s.", cpu,
			       kt_context_name(scene->context), scene->callback ? ", from " : "",
			       scene->callback ?: "", name);
		else
			kt_say(root->finding,
			       "%s loops in the kernel on %s%s, and does not give it up.",
			       name, cpu, is_deaf ? " with interrupts off" : "");
	}
}

/* Such as "sleeps in f [m]". */
static const char *doing(const struct root *root, const struct ktrace_task *task,
			 const struct kt_scene *scene)
{
	if (ktrace_table_text(root->chains->task_table, task->row, "frozen_by") &&
	    g_ascii_toupper(task->state) != 'T')
		return "is frozen with its cgroup";
	if (task->state == 'Z' || task->state == 'X')
		return "has exited";
	if (task->state == 'T' || task->state == 't')
		return "is stopped";
	if (is_in_user_space(scene))
		return kt_node_is(root->chains, root->cause, "fuse") ?
			       "does not read its requests" :
			       "has returned to user space";
	return kt_text(root->inquiry, "%s%s", task->state == 'R' ? "runs" : "sleeps",
		       kt_in_culprit(scene));
}

static void blame_for_task(const struct root *root, const struct ktrace_task *task,
			   const struct kt_scene *scene)
{
	if (task->state == 'T')
		kt_blame_change(root->finding, "signal", kt_text(root->inquiry, "%u", task->pid),
				"SIGSTOP");
	else
		kt_blame_cgroup_file(root->finding,
				     ktrace_table_text(root->chains->task_table, task->row, "frozen_by"),
				     "cgroup.freeze");
	if (!is_in_user_space(scene))
		kt_blame_call_path(root->finding, &scene->chain, scene->culprit, scene->nr_own,
				   task->tid);
}

static void judge_task(const struct root *root, const struct ktrace_task *task)
{
	static const char *const locks[] = { "mutex",	     "rwsem",	 "rt_mutex",
					     "percpu rwsem", "spinlock", "rwlock",
					     "page",	     "lock",	 NULL };
	const struct kt_scene *scene = scene_of(root, root->hang->root);
	const char *kind = kt_node_text(root->chains, root->cause, "kind") ?: "",
		   *what = doing(root, task, scene);
	const char *name = kt_node_name(root->inquiry, root->hang->root);
	const char *cause = root->cause == KT_NO_NODE ? NULL : plain_name(root, root->cause);
	const char *freezer = ktrace_table_text(root->chains->task_table, task->row, "frozen_by");
	bool on_cpu = kt_node_is(root->chains, root->held, "cpu");

	if (on_cpu && !(!strcmp(kind, "rcu") && is_in_user_space(scene) &&
			!*policy_of(root, root->hang->root))) {
		judge_cpu_hog(root, task, scene);
	} else {
		if (!strcmp(kind, "srcu"))
			kt_title(root->finding, "rcu-stall", "A task inside srcu_read_lock() %s",
				 what);
		else if (!strcmp(kind, "rcu"))
			kt_title(root->finding, "rcu-stall", "A task inside rcu_read_lock() %s",
				 what);
		else if (g_strv_contains(locks, kind))
			kt_title(root->finding, "lock-held", "%s is held by a task that %s",
				 kt_capital(root->inquiry, cause), what);
		else if (!strcmp(kind, "fuse"))
			kt_title(root->finding, "stuck-io", "The daemon of %s %s", cause, what);
		else
			kt_title(root->finding, task->state == 'R' ? "lockup" : "stuck-task",
				 "%s %s",
				 !strcmp(kind, "work") ? kt_capital(root->inquiry, cause) :
							 "A task",
				 what);
		kt_say(root->finding, "%s %s%s%s%s.", name, what,
		       task->state != 'R' && task->asleep_ns ? ", and has not run for " : "",
		       task->state != 'R' && task->asleep_ns ?
			       kt_duration(root->inquiry, task->asleep_ns) :
			       "",
		       task->state == 'D' ? "; the kernel does not record who should wake it" : "");
	}
	if (freezer)
		kt_because(root->finding, "the cgroup of %s is %s", name, freezer);
	blame_for_task(root, task, scene);
	if (strstr(what, " in ") && !on_cpu)
		kt_identify_by_caller(root->finding, scene);
	if ((!cause && !on_cpu) || task->state == 'D')
		kt_only_likely(root->finding);
	if (kt_path_of(scene) && !is_in_user_space(scene))
		kt_because(root->finding, "the path of %s is %s%s", name, kt_path_of(scene),
			   kt_module_remark(scene));
}

static void tell_oops(const struct root *root)
{
	const struct kt_complaint *oops = kt_first_of_last_oopses(root->inquiry->complaints, NULL);
	const struct kt_scene *scene = oops ? kt_scene_of(root->inquiry, oops) : NULL;

	if (scene && oops->time < root->inquiry->end)
		kt_say(root->finding, "That may be %s:%u, which an oops%s killed %s before.",
		       scene->comm ?: "a task", scene->tid, kt_in_culprit(scene),
		       kt_duration(root->inquiry, root->inquiry->end - oops->time));
}

/* A program may serve such a disk. */
static void tell_stopped_task(const struct root *root)
{
	for (uint32_t node = 0; node < root->chains->nr_tasks; node++) {
		if (g_ascii_toupper(root->chains->tasks[node]->state) != 'T')
			continue;
		kt_because(root->finding, "%s is stopped, and may be its server",
			   kt_node_name(root->inquiry, node));
		return;
	}
}

static void blame_for_resource(const struct root *root, uint32_t node)
{
	const char *object = kt_node_text(root->chains, node, "object");

	if (kt_node_is(root->chains, node, "freeze")) {
		kt_blame_change(root->finding, "freeze", object, NULL);
	} else if (kt_node_is(root->chains, node, "io limit")) {
		kt_blame_cgroup_file(root->finding, object, "io.max");
	} else if (kt_node_is(root->chains, node, "cpu limit")) {
		kt_blame_cgroup_file(root->finding, object, "cpu.max");
	} else if (kt_node_is(root->chains, node, "irq")) {
		kt_tell_growth(root->finding, "irqs", NULL);
	} else if (kt_node_is(root->chains, node, "disk")) {
		if (kt_node_number(root->chains, node, "halted"))
			kt_blame_change(root->finding, "suspend",
					kt_node_text(root->chains, node, "alias"), NULL);
		kt_tell_disk_history(root->finding, kt_node_name(root->inquiry, node));
	}
}

static void judge_resource(const struct root *root)
{
	static const struct {
		const char *kind, *finding, *title;
	} kinds[] = {
		{ "disk", "stuck-io", "Stuck I/O on" },
		{ "io limit", "stuck-io", "Tasks are held back by" },
		{ "server", "stuck-io", "No answer from" },
		{ "fuse", "stuck-io", "No answer from" },
		{ "page", "stuck-io", "A long wait for" },
		{ "writeback", "stuck-io", "A long wait for" },
		{ "freeze", "frozen-fs", "Writers wait for" },
		{ "irq", "irq-storm", "A storm on" },
		{ "cpu limit", "starvation", "Tasks are held back by" },
		{ "rcu", "rcu-stall", "No end to" },
		{ "memory", "oom", "A long wait for" },
		{ "work", "stuck-task", "Nothing runs" },
		{ "workqueue", "stuck-task", "No end to" },
		{ "srcu", "rcu-stall", "No end to" },
	};
	uint32_t node = root->hang->root;
	const char *name = kt_node_name(root->inquiry, node),
		   *state = kt_node_text(root->chains, node, "state");
	bool is_halted = kt_node_is(root->chains, node, "disk") &&
			 kt_node_number(root->chains, node, "halted");
	size_t i = 0;

	while (i < G_N_ELEMENTS(kinds) && !kt_node_is(root->chains, node, kinds[i].kind))
		i++;
	if (is_halted)
		kt_title(root->finding, "stuck-io", "%s %s", name, state ?: "is halted");
	else if (i < G_N_ELEMENTS(kinds))
		kt_title(root->finding, kinds[i].finding, "%s %s", kinds[i].title,
			 plain_name(root, node));
	else if (kt_node_number(root->chains, node, "owner_is_gone"))
		kt_title(root->finding, "lock-held", "%s is held by a task that has exited",
			 kt_capital(root->inquiry, plain_name(root, node)));
	else
		kt_title(root->finding, "lock-held", "%s is not released",
			 kt_capital(root->inquiry, plain_name(root, node)));
	if (!kt_node_number(root->chains, node, "halted") &&
	    !kt_node_is(root->chains, node, "freeze") &&
	    !kt_node_number(root->chains, node, "owner_is_gone"))
		kt_only_likely(root->finding);
	if (is_halted)
		kt_say(root->finding, "All I/O to %s is held back until that ends.", name);
	else
		kt_say(root->finding, "%s %s.", kt_capital(root->inquiry, name),
		       state ?: "has no holder that the kernel records");
	if (kt_node_number(root->chains, node, "owner_is_gone"))
		tell_oops(root);
	blame_for_resource(root, node);
	if (kt_node_text(root->chains, node, "alias"))
		kt_because(root->finding, "%s is /dev/mapper/%s", name,
			   kt_node_text(root->chains, node, "alias"));
	if (g_str_has_prefix(name, "nbd") || g_str_has_prefix(name, "ublk"))
		tell_stopped_task(root);
	if (kt_node_task(root->chains, root->held) && kt_path_of(scene_of(root, root->held)))
		kt_because(root->finding, "the path of %s is %s%s",
			   kt_node_name(root->inquiry, root->held),
			   kt_path_of(scene_of(root, root->held)),
			   kt_module_remark(scene_of(root, root->held)));
}

/* An idle task has no row, so an interrupt that has stopped it ends its chain at the CPU. */
static void judge_cpu(const struct root *root)
{
	const struct kt_scene *scene = scene_of(root, root->hang->root);
	const char *name = kt_node_name(root->inquiry, root->hang->root);

	if (scene->context) {
		kt_title(root->finding, "lockup", "A CPU is stuck%s", kt_in_culprit(scene));
		kt_identify_by_caller(root->finding, scene);
		kt_say(root->finding, "%s does not get out of %s%s%s.", name,
		       kt_context_name(scene->context), scene->callback ? ", from " : "",
		       scene->callback ?: "");
		kt_because(root->finding, "its path is %s%s", kt_path_of(scene) ?: "unknown",
			   kt_module_remark(scene));
		return;
	}
	kt_only_likely(root->finding);
	kt_title(root->finding, "lockup", "An idle CPU does not wake");
	kt_say(root->finding,
	       "%s has work and is idle, as after a lost interrupt or while a hypervisor does not run it.",
	       name);
}

void kt_judge_root(struct kt_finding *finding, const struct kt_hang *hang)
{
	const struct kt_chains *chains = finding->inquiry->chains;
	struct root root = { finding, finding->inquiry, chains, hang, KT_NO_NODE, KT_NO_NODE };
	bool is_guess = false;

	for (uint32_t node = hang->start; chains->nodes[node].depth;
	     node = chains->nodes[node].next) {
		is_guess |= chains->nodes[node].inferred && !kt_node_task(chains, node) &&
			    chains->nodes[node].depth <= 2;
		if (!kt_node_is(chains, node, "cpu") || kt_node_task(chains, root.cause))
			root.cause = kt_node_is(chains, node, "cpu") ? KT_NO_NODE : node;
		root.held = node;
	}
	/* A halted disk and a CPU that takes no interrupts are wrong whoever waits for them. */
	if (is_guess && !kt_node_number(chains, hang->root, "halted") &&
	    !kt_node_number(chains, root.held, "deaf"))
		kt_only_likely(finding);
	if (chains->nodes[hang->root].in_cycle)
		judge_cycle(&root);
	else if (kt_node_task(chains, hang->root))
		judge_task(&root, kt_node_task(chains, hang->root));
	else if (kt_node_is(chains, hang->root, "cpu"))
		judge_cpu(&root);
	else
		judge_resource(&root);
	tell_waiters(&root);
}
