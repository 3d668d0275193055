// SPDX-License-Identifier: GPL-2.0-only
/*
 * Unwind with the kernel's own unwinder at the places that ktrace probes. Each
 * result goes to ktrace_judge_verdict(), where a plain probe picks it up.
 */
#include <linux/ftrace.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/stacktrace.h>

#include "stack_hash.h"

#define __target	__attribute__((__noipa__))

#define MAX_FRAMES	64
#define OWN_FRAMES	16
#define MAX_ENTRIES	8192
#define MAX_KPROBES	1024

static unsigned long entries[MAX_ENTRIES];
static unsigned int nr_entries;
static struct kretprobe kprobes[MAX_KPROBES];
static unsigned long watched[MAX_KPROBES];
static unsigned int nr_kprobes;
static bool started;

static __target void ktrace_judge_verdict(unsigned long place, unsigned long returns, u64 hash)
{
}

static notrace void report(unsigned long place, bool returns, const unsigned long *callers,
			   unsigned int count)
{
	u64 hash = stack_hash(0, place);
	unsigned int i;

	for (i = 0; i < min(count, MAX_FRAMES - 1U); i++)
		hash = stack_hash(hash, callers[i]);
	ktrace_judge_verdict(place, returns, hash);
}

/* From our own frame, through ftrace's trampoline: no register is taken on trust. */
static notrace void on_entry(unsigned long ip, unsigned long parent, struct ftrace_ops *ops,
			     struct ftrace_regs *regs)
{
	unsigned long frames[OWN_FRAMES + MAX_FRAMES];
	unsigned int i, count = stack_trace_save(frames, ARRAY_SIZE(frames), 0);

	for (i = 0; i < min_t(unsigned int, count, OWN_FRAMES); i++) {
		if (frames[i] != ip + MCOUNT_INSN_SIZE)
			continue;
		/* Frame pointers lose the direct caller at saved registers; ftrace has it. */
		if (IS_ENABLED(CONFIG_UNWINDER_FRAME_POINTER) && ftrace_get_regs(regs))
			frames[i] = parent;
		else
			i++;
		return report(ip, false, frames + i, count - i);
	}
	report(ip, false, NULL, 0);
}

static struct ftrace_ops ops = { .func = on_entry, .flags = FTRACE_OPS_FL_RECURSION };

#ifdef CONFIG_X86
#include <asm/unwind.h>

static notrace unsigned int unwind_from(struct pt_regs *regs, unsigned long *frames)
{
	struct unwind_state state;
	unsigned int count = 0;

	for (unwind_start(&state, current, regs, NULL); count < MAX_FRAMES - 1;
	     unwind_next_frame(&state)) {
		frames[count] = unwind_get_return_address(&state);
		if (!frames[count])
			break;
		count++;
	}
	return count;
}

static notrace int on_instruction(struct kprobe *kprobe, struct pt_regs *at_trap)
{
	unsigned long frames[MAX_FRAMES];
	struct pt_regs regs = *at_trap;

	/* kprobes leaves it one byte further, which may be the next instruction. */
	regs.ip = (unsigned long)kprobe->addr;
	report(regs.ip, false, frames, unwind_from(&regs, frames));
	return 0;
}

static notrace int on_return(struct kretprobe_instance *call, struct pt_regs *regs)
{
	struct kretprobe *kretprobe = get_kretprobe(call);
	unsigned long frames[MAX_FRAMES] = { regs->ip };

	if (kretprobe)
		report(watched[kretprobe - kprobes], true, frames,
		       1 + unwind_from(regs, frames + 1));
	return 0;
}

#else
/* From our own frame, through the BRK: the index in @frames of the one at @pc. */
static notrace unsigned int unwind_to(unsigned long pc, unsigned long *frames, unsigned int *count)
{
	unsigned int i = 0;

	*count = stack_trace_save(frames, OWN_FRAMES + MAX_FRAMES, 0);
	while (i + 1 < *count && frames[i] != pc)
		i++;
	return i;
}

/*
 * The kernel skips the caller of a function that has no frame record yet, or no more. It has
 * one if the link register is what that record holds, or is left from a call that it made.
 */
