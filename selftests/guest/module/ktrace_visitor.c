// SPDX-License-Identifier: GPL-2.0-only
/* Code that comes and goes, and meanwhile gets all the events of ktrace_stress.c. */
#include <linux/module.h>

#include "stress_event.h"

static __target u64 visitor_event(u64 id, u64 sum, const char *text)
{
	return sum;
}

static int __init ktrace_visitor_init(void)
{
	ktrace_stress_visit(visitor_event);
	return 0;
}
module_init(ktrace_visitor_init);

static void __exit ktrace_visitor_exit(void)
{
	ktrace_stress_visit(NULL);
}
module_exit(ktrace_visitor_exit);

MODULE_DESCRIPTION("A probed module for ktrace's stress test to load and unload");
MODULE_LICENSE("GPL");
