// SPDX-License-Identifier: GPL-2.0-only
/*
 * Function entries skip kprobes: one ftrace_ops serves them all, and a hash of
 * addresses finds the probes. That is cheaper for a hit, and a batch of any size
 * patches the kernel once.
 */
#include <linux/ftrace.h>
#include <linux/rculist.h>
#include <linux/slab.h>

#include "compat/quirks.h"
#include "ftrace.h"
#include "ftrace_site.h"
#include "kprobe.h"
#include "probe/hit.h"
#include "site.h"

#define REMOVE_BATCH	1024

/* Of the probes that are armed. A probe's hook is its node. */
static struct hlist_head sites[1 << 15];

static __always_inline struct hlist_head *bucket(unsigned long address)
{
	/* Functions start 16 bytes apart, and their places are spread well enough. */
	return &sites[(address >> 4) % ARRAY_SIZE(sites)];
}

/* hlist_for_each_entry_rcu_notrace() would take two more instructions. */
#define for_each_hook(node, address)						\
	for (node = rcu_dereference_raw_check(hlist_first_rcu(bucket(address))); node;	\
	     node = rcu_dereference_raw_check(hlist_next_rcu(node)))

static void hit_ftrace(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
		       struct ftrace_regs *fregs)
{
	struct pt_regs *regs = quirk_ftrace_regs(fregs);
	struct hlist_node *node;

	preempt_disable_notrace();
	for_each_hook(node, ip)
		if (likely(hook_probe(node)->address == ip))
			hit(hook_probe(node), regs, regs, 0);
	preempt_enable_notrace();
}

/* PERMANENT: sysctl ftrace_enabled=0 is refused, rather than silencing us. */
static struct ftrace_ops entry_ops = {
	.func = hit_ftrace,
	.flags = FTRACE_OPS_FL_PERMANENT,
};

/*
 * An empty filter would mean every function, and unregistering takes long. So the
 * quiet site stays in the filter for good.
 */
static bool site_in_use(unsigned long address)
{
	struct hlist_node *node;

	for_each_hook(node, address)
		if (hook_probe(node)->address == address)
			return true;
	return address == ftrace_quiet_site;
}

static int ftrace_place(struct probe *probe, unsigned long address, struct netlink_ext_ack *extack)
{
	unsigned long site;
	int err;

	if (probe->needs_all_registers)
		return ATTACH_DECLINED;
	err = site_find_ftrace(probe, address, &site, extack);
	if (err || !site)
		return err ?: ATTACH_DECLINED;
	probe->address = site;
	return 0;
}

static void ftrace_unplace(struct list_head *group)
{
	site_release_trials();
}

static int ftrace_arm(struct list_head *group)
{
	unsigned long *addresses;
	unsigned int count = 0;
	struct probe *probe;
	int err = 0;

	site_release_trials();
	list_for_each_entry(probe, group, group)
		count++;
	addresses = kvmalloc_array(count, sizeof(*addresses), GFP_KERNEL);
	if (!addresses)
		return -ENOMEM;

	count = 0;
	list_for_each_entry(probe, group, group) {
		if (!site_in_use(probe->address))
			addresses[count++] = probe->address;
		hlist_add_tail_rcu(probe_hook(probe), bucket(probe->address));
		probe->armed = true;
	}
	if (count)
		err = ftrace_set_filter_ips(&entry_ops, addresses, count, 0, 0);
	kvfree(addresses);
	return err;
}

static void ftrace_disarm(struct list_head *group)
{
	static unsigned long addresses[REMOVE_BATCH];
	unsigned int count = 0;
	struct probe *probe;

	list_for_each_entry(probe, group, group) {
		hlist_del_rcu(probe_hook(probe));
		if (!site_in_use(probe->address))
			addresses[count++] = probe->address;
		if (count == REMOVE_BATCH || (count && list_is_last(&probe->group, group))) {
			/* Should this fail, the sites call a handler that finds no probe. */
			ftrace_set_filter_ips(&entry_ops, addresses, count, 1, 0);
			count = 0;
		}
	}
}

static enum ktrace_attach ftrace_kind(const struct probe *probe)
{
	return KTRACE_ATTACH_FTRACE;
}

static enum stack_start ftrace_stack_start(const struct probe *probe)
{
	return stack_start_at(KTRACE_FRAME_NONE);
}

const struct attach_ops ftrace_attach = {
	.hook_size = sizeof(struct hlist_node),
	.fallback = &kprobe_attach,
	.sources = SOURCES_COMMON | BIT(KTRACE_SRC_REGISTER),
	.max_args = KTRACE_MAX_ARG_WORDS,
	.stack_start = ftrace_stack_start,
	.word = kprobe_word,
	.place = ftrace_place,
	.unplace = ftrace_unplace,
	.arm = ftrace_arm,
	.disarm = ftrace_disarm,
	.kind = ftrace_kind,
};

int ftrace_attach_init(void)
{
	int err = ftrace_set_filter_ip(&entry_ops, ftrace_quiet_site, 0, 0) ?:
		  register_ftrace_function(&entry_ops);

	if (err == -EBUSY)
		pr_err("ktrace: needs sysctl kernel.ftrace_enabled=1\n");
	if (err)
		ftrace_free_filter(&entry_ops);
	return err;
}

void ftrace_attach_exit(void)
{
	unregister_ftrace_function(&entry_ops);
	ftrace_free_filter(&entry_ops);
}
