// SPDX-License-Identifier: GPL-2.0-only
/* What the kernel knows of an arm64 machine, and does not export. */
#include <linux/delay.h>
#include <linux/ktime.h>

#include "arch.h"
#include "symbol.h"

#define CALIBRATION_MS	10

unsigned long arch_text_start __ro_after_init, arch_text_size __ro_after_init;
unsigned int arch_counter_khz __read_mostly;

static bool counter_has_erratum(void)
{
#ifdef CONFIG_ARM_ARCH_TIMER_OOL_WORKAROUND
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		const struct arch_timer_erratum_workaround *workaround =
			per_cpu(timer_unstable_counter_workaround, cpu);

		if (workaround && workaround->read_cntvct_el0)
			return true;
	}
#endif
	return false;
}

/* Firmware may leave CNTFRQ_EL0 wrong, and give the kernel the rate in another way. */
static bool counter_has_rate(u64 khz)
{
	u64 first = arch_cycles(), start = ktime_get_raw_ns(), second = __arch_counter_get_cntvct();
	u64 third, wanted;

	msleep(CALIBRATION_MS);
	third = arch_cycles();
	wanted = (ktime_get_raw_ns() - start) * khz / NSEC_PER_MSEC;
	return third - second <= wanted + wanted / 1000 &&
	       __arch_counter_get_cntvct() - first >= wanted - wanted / 1000;
}

int arch_init(void)
{
	static const char * const names[] = { "_stext", "_sinittext" };
	unsigned int khz = arch_timer_get_cntfrq() / MSEC_PER_SEC;
	unsigned long bounds[ARRAY_SIZE(names)];
	int err = symbols_resolve(names, bounds, ARRAY_SIZE(names));

	if (err)
		return err;
	if (!bounds[0] || bounds[1] <= bounds[0]) {
		pr_err("ktrace: kallsyms does not say where the kernel's text is\n");
		return -EOPNOTSUPP;
	}
	arch_text_start = bounds[0];
	arch_text_size = bounds[1] - bounds[0];
	arch_counter_khz = !counter_has_erratum() && counter_has_rate(khz) ? khz : 0;
	return 0;
}
