// SPDX-License-Identifier: GPL-2.0-only
/* 6.3 made vm_flags read-only. */
#include <linux/mm.h>

static __used void test(struct vm_area_struct *vma)
{
	vm_flags_mod(vma, 0, 0);
}
