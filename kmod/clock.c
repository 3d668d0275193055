// SPDX-License-Identifier: GPL-2.0-only
#include <linux/ktime.h>
#include <linux/suspend.h>

#include "clock.h"
#include "ktrace.h"

#define ANCHORS_PER_MS		4	/* an anchor lasts 250 us */
#define READINGS_PER_MS		500	/* and its reading may take 2 us */

u64 ktrace_clock_scale __read_mostly;
bool ktrace_suspending;

static u64 scale_for(u64 khz)
{
	return khz ? div64_u64((u64)NSEC_PER_MSEC << 32, khz) : 0;
}

/* The kernel may refine the counter's rate, or come to distrust it. */
void clock_check(void)
{
	WRITE_ONCE(ktrace_clock_scale, ktrace_suspending ? 0 : scale_for(arch_cycles_khz()));
}

u64 clock_renew(struct clock_anchor *anchor)
{
	u64 khz = arch_cycles_khz();
	u64 before, took, now;

	anchor->span = 0;
	if (!khz)
		return ktime_get_mono_fast_ns();

	before = arch_cycles();
	now = ktime_get_mono_fast_ns();
	took = arch_cycles() - before;
	/* After an interrupt in there, nobody knows which cycle was read. */
	if (took > khz / READINGS_PER_MS)
		return now;

	anchor->cycles = before + took / 2;
	anchor->ns = now;
	anchor->scale = scale_for(khz);
	anchor->span = khz / ANCHORS_PER_MS;
	return now;
}

static int on_power_event(struct notifier_block *block, unsigned long event, void *unused)
{
	mutex_lock(&ktrace_lock);
	WRITE_ONCE(ktrace_suspending, event == PM_SUSPEND_PREPARE ||
		   event == PM_HIBERNATION_PREPARE || event == PM_RESTORE_PREPARE);
	clock_check();
	mutex_unlock(&ktrace_lock);
	return NOTIFY_DONE;
}

static struct notifier_block power_notifier = { .notifier_call = on_power_event };

int clock_init(void)
{
	clock_check();
	return register_pm_notifier(&power_notifier);
}

void clock_exit(void)
{
	unregister_pm_notifier(&power_notifier);
}
