// SPDX-License-Identifier: GPL-2.0-only
/* The name of system_unbound_wq from 6.17 on. */
#include <linux/workqueue.h>

static __used void *test(void)
{
	return system_dfl_wq;
}
