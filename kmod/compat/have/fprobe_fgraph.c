// SPDX-License-Identifier: GPL-2.0-only
/* From 6.14 on, an fprobe keeps its calls on function_graph's stack. */
#include <linux/fprobe.h>

static_assert(IS_ENABLED(CONFIG_FPROBE));

static __used void test(struct fprobe *fp)
{
	fp->hlist_array = NULL;
}