static notrace int on_instruction(struct kprobe *kprobe, struct pt_regs *regs)
{
	unsigned long frames[OWN_FRAMES + MAX_FRAMES], pc = (unsigned long)kprobe->addr;
	unsigned long lr = ptrauth_strip_kernel_insn_pac(regs->regs[30]);
	unsigned long saved = ptrauth_strip_kernel_insn_pac(((unsigned long *)regs->regs[29])[1]);
	char here[KSYM_NAME_LEN / 4], there[KSYM_NAME_LEN / 4];
	unsigned int count, i = unwind_to(pc, frames, &count);

	snprintf(here, sizeof(here), "%ps", (void *)pc);
	snprintf(there, sizeof(there), "%ps", (void *)lr - 1);
	if (lr == saved || !strcmp(here, there))
		i++;
	else
		frames[i] = lr;
	report(pc, false, frames + i, count - i);
	return 0;
}

static notrace int on_return(struct kretprobe_instance *call, struct pt_regs *regs)
{
	struct kretprobe *kretprobe = get_kretprobe(call);
	unsigned long frames[OWN_FRAMES + MAX_FRAMES];
	unsigned int count, i = unwind_to(regs->pc, frames, &count);

	if (kretprobe)
		report(watched[kretprobe - kprobes], true, frames + i, count - i);
	return 0;
}
#endif

static int add_kprobe(unsigned long address, bool returns)
{
	struct kretprobe *probe = &kprobes[nr_kprobes];
	int err;

	if (nr_kprobes == MAX_KPROBES)
		return -ENOSPC;
	watched[nr_kprobes] = address;
	/* An fprobe's address is its ftrace site, which on arm64 is not the function's start. */
	if (returns && IS_ENABLED(CONFIG_ARM64)) {
		char name[KSYM_SYMBOL_LEN];

		sprint_symbol(name, address);
		address -= memparse(strchrnul(name, '+') + 1, NULL);
	}
	*probe = (struct kretprobe) { .kp.addr = (void *)address, .maxactive = 1024 };
	if (returns)
		probe->handler = on_return;
	else
		probe->kp.pre_handler = on_instruction;
	err = returns ? register_kretprobe(probe) : register_kprobe(&probe->kp);
	nr_kprobes += !err;
	return err;
}

static int start(void)
{
	int err;

	if (!nr_entries || started)
		return -EINVAL;
	err = ftrace_set_filter_ips(&ops, entries, nr_entries, 0, 1) ?:
	      register_ftrace_function(&ops);
	started = !err;
	return err;
}

static int set_watch(const char *text, const struct kernel_param *param)
{
	unsigned long address;

	if (sysfs_streq(text, "start"))
		return start();
	if (!text[0] || kstrtoul(text + 1, 0, &address))
		return -EINVAL;
	if (text[0] != 'e')
		return add_kprobe(address, text[0] == 'r');
	if (nr_entries == MAX_ENTRIES)
		return -ENOSPC;
	entries[nr_entries++] = address;
	return 0;
}
module_param_call(watch, set_watch, NULL, NULL, 0200);
MODULE_PARM_DESC(watch, "eADDRESS (entry), iADDRESS (instruction), rADDRESS (return), then start");

static void __exit judge_exit(void)
{
	static struct kretprobe *returns[MAX_KPROBES];
	static struct kprobe *others[MAX_KPROBES];
	unsigned int i, nr_returns = 0, nr_others = 0;

	if (started)
		unregister_ftrace_function(&ops);
	ftrace_free_filter(&ops);
	for (i = 0; i < nr_kprobes; i++) {
		if (kprobes[i].handler)
			returns[nr_returns++] = &kprobes[i];
		else
			others[nr_others++] = &kprobes[i].kp;
	}
	unregister_kretprobes(returns, nr_returns);
	unregister_kprobes(others, nr_others);
}
module_exit(judge_exit);

MODULE_DESCRIPTION("The kernel's unwinder, as a judge of ktrace's stacks");
MODULE_LICENSE("GPL");
