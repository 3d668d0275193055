/* SPDX-License-Identifier: GPL-2.0-only */
/* What the test modules need of Debian's kernels, which have no backports. */
#ifndef KTRACE_TEST_COMPAT_H
#define KTRACE_TEST_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/tracepoint.h>
#include <linux/version.h>

/* Where this exists, DECLARE_TRACE() adds "_tp" to the name. */
#ifndef DECLARE_TRACE_EVENT
#define DECLARE_TRACE_EVENT DECLARE_TRACE
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 13, 0)
static inline void test_hrtimer_setup(struct hrtimer *timer,
				      enum hrtimer_restart (*function)(struct hrtimer *),
				      clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}

#define hrtimer_setup test_hrtimer_setup
#endif

#endif
