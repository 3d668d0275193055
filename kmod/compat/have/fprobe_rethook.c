// SPDX-License-Identifier: GPL-2.0-only
/* From 6.5 to 6.13, an fprobe has entry data, and a pool of its own. */
#include <linux/fprobe.h>

/* quirk_fprobe_enter is for x86. */
static_assert(IS_ENABLED(CONFIG_FPROBE) && IS_ENABLED(CONFIG_X86));

static __used void test(struct fprobe *fp, struct pt_regs *regs)
{
	fp->nr_maxactive = fp->entry_handler(fp, 0, 0, regs, NULL);
}
