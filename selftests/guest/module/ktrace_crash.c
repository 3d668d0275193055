// SPDX-License-Identifier: GPL-2.0-only
/* Ways to die, for the tests of backtraces from dumps. Write to "crash" from any CPU but 0. */
#define pr_fmt(format) KBUILD_MODNAME ": " format

#include <linux/delay.h>
#include <linux/ftrace.h>
#include <linux/hw_breakpoint.h>
#include <linux/irq_work.h>
#include <linux/module.h>
#include <linux/stacktrace.h>
#include <linux/workqueue.h>
#ifdef CONFIG_X86
#include <asm/apic.h>
#include <asm/nmi.h>
#endif

#define __target	__attribute__((__noipa__))
#define SPINNING_CPU	0

/* Given by tests once need_guest has passed. */
static bool in_guest;
module_param(in_guest, bool, 0400);
MODULE_PARM_DESC(in_guest, "Must be set, to say that this machine may be crashed");

static bool spinning;
static int *nowhere;

/* Log the callers of this function's caller, as the kernel's unwinder sees them. */
static __target void witness(void)
{
	unsigned long frames[32];
	unsigned int i, count = stack_trace_save(frames, ARRAY_SIZE(frames), 2);

	for (i = 0; i < count; i++)
		pr_info("cpu %d is in %pB\n", raw_smp_processor_id(), (void *)frames[i]);
}

static __always_inline void wait_forever(void)
{
	while (!READ_ONCE(nowhere))
		cpu_relax();
}

static __target void ktrace_crash_spin(void)
{
	/* Elsewhere a crash stops the other CPUs with an ordinary interrupt. */
	if (IS_ENABLED(CONFIG_X86))
		local_irq_disable();
	witness();
	WRITE_ONCE(spinning, true);
	wait_forever();
	local_irq_enable();
}

static __target void ktrace_crash_traced(void)
{
}

static void spin_in_callback(unsigned long ip, unsigned long parent, struct ftrace_ops *ops,
			     struct ftrace_regs *regs)
{
	ktrace_crash_spin();
	/* No tail call, here and below. */
	barrier();
}

static struct ftrace_ops spin_ops = { .func = spin_in_callback };

static void spin_work(struct work_struct *unused)
{
	ktrace_crash_traced();
	ktrace_crash_spin();
	/* Keep this frame. */
	barrier();
}
static DECLARE_WORK(spinner, spin_work);

static void start_spinner(void)
{
	queue_work_on(SPINNING_CPU, system_highpri_wq, &spinner);
	while (!READ_ONCE(spinning))
		cpu_relax();
}

/* KASAN would turn the page fault into another kind. */
static __target __no_sanitize_address int ktrace_crash_inner(void)
{
	witness();
	return *READ_ONCE(nowhere);
}

static __target int ktrace_crash_outer(void)
{
	return ktrace_crash_inner() + 1;
}

static __target void ktrace_crash_bug(struct irq_work *unused)
{
	/* The kernel's answer to this is what is being tested. */
	BUG();
}

/* Meanwhile the other CPU is behind an ftrace trampoline, which has no ORC entries. */
static __target int ktrace_crash_in_irq(void)
{
	static struct irq_work work = IRQ_WORK_INIT_HARD(ktrace_crash_bug);
	int err = ftrace_set_filter_ip(&spin_ops, (unsigned long)ktrace_crash_traced, 0, 0) ?:
		  register_ftrace_function(&spin_ops);

	if (err)
		return err;
	start_spinner();
	irq_work_queue(&work);
	wait_forever();
	return 0;
}

#ifdef CONFIG_X86
static int watched;

static int ktrace_crash_nmi(unsigned int type, struct pt_regs *regs)
{
	if (smp_processor_id() != SPINNING_CPU)
		panic("from an NMI");
	return NMI_DONE;
}

