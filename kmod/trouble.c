// SPDX-License-Identifier: GPL-2.0-only
/*
 * Stop recording when the kernel is in trouble, before the code that prints
 * the trouble can overwrite what led up to it.
 *
 * Panic notifiers run after kdump, if at all, and a kprobe is skipped inside
 * another one. So this is an ftrace_ops, outside every guard. It only sets flags.
 */
#include <linux/ftrace.h>
#include <linux/rculist.h>

#include "buffer.h"
#include "ftrace_site.h"
#include "probe/probes.h"
#include "trouble.h"

static void on_panic(void)
{
	static atomic_t died;
	struct buffer *buffer;

	if (atomic_xchg(&died, 1))
		return;
	list_for_each_entry_lockless(buffer, &ktrace_buffers, list)
		buffer_set_state(buffer, KTRACE_BUFFER_PANIC);
	catalog_mark(&ktrace_catalog->panic, KTRACE_CAUSE_PANIC, 0);
	probes_count_missed();
}

static void freeze_buffers(u64 condition, enum ktrace_cause cause)
{
	struct buffer *buffer;

	list_for_each_entry_lockless(buffer, &ktrace_buffers, list)
		if (READ_ONCE(buffer->entry->freeze_on) & condition)
			buffer_freeze(buffer, cause, 0);
}

static void on_warn(void)
{
	freeze_buffers(KTRACE_FREEZE_ON_WARN, KTRACE_CAUSE_WARN);
}

/* The machine may survive an oops, so all other tasks go on being recorded. */
static void on_oops_enter(void)
{
	struct buffer *buffer;

	freeze_buffers(KTRACE_FREEZE_ON_OOPS, KTRACE_CAUSE_OOPS);
	if (cmpxchg(&ktrace_oops_task, NULL, current))
		return;
	list_for_each_entry_lockless(buffer, &ktrace_buffers, list)
		buffer_set_state(buffer, KTRACE_BUFFER_OOPS);
}

static void on_oops_exit(void)
{
	struct buffer *buffer;

	if (READ_ONCE(ktrace_oops_task) != current)
		return;
	list_for_each_entry_lockless(buffer, &ktrace_buffers, list)
		buffer_clear_state(buffer, KTRACE_BUFFER_OOPS);
	/* Pairs with on_oops_enter()'s cmpxchg(): it sets the flags after these were cleared. */
	smp_store_release(&ktrace_oops_task, NULL);
}

static struct hook {
	const char *symbol;
	void (*run)(void);
	unsigned long address;
} hooks[] = {
	/* Which of the first three a kernel has depends on its age and options. */
	{ "panic", on_panic },
	{ "vpanic", on_panic },
	{ "__crash_kexec", on_panic },
	{ "__warn", on_warn },
	{ "oops_enter", on_oops_enter },
	{ "oops_exit", on_oops_exit },
};

static void run_hook(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
		     struct ftrace_regs *fregs)
{
	unsigned int i;

	preempt_disable_notrace();
	for (i = 0; i < ARRAY_SIZE(hooks); i++)
		if (hooks[i].address == ip)
			hooks[i].run();
	preempt_enable_notrace();
}

static struct ftrace_ops hook_ops = {
	.func = run_hook,
	.flags = FTRACE_OPS_FL_PERMANENT,
};

int trouble_hooks_init(void)
{
	const char *symbols[ARRAY_SIZE(hooks)];
	unsigned long sites[ARRAY_SIZE(hooks)];
	unsigned int i, found = 0;
	bool sees_panic = false;
	int err;

	for (i = 0; i < ARRAY_SIZE(hooks); i++)
		symbols[i] = hooks[i].symbol;
	err = ftrace_sites_by_name(symbols, sites, ARRAY_SIZE(hooks));
	if (err)
		return err;
	for (i = 0; i < ARRAY_SIZE(hooks); i++) {
		if (!sites[i])
			continue;
		hooks[i].address = sites[i];
		sites[found++] = sites[i];
		sees_panic |= hooks[i].run == on_panic;
	}
	if (!sees_panic) {
		pr_err("ktrace: this kernel's panic() cannot be hooked\n");
		return -EOPNOTSUPP;
	}

	err = ftrace_set_filter_ips(&hook_ops, sites, found, 0, 0) ?:
	      register_ftrace_function(&hook_ops);
	if (err)
		ftrace_free_filter(&hook_ops);
	return err;
}

void trouble_hooks_exit(void)
{
	unregister_ftrace_function(&hook_ops);
	ftrace_free_filter(&hook_ops);
}
