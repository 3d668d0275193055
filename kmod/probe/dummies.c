// SPDX-License-Identifier: GPL-2.0-only
/*
 * These are places for hooks, such as those that overhead.c times. Only they are built for ftrace.
 */
#include <linux/compiler.h>

#include "dummies.h"

noinline void ktrace_dummy_entry(void)
{
	barrier();
}

noinline void ktrace_dummy_return(void)
{
	barrier();
}
