// SPDX-License-Identifier: GPL-2.0-only
/* The youngest interfaces that ktrace cannot do without. Linux 6.1 has them all. */
#include <linux/ftrace.h>
#include <linux/rethook.h>
#include <linux/slab.h>
#include <net/genetlink.h>

static __used size_t test(struct ftrace_ops *ops, struct genl_family *family)
{
	return ftrace_set_filter_ips(ops, NULL, 0, 0, 0) + kmalloc_size_roundup(1) +
	       family->resv_start_op;
}