static void ktrace_crash_watch(struct perf_event *event, struct perf_sample_data *data,
			       struct pt_regs *regs)
{
	apic->send_IPI_mask(cpumask_of(smp_processor_id()), NMI_VECTOR);
	wait_forever();
}

/* From the task's stack to that of the debug exception, and from there to the NMI's. */
static __target int ktrace_crash_in_nmi(void)
{
	struct perf_event_attr attr;
	int err;

	hw_breakpoint_init(&attr);
	attr.bp_addr = (unsigned long)&watched;
	attr.bp_len = HW_BREAKPOINT_LEN_4;
	attr.bp_type = HW_BREAKPOINT_W;
	err = PTR_ERR_OR_ZERO((void *)(__force unsigned long)
			      register_wide_hw_breakpoint(&attr, ktrace_crash_watch, NULL)) ?:
	      register_nmi_handler(NMI_LOCAL, ktrace_crash_nmi, 0, KBUILD_MODNAME);
	if (err)
		return err;
	start_spinner();
	WRITE_ONCE(watched, 1);
	return -EIO;
}

/* As mdelay(1) passes it to __const_udelay(). */
#define ONE_MS		(1000 * 0x10c7UL)
#define PATIENCE	60

/*
 * nmi_shootdown_cpus() gives the other CPUs 1,000 times mdelay(1) to save their
 * registers. A busy host can keep an emulated CPU waiting for longer.
 */
static void stretch_delay(unsigned long ip, unsigned long parent, struct ftrace_ops *ops,
			  struct ftrace_regs *regs)
{
	if (ftrace_get_regs(regs)->di == ONE_MS)
		__const_udelay(PATIENCE * ONE_MS);
}

/* Have the spinner be that late, to show that the wait works. */
static void save_late(unsigned long ip, unsigned long parent, struct ftrace_ops *ops,
		      struct ftrace_regs *regs)
{
	if (raw_smp_processor_id() == SPINNING_CPU)
		for (int i = 0; i < 750; i++)
			__const_udelay(2 * ONE_MS);
}

static int hook(struct ftrace_ops *ops, const char *symbol)
{
	char name[32];

	strscpy(name, symbol, sizeof(name));
	return ftrace_set_filter(ops, name, strlen(name), 1) ?: register_ftrace_function(ops);
}

static int wait_for_late_cpus(void)
{
	static struct ftrace_ops ops = { .func = stretch_delay, .flags = FTRACE_OPS_FL_SAVE_REGS };

	return hook(&ops, "__const_udelay");
}

static int crash_in_nmi(void)
{
	static struct ftrace_ops ops = { .func = save_late };

	return hook(&ops, "crash_save_cpu") ?: ktrace_crash_in_nmi();
}
#else
#define wait_for_late_cpus()	0
#define crash_in_nmi()		(-EOPNOTSUPP)
#endif

static int set_crash(const char *text, const struct kernel_param *param)
{
	int err = in_guest ? wait_for_late_cpus() : -EPERM;

	if (err)
		return err;
	if (sysfs_streq(text, "null"))
		return -ktrace_crash_outer();
	if (sysfs_streq(text, "irq"))
		return ktrace_crash_in_irq();
	if (sysfs_streq(text, "nmi"))
		return crash_in_nmi();
	return -EINVAL;
}
module_param_call(crash, set_crash, NULL, NULL, 0200);
MODULE_PARM_DESC(crash, "null, irq or nmi; with the last two, CPU 0 spins");

static int set_call(const char *text, const struct kernel_param *param)
{
	unsigned long address;
	int err = in_guest ? kstrtoul(text, 16, &address) : -EPERM;

	if (!err)
		((void (*)(void))address)();
	return err;
}
module_param_call(call, set_call, NULL, NULL, 0200);
MODULE_PARM_DESC(call, "The address of a function to call, which need not be exported");

MODULE_DESCRIPTION("Crashes for ktrace's tests");
MODULE_LICENSE("GPL");
