// SPDX-License-Identifier: GPL-2.0-only
/*
 * QEMU before 8.1 can keep its translation of a breakpoint that another CPU has
 * patched away, and the kernel then dies of an int3 that is not there. A test
 * that patches busy code thousands of times cannot just start again.
 *
 * Any write to the byte makes QEMU translate it afresh. So make one that changes
 * nothing, and retry. A breakpoint that is really there is still an oops.
 */
#include <linux/kdebug.h>
#include <linux/module.h>
#include <asm/text-patching.h>

static unsigned long retries;
module_param(retries, ulong, 0444);
MODULE_PARM_DESC(retries, "Breakpoints that were not there");

/* Interrupts are off. write_cr0() would not let go of the write protection. */
static void touch_text(u8 *text)
{
	unsigned long cr0 = native_read_cr0();

	asm volatile("mov %1, %%cr0\n"
		     "lock orb $0, (%0)\n"
		     "mov %2, %%cr0"
		     : : "r" (text), "r" (cr0 & ~X86_CR0_WP), "r" (cr0) : "memory", "cc");
}

/* Text patching and kprobes have both declined the trap by now. */
static int on_die(struct notifier_block *block, unsigned long event, void *data)
{
	struct pt_regs *regs = ((struct die_args *)data)->regs;
	u8 *text;

	if (event != DIE_INT3 || user_mode(regs))
		return NOTIFY_DONE;
	text = (u8 *)regs->ip - INT3_INSN_SIZE;
	if (READ_ONCE(*text) == INT3_INSN_OPCODE)
		return NOTIFY_DONE;
	touch_text(text);
	regs->ip = (unsigned long)text;
	retries++;
	return NOTIFY_STOP;
}

static struct notifier_block die_block = { .notifier_call = on_die };

static int __init ktrace_stale_init(void)
{
	return boot_cpu_has(X86_FEATURE_HYPERVISOR) ? register_die_notifier(&die_block) : -ENODEV;
}
module_init(ktrace_stale_init);

static void __exit ktrace_stale_exit(void)
{
	unregister_die_notifier(&die_block);
}
module_exit(ktrace_stale_exit);

MODULE_DESCRIPTION("Retry the breakpoints that only an old QEMU sees, in ktrace's test guests");
MODULE_LICENSE("GPL");
