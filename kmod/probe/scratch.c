// SPDX-License-Identifier: GPL-2.0-only
#include <linux/cpuhotplug.h>
#include <linux/slab.h>

#include "scratch.h"

DEFINE_PER_CPU(u8 *, hit_scratch[GUARD_MAX_DEPTH]);
static enum cpuhp_state hotplug_state;

static int scratch_prepare_cpu(unsigned int cpu)
{
	unsigned int depth;

	for (depth = 0; depth < GUARD_MAX_DEPTH; depth++) {
		u8 **scratch = per_cpu_ptr(&hit_scratch[depth], cpu);

		if (!*scratch)
			*scratch = kzalloc_node(KTRACE_MAX_PAYLOAD, GFP_KERNEL, cpu_to_node(cpu));
		if (!*scratch)
			return -ENOMEM;
	}
	return 0;
}

static void scratch_free(void)
{
	unsigned int cpu, depth;

	for_each_possible_cpu(cpu)
		for (depth = 0; depth < GUARD_MAX_DEPTH; depth++)
			kfree(per_cpu(hit_scratch[depth], cpu));
}

int scratch_init(void)
{
	int state = cpuhp_setup_state(CPUHP_BP_PREPARE_DYN, "ktrace/scratch:prepare",
				      scratch_prepare_cpu, NULL);

	if (state < 0) {
		scratch_free();
		return state;
	}
	hotplug_state = state;
	return 0;
}

void scratch_exit(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
	scratch_free();
}
