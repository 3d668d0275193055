// SPDX-License-Identifier: GPL-2.0-only
/* A live patch of /proc/loadavg, and of a function that oom.conf probes. */
#include <linux/livepatch.h>
#include <linux/module.h>
#include <linux/seq_file.h>

#ifdef CONFIG_LIVEPATCH

/* As kpatch-build has it, the new function has the old one's name. */
static noinline void __oom_kill_process(struct task_struct *victim, const char *message)
{
	pr_err("BUG: %s would have killed %s\n", message, victim->comm);
}

static int patched_loadavg(struct seq_file *file, void *unused)
{
	seq_puts(file, "patched\n");
	return 0;
}

static struct klp_func functions[] = {
	{ .old_name = "__oom_kill_process", .new_func = __oom_kill_process },
	{ .old_name = "loadavg_proc_show", .new_func = patched_loadavg }, {}
};

static struct klp_object objects[] = { { .funcs = functions }, {} };
static struct klp_patch patch = { .mod = THIS_MODULE, .objs = objects };

static int __init patch_init(void)
{
	return klp_enable_patch(&patch);
}
module_init(patch_init);

static void __exit patch_exit(void)
{
}
module_exit(patch_exit);

MODULE_INFO(livepatch, "Y");

#endif

MODULE_DESCRIPTION("A live patch for ktrace's tests");
MODULE_LICENSE("GPL");
