// SPDX-License-Identifier: GPL-2.0-only
#include "fake_printk.h"
#include "fuzz.h"

#define RECORDS	50

static const struct window windows[] = { { 0, END }, { 0 } };

static void seed(void)
{
	for (unsigned int count = 5; count < 14; count += 2) {
		build(count);
		seed_windows(fake_memory, windows, space.vmcoreinfo);
	}
}

static void check_line(void *context, uint64_t time, const char *text)
{
	g_assert_null(strchr(text, '\n'));
}

static bool run(uint8_t *data, size_t size)
{
	g_autofree char *vmcoreinfo = load_windows(fake_memory, windows, data, size);
	struct kt_space changed = fake_space(vmcoreinfo);
	int lost = vmcoreinfo ? kt_printk_tail(&changed, RECORDS, check_line, NULL) : -1;

	g_assert_cmpint(lost, <=, RECORDS);
	return !lost;
}

const struct target printk_target = { "printk", seed, run };
