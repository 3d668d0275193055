// SPDX-License-Identifier: GPL-2.0-only
/* Trouble that the machine survives. Write "WHAT [MILLISECONDS]" to /proc/ktrace_trouble. */
#include <linux/delay.h>
#include <linux/ktime.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/proc_fs.h>
#include <linux/rwsem.h>
#include <linux/uaccess.h>

#define __target	__attribute__((__noipa__))

/* Given by tests once need_guest has passed. */
static bool in_guest;
module_param(in_guest, bool, 0400);
MODULE_PARM_DESC(in_guest, "Must be set, to say that this machine may be stalled");

static DEFINE_MUTEX(trouble_mutex);
static DEFINE_MUTEX(trouble_other);
static DECLARE_RWSEM(trouble_rwsem);

static __target void ktrace_trouble_warn(unsigned int ms)
{
	WARN_ON(true);
}

static __target void ktrace_trouble_mutex(unsigned int ms)
{
	mutex_lock(&trouble_mutex);
	msleep_interruptible(ms);
	mutex_unlock(&trouble_mutex);
	/* No tail call, here and below. */
	barrier();
}

/* These two deadlock for good. */
static __target void ktrace_trouble_ab(unsigned int ms)
{
	mutex_lock(&trouble_other);
	msleep(ms);
	ktrace_trouble_mutex(0);
	mutex_unlock(&trouble_other);
}

static __target void ktrace_trouble_ba(unsigned int ms)
{
	mutex_lock(&trouble_mutex);
	msleep(ms);
	mutex_lock(&trouble_other);
	mutex_unlock(&trouble_other);
	mutex_unlock(&trouble_mutex);
}

static __target void ktrace_trouble_write(unsigned int ms)
{
	down_write(&trouble_rwsem);
	msleep_interruptible(ms);
	up_write(&trouble_rwsem);
	/* Keep this frame. */
	barrier();
}

static __target void ktrace_trouble_read(unsigned int ms)
{
	down_read(&trouble_rwsem);
	msleep_interruptible(ms);
	up_read(&trouble_rwsem);
	/* Keep this frame. */
	barrier();
}

static __target void ktrace_trouble_spin(unsigned int ms)
{
	u64 end = ktime_get_mono_fast_ns() + ms * NSEC_PER_MSEC;

	preempt_disable();
	while (ktime_get_mono_fast_ns() < end)
		cpu_relax();
	preempt_enable();
}

static __target void ktrace_trouble_irqoff(unsigned int ms)
{
	local_irq_disable();
	ktrace_trouble_spin(ms);
	local_irq_enable();
}

static const struct {
	const char *name;
	void (*cause)(unsigned int ms);
} troubles[] = {
	{ "warn", ktrace_trouble_warn }, { "mutex", ktrace_trouble_mutex },
	{ "ab", ktrace_trouble_ab }, { "ba", ktrace_trouble_ba },
	{ "write", ktrace_trouble_write }, { "read", ktrace_trouble_read },
	{ "spin", ktrace_trouble_spin }, { "irqoff", ktrace_trouble_irqoff },
};

/* Not a parameter, whose writers all take one lock. */
static ssize_t cause(struct file *file, const char __user *from, size_t size, loff_t *at)
{
	char text[32] = "", name[8];
	unsigned int i, ms = 0;

	if (size >= sizeof(text) || copy_from_user(text, from, size) ||
	    sscanf(text, "%7s %u", name, &ms) < 1)
		return -EINVAL;
	for (i = 0; i < ARRAY_SIZE(troubles); i++) {
		if (!strcmp(name, troubles[i].name)) {
			troubles[i].cause(ms);
			return size;
		}
	}
	return -EINVAL;
}

static int __init ktrace_trouble_init(void)
{
	static const struct proc_ops ops = { .proc_write = cause };

	if (!in_guest)
		return -EPERM;
	return proc_create(KBUILD_MODNAME, 0200, NULL, &ops) ? 0 : -ENOMEM;
}
module_init(ktrace_trouble_init);

static void __exit ktrace_trouble_exit(void)
{
	remove_proc_entry(KBUILD_MODNAME, NULL);
}
module_exit(ktrace_trouble_exit);

MODULE_DESCRIPTION("Hangs, lockups and warnings for ktrace's tests");
MODULE_LICENSE("GPL");
