/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Two modules whose code differs only in its names and the size of one frame.
 * Loaded in turn, they have the same return addresses and different ORC rules.
 */
#include <linux/module.h>

#define __target	__attribute__((__noipa__))

static __target void TWIN(leaf)(char *frame)
{
}

static __target void TWIN(deep)(unsigned long depth)
{
	char frame[TWIN_FRAME] __attribute__((__uninitialized__));

	if (depth)
		TWIN(deep)(depth - 1);
	else
		TWIN(leaf)(frame);
	barrier_data(frame);
}

static int set_call(const char *text, const struct kernel_param *param)
{
	unsigned long depth;

	if (kstrtoul(text, 0, &depth) || depth > 100)
		return -EINVAL;
	TWIN(deep)(depth);
	return 0;
}
module_param_call(call, set_call, NULL, NULL, 0200);
MODULE_PARM_DESC(call, "Recurse this deep, then call the leaf");

MODULE_DESCRIPTION("One of two modules that take the same address");
MODULE_LICENSE("GPL");
