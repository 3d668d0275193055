// SPDX-License-Identifier: GPL-2.0-only
/* This came in 6.3, with the series that took traceable code out of the idle loop. */
#include <linux/cpuidle.h>

static __used void test(void)
{
	ct_cpuidle_enter();
}
