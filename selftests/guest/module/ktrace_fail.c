// SPDX-License-Identifier: GPL-2.0-only
/*
 * Aim fault injection at ktrace's part in loading a module. With /proc/self/fail-nth
 * alone, most failures would fall on the kernel's loader.
 */
#include <linux/module.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/tracepoint.h>

static unsigned int in_init, in_notifier, left;
module_param(in_init, uint, 0600);
MODULE_PARM_DESC(in_init, "Fail this allocation of the next module's init function");
module_param(in_notifier, uint, 0600);
MODULE_PARM_DESC(in_notifier, "Fail this allocation of ktrace's, when the next module comes");
module_param(left, uint, 0400);
MODULE_PARM_DESC(left, "0 if there were that many allocations");

static unsigned int swap_fail_nth(unsigned int nth)
{
#ifdef CONFIG_FAULT_INJECTION
	swap(current->fail_nth, nth);
#endif
	return nth;
}

static void begin(unsigned int *nth)
{
	if (*nth)
		swap_fail_nth(*nth);
}

static void end(unsigned int *nth)
{
	if (*nth)
		left = swap_fail_nth(0);
	*nth = 0;
}

static void before_init(void *data, initcall_t init)
{
	begin(&in_init);
}

static void after_init(void *data, initcall_t init, int ret)
{
	end(&in_init);
}

static void attach(struct tracepoint *tracepoint, void *data)
{
	typeof(tracepoint_probe_register) *change = data;

	if (!strcmp(tracepoint->name, "initcall_start"))
		change(tracepoint, before_init, NULL);
	if (!strcmp(tracepoint->name, "initcall_finish"))
		change(tracepoint, after_init, NULL);
}

static int on_module(struct notifier_block *block, unsigned long state, void *data)
{
	if (state == MODULE_STATE_COMING)
		(block->priority ? end : begin)(&in_notifier);
	return NOTIFY_DONE;
}

/* ktrace's has priority -1, and this module comes after the others that have 0. */
static struct notifier_block before = { .notifier_call = on_module };
static struct notifier_block after = { .notifier_call = on_module, .priority = -2 };

static int set_leak(const char *text, const struct kernel_param *param)
{
	unsigned int i;

	/* Several, as a stale pointer may be left to one. */
	for (i = 0; i < 8; i++)
		if (!kstrdup(text, GFP_KERNEL))
			return -ENOMEM;
	return 0;
}
module_param_call(leak, set_leak, NULL, NULL, 0200);
MODULE_PARM_DESC(leak, "Lose some copies of this text, for kmemleak to find");

static int __init ktrace_fail_init(void)
{
	for_each_kernel_tracepoint(attach, tracepoint_probe_register);
	register_module_notifier(&before);
	register_module_notifier(&after);
	return 0;
}
module_init(ktrace_fail_init);

static void __exit ktrace_fail_exit(void)
{
	unregister_module_notifier(&after);
	unregister_module_notifier(&before);
	for_each_kernel_tracepoint(attach, tracepoint_probe_unregister);
	tracepoint_synchronize_unregister();
}
module_exit(ktrace_fail_exit);

MODULE_DESCRIPTION("Failed allocations and leaks for ktrace's tests");
MODULE_LICENSE("GPL");
