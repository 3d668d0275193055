// SPDX-License-Identifier: GPL-2.0-only
/* From 6.5 to 6.13, an fprobe has entry data, and a pool of its own. */
#include <linux/fprobe.h>

static_assert(IS_ENABLED(CONFIG_FPROBE));

static __used void test(struct fprobe *fp, struct pt_regs *regs)
{
	fp->nr_maxactive = fp->entry_handler(fp, 0, 0, regs, NULL);
}
