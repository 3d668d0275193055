// SPDX-License-Identifier: GPL-2.0-only
/* From 6.12 on. */
#include <linux/kmsg_dump.h>

static __used int test(struct kmsg_dump_detail *detail)
{
	return detail->reason;
}
