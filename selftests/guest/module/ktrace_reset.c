// SPDX-License-Identifier: GPL-2.0-only
/* Ways to go down that leave no dump. The module's parameter "how" picks one as it loads. */
#include <linux/delay.h>
#include <linux/module.h>
#ifdef CONFIG_X86
#include <asm/desc.h>
#endif

/* Given by tests once need_guest has passed. */
static bool in_guest;
module_param(in_guest, bool, 0400);
MODULE_PARM_DESC(in_guest, "Must be set, to say that this machine may be crashed");

static char *how = "";
module_param(how, charp, 0400);
MODULE_PARM_DESC(how, "spin, with interrupts off; or triple-fault");

static void triple_fault(void)
{
#ifdef CONFIG_X86
	static const struct desc_ptr none;

	asm volatile("lidt %0; int3" : : "m" (none));
#endif
}

static int __init reset_init(void)
{
	if (!in_guest)
		return -EPERM;
	local_irq_disable();
	pr_emerg("ktrace_reset: last words before a %s\n", how);
	if (!strcmp(how, "triple-fault"))
		triple_fault();
	while (READ_ONCE(in_guest))
		cpu_relax();
	local_irq_enable();
	return 0;
}
module_init(reset_init);

MODULE_DESCRIPTION("Resets for ktrace's tests");
MODULE_LICENSE("GPL");
