// SPDX-License-Identifier: GPL-2.0-only
/*
 * QEMU before 8.1 can keep its translation of a breakpoint that another CPU has
 * patched away, and the kernel then dies of an int3 that is not there. If the
 * place is an ftrace site with a kprobe, it steps that one's copy of the instruction,
 * which is at address 0. A test that patches busy code cannot just start again.
 *
 * Any write to the byte makes QEMU translate it afresh. So make one that changes
 * nothing, and retry. A breakpoint that is really there is still an oops.
 */
#include <linux/ftrace.h>
#include <linux/module.h>
#include <asm/text-patching.h>

static unsigned long retries;
module_param(retries, ulong, 0444);
MODULE_PARM_DESC(retries, "Breakpoints that were not there");

/* Interrupts are off. write_cr0() would not let go of the write protection. */
static notrace void touch_text(u8 *text)
{
	unsigned long cr0 = native_read_cr0();

	asm volatile("mov %1, %%cr0\n"
		     "lock orb $0, (%0)\n"
		     "mov %2, %%cr0"
		     : : "r" (text), "r" (cr0 & ~X86_CR0_WP), "r" (cr0) : "memory", "cc");
}

/* In place of kprobe_int3_handler(). */
static notrace int retry(struct pt_regs *trap)
{
	trap->ip -= INT3_INSN_SIZE;
	touch_text((u8 *)trap->ip);
	retries++;
	return 1;
}

/* Text patching has declined the trap by now, and kprobes has yet to see it. */
static notrace void on_int3(unsigned long ip, unsigned long parent, struct ftrace_ops *ops,
			    struct ftrace_regs *fregs)
{
	struct pt_regs *regs = ftrace_get_regs(fregs);
	struct pt_regs *trap = (void *)regs->di;

	if (!user_mode(trap) && READ_ONCE(*(u8 *)(trap->ip - INT3_INSN_SIZE)) != INT3_INSN_OPCODE)
		regs->ip = (unsigned long)retry;
}

static struct ftrace_ops ops = {
	.func = on_int3,
	.flags = FTRACE_OPS_FL_SAVE_REGS | FTRACE_OPS_FL_IPMODIFY,
};

static int __init ktrace_stale_init(void)
{
	char symbol[] = "kprobe_int3_handler";
	int err;

	if (!boot_cpu_has(X86_FEATURE_HYPERVISOR))
		return -ENODEV;
	err = ftrace_set_filter(&ops, symbol, strlen(symbol), 1) ?: register_ftrace_function(&ops);
	if (err)
		ftrace_free_filter(&ops);
	return err;
}
module_init(ktrace_stale_init);

static void __exit ktrace_stale_exit(void)
{
	unregister_ftrace_function(&ops);
	ftrace_free_filter(&ops);
}
module_exit(ktrace_stale_exit);

MODULE_DESCRIPTION("Retry the breakpoints that only an old QEMU sees, in ktrace's test guests");
MODULE_LICENSE("GPL");
