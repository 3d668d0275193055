// SPDX-License-Identifier: GPL-2.0-only
#include <linux/slab.h>
#include <linux/tracepoint.h>
#include <linux/vmalloc.h>

#include "memory/pages.h"
#include "symbol.h"
#include "under.h"

#define FLAGS_SIZE	(PID_MAX_LIMIT + nr_cpu_ids)

/* The last thread with this id may have died inside. */
static void on_fork(void *data, struct task_struct *parent, struct task_struct *child)
{
	struct under *under = data;

	WRITE_ONCE(under->flags[child->pid], 0);
}

static struct tracepoint *fork_tracepoint(void)
{
	return tracepoint_by_name(NULL, "sched_process_fork");
}

static void under_free(struct under *under)
{
	vfree(under->flags);
	kfree(under);
}

struct under *under_new(void)
{
	struct under *under = kmalloc(sizeof(*under), GFP_KERNEL);
	struct tracepoint *fork = fork_tracepoint();
	int err = -ENOMEM;

	if (!under)
		return ERR_PTR(err);
	under->users = 1;
	under->flags = page_memory.has_room(FLAGS_SIZE) ? vzalloc(FLAGS_SIZE) : NULL;
	if (under->flags)
		err = fork ? tracepoint_probe_register(fork, on_fork, under) : -ENOENT;
	if (!err)
		return under;
	under_free(under);
	return ERR_PTR(err);
}

struct under *under_get(struct under *under)
{
	under->users++;
	return under;
}

void under_put(struct under *under)
{
	if (!under || --under->users)
		return;
	tracepoint_probe_unregister(fork_tracepoint(), on_fork, under);
	tracepoint_synchronize_unregister();
	under_free(under);
}

void under_reset(struct under *under)
{
	memset(under->flags, 0, FLAGS_SIZE);
}
