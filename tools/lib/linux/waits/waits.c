// SPDX-License-Identifier: GPL-2.0-only
#include "callbacks.h"
#include "disks.h"
#include "files.h"
#include "journals.h"
#include "linux/complaints.h"
#include "locks.h"
#include "percpu_rwsems.h"
#include "rcu.h"
#include "rt_locks.h"
#include "running.h"
#include "spinlocks.h"
#include "waits.h"
#include "workqueues.h"

/* Each search for a holder that the kernel does not record reads every stack. */
#define MAX_GUESSES	16

/* A task keeps the first wait that is found for it, so what the kernel records comes first. */
static void (*const finders[])(struct kt_graph *graph) = {
	kt_find_cpu_waits, kt_find_mount_waits, kt_find_disks, kt_find_freeze_waits,
	kt_find_rt_lock_waits, kt_find_lock_waits, kt_find_percpu_rwsem_waits,
	kt_find_page_waits, kt_find_journal_waits, kt_find_work_waits, kt_find_rcu_waits,
	kt_find_callback_waits, kt_find_spinning, kt_find_remote_calls, kt_find_disk_waits,
};

static void note_oops(struct kt_graph *graph)
{
	const struct ktrace_table *log = kt_state_find(graph->sys->state, "log");
	g_autoptr(GArray) complaints = kt_find_complaints(log, ktrace_table_rows(log));
	const struct kt_complaint *oops = kt_first_of_last_oopses(complaints, NULL);
	struct kt_logged_task task;

	if (oops && kt_logged_task(log, oops, &task)) {
		graph->killed_tid = task.tid;
		graph->killed_at = oops->time;
	}
}

void kt_read_waits(struct kt_linux *sys, struct ktrace_table *table)
{
	g_autoptr(GHashTable) rows = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) landmarks = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) stores = g_hash_table_new(NULL, NULL);
	struct kt_graph graph = {
		.sys = sys, .kernel = sys->kernel, .resources = table,
		.tasks = kt_state_table(sys->state, "task"), .rows = rows, .landmarks = landmarks,
		.stores = stores, .guesses = MAX_GUESSES,
	};

	note_oops(&graph);
	for (size_t i = 0; i < G_N_ELEMENTS(finders); i++)
		finders[i](&graph);
}
