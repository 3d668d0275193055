/* SPDX-License-Identifier: GPL-2.0-only */
/* Armed probes by their ftrace sites. Each one's hook starts with its hlist_node. */
#ifndef KTRACE_SITE_TABLE_H
#define KTRACE_SITE_TABLE_H

#include <linux/ftrace.h>
#include <linux/rculist.h>

#include "probe/probe.h"

struct site_table {
	struct hlist_head buckets[1 << 15];
};

static __always_inline struct hlist_head *site_bucket(struct site_table *table,
						      unsigned long address)
{
	/* Functions start 16 bytes apart, and their places are spread well enough. */
	return &table->buckets[(address >> 4) % ARRAY_SIZE(table->buckets)];
}

/*
 * The hooks that may be at @address. hlist_for_each_entry_rcu_notrace() would take two
 * more instructions.
 */
#define for_each_hook(node, table, address)						\
	for (node = rcu_dereference_raw_check(hlist_first_rcu(site_bucket(table, address)));	\
	     node; node = rcu_dereference_raw_check(hlist_next_rcu(node)))

/* For a table that an ftrace_ops of our own serves. */
int site_table_register(struct ftrace_ops *ops);
void site_table_unregister(struct ftrace_ops *ops);
int site_table_arm(struct site_table *table, struct ftrace_ops *ops, struct list_head *group);
void site_table_disarm(struct site_table *table, struct ftrace_ops *ops, struct list_head *group);

#endif
