// SPDX-License-Identifier: GPL-2.0-only
#include "code.h"
#include "error.h"
#include "unwind.h"
#include "x86.h"

/* libaddrxlat reads the rest from VMCOREINFO itself. */
static int paging(const struct kt_space *space, addrxlat_opt_t *options)
{
	uint64_t base;

	if (kt_vmcoreinfo(space, "NUMBER(phys_base)", &base))
		return kt_errno();
	addrxlat_opt_phys_base(options, base);
	return 1;
}

const struct kt_arch kt_x86_64 = {
	.name = "x86_64",
	.vmcoreinfo_key = "SYMBOL(init_top_pgt)",
	.paging = paging,
	.code = &kt_x86_code,
	.unwind = &kt_x86_unwind,
};
