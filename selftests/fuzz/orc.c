// SPDX-License-Identifier: GPL-2.0-only
/* ORC tables, with the code and the stacks that the unwinder reads by them. */
#include "fake_unwind.h"
#include "fuzz.h"

static const struct window windows[] = {
	{ EXEMPT, 0x10 }, { LEAF + 0x10, 8 }, { IPS, 8 * NR_RULES }, { ORC, 12 * NR_RULES },
	{ STACK, 0x50 }, { IRQ_STACK, 0x110 }, { 0 },
};

static void seed(void)
{
	for (int version = 1; version <= 4; version++) {
		build(version);
		seed_windows(fake_memory, windows, "OSRELEASE=6.3.9\n");
	}
}

static bool run(uint8_t *data, size_t size)
{
	g_autofree char *vmcoreinfo = load_windows(fake_memory, windows, data, size);

	return vmcoreinfo && !strcmp(unwind(vmcoreinfo), WHOLE);
}

const struct target orc_target = { "orc", seed, run };
