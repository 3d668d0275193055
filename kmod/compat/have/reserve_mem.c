// SPDX-License-Identifier: GPL-2.0-only
/* From 6.11 on. */
#include <linux/mm.h>

static __used void *test(void)
{
	return reserve_mem_find_by_name;
}
