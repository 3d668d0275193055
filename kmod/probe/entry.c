// SPDX-License-Identifier: GPL-2.0-only
/*
 * Function entries skip kprobes: one ftrace_ops serves them all, and a hash of
 * addresses finds the probes. That is cheaper for a hit, and a batch of any size
 * patches the kernel once.
 */
#include <linux/ftrace.h>
#include <linux/rculist.h>
#include <linux/slab.h>

#include "probe.h"

#define REMOVE_BATCH	1024

struct hlist_head ktrace_entry_sites[1 << ENTRY_HASH_BITS];

/* PERMANENT: sysctl ftrace_enabled=0 is refused, rather than silencing us. */
static struct ftrace_ops entry_ops = {
	.func = hit_ftrace,
	.flags = FTRACE_OPS_FL_PERMANENT,
};

/*
 * An empty filter would mean every function, and unregistering takes long. So
 * this site stays in the filter for good.
 */
unsigned long ktrace_quiet_site;

static bool site_in_use(unsigned long address)
{
	struct probe *probe;

	hlist_for_each_entry(probe, entry_bucket(address), site)
		if (probe->address == address)
			return true;
	return address == ktrace_quiet_site;
}

/* If this fails, the caller disarms the batch. */
int entry_arm(struct list_head *batch)
{
	unsigned int count = 0;
	unsigned long *sites;
	struct probe *probe;
	int err = 0;

	list_for_each_entry(probe, batch, batch)
		count++;
	sites = kvmalloc_array(count, sizeof(*sites), GFP_KERNEL);
	if (!sites)
		return -ENOMEM;

	count = 0;
	list_for_each_entry(probe, batch, batch) {
		if (!probe->placed || !probe->use_ftrace)
			continue;
		if (!site_in_use(probe->address))
			sites[count++] = probe->address;
		hlist_add_tail_rcu(&probe->site, entry_bucket(probe->address));
		probe->armed = true;
	}
	if (count)
		err = ftrace_set_filter_ips(&entry_ops, sites, count, 0, 0);
	kvfree(sites);
	return err;
}

/* The caller waits for hits under way, and clears probe->armed. */
void entry_disarm(struct list_head *batch)
{
	static unsigned long sites[REMOVE_BATCH];
	unsigned int count = 0;
	struct probe *probe;

	list_for_each_entry(probe, batch, batch) {
		if (probe->armed && probe->use_ftrace) {
			hlist_del_rcu(&probe->site);
			if (!site_in_use(probe->address))
				sites[count++] = probe->address;
		}
		if (count == REMOVE_BATCH || (count && list_is_last(&probe->batch, batch))) {
			/* Should this fail, the sites call a handler that finds no probe. */
			ftrace_set_filter_ips(&entry_ops, sites, count, 1, 0);
			count = 0;
		}
	}
}

int entry_init(void)
{
	static const char * const symbol = "oops_exit";
	int err = judge_ftrace_sites(&symbol, &ktrace_quiet_site, 1);

	if (err)
		return err;
	if (!ktrace_quiet_site) {
		pr_err("ktrace: needs a kernel with CONFIG_KPROBES_ON_FTRACE\n");
		return -EOPNOTSUPP;
	}
	err = ftrace_set_filter_ip(&entry_ops, ktrace_quiet_site, 0, 0) ?:
	      register_ftrace_function(&entry_ops);
	if (err == -EBUSY)
		pr_err("ktrace: needs sysctl kernel.ftrace_enabled=1\n");
	if (err)
		ftrace_free_filter(&entry_ops);
	return err;
}

void entry_exit(void)
{
	unregister_ftrace_function(&entry_ops);
	ftrace_free_filter(&entry_ops);
}
