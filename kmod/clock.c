// SPDX-License-Identifier: GPL-2.0-only
#include <linux/ktime.h>
#include <linux/suspend.h>

#include "clock.h"
#include "lock.h"

#define ANCHORS_PER_MS		4	/* an anchor lasts 250 us */
#define READINGS_PER_MS		500	/* and its reading may take 2 us */

DEFINE_PER_CPU(struct clock_anchor, clock_anchors);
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
	u64 before = 0, took = U64_MAX, now;

	/* The barriers here pair with those in clock_now_nested(), which may interrupt us. */
	WRITE_ONCE(anchor->span, 0);
	barrier();
	if (khz)
		before = arch_cycles();
	now = ktime_get_mono_fast_ns();
	if (khz)
		took = arch_cycles() - before;

	/*
	 * After an interrupt in there, nobody knows which cycle was read. And if the last
	 * anchor ran ahead, do without one until the real clock has caught up.
	 */
	if (took > khz / READINGS_PER_MS || now <= anchor->floor) {
		WRITE_ONCE(anchor->floor, max(now, anchor->floor + 1));
		return anchor->floor;
	}
	anchor->cycles = before + took / 2;
	anchor->ns = now;
	anchor->scale = scale_for(khz);
	barrier();
	WRITE_ONCE(anchor->span, khz / ANCHORS_PER_MS);
	WRITE_ONCE(anchor->floor, now + NSEC_PER_MSEC / ANCHORS_PER_MS);
	return now;
}

/* For a hit that has interrupted another, and must leave @anchor as it is. */
u64 clock_now_nested(const struct clock_anchor *anchor)
{
	u64 span = READ_ONCE(anchor->span), elapsed;

	barrier();
	elapsed = span ? arch_cycles() - anchor->cycles : 0;
	if (elapsed < span)
		return anchor->ns + (elapsed * anchor->scale >> 32);
	return max(ktime_get_mono_fast_ns(), READ_ONCE(anchor->floor));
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
