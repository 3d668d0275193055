/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Each reach into the internals of the kernel. None of this is an interface, so
 * check every quirk against each new kernel, and note here those that it holds for.
 */
#ifndef KTRACE_QUIRKS_H
#define KTRACE_QUIRKS_H

#include <linux/fprobe.h>
#include <linux/ftrace.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/version.h>

#ifdef CONFIG_X86
#include <asm/text-patching.h>
#endif

#include "have.h"

/*
 * quirk_objpool: 6.7 to 7.3
 *
 * A kretprobe's instances are in an objpool, whose push must not be interrupted by another. After
 * one from an NMI it can warn, or lose its place, and a later objpool_pop() then spins for ever.
 */
#ifdef _LINUX_OBJPOOL_H
#define QUIRK_OBJPOOL	true
#else
#define QUIRK_OBJPOOL	false
#endif

/*
 * quirk_kprobe_breaks_call: 6.1 and 6.12; not 7.3
 *
 * x86's kprobes emulates a call, and takes it to have 5 bytes. After one that has a prefix, as
 * those to the retpolines of r8 to r15 do, the callee returns into the middle of it. Before 6.1.75
 * and 6.6.14 that may befall any call through a register too. @kp is registered.
 */
static inline bool quirk_kprobe_breaks_call(const struct kprobe *kp)
{
#if defined(CONFIG_X86) && !defined(HAVE_INT3_EMULATE_CALL_IP)
	const bool indirect_is_safe = LINUX_VERSION_CODE >= KERNEL_VERSION(6, 6, 14) ||
				      (LINUX_VERSION_CODE >= KERNEL_VERSION(6, 1, 75) &&
				       LINUX_VERSION_CODE < KERNEL_VERSION(6, 2, 0));
	const u8 *end;

	if (kp->flags & KPROBE_FLAG_FTRACE || !kp->ainsn.insn || !kp->ainsn.emulate_op)
		return false;
	/* Of the instructions that are emulated, only calls end in these ways. */
	end = kp->ainsn.insn + kp->ainsn.size;
	if (kp->ainsn.size > CALL_INSN_SIZE && end[-CALL_INSN_SIZE] == CALL_INSN_OPCODE)
		return true;
	return !indirect_is_safe && kp->ainsn.size >= 2 && kp->ainsn.size < CALL_INSN_SIZE &&
	       end[-2] == 0xff && (end[-1] & 0xf8) == 0xd0;
#else
	return false;
#endif
}

/*
 * quirk_kretprobe_pre_handler: 6.1 to 7.3
 *
 * entry_handler runs only once an instance is taken. To run before that, replace the
 * pre_handler that register_kretprobe() has set, while @rp is disabled. Returns it.
 */
static inline kprobe_pre_handler_t quirk_kretprobe_pre_handler(struct kretprobe *rp,
							       kprobe_pre_handler_t ours)
{
	kprobe_pre_handler_t theirs = rp->kp.pre_handler;

	rp->kp.pre_handler = ours;
	return theirs;
}

/*
 * quirk_ftrace_regs: 6.1 to 7.3
 *
 * On x86, ftrace_regs is a pt_regs even where ftrace_get_regs() returns NULL. On arm64 it
 * starts with x0 to x8 as a pt_regs does, and has x29, x30, sp and pc from its word 10 on.
 *
 * So @fregs are the words of a hit, and this is good for the rest of arch_ftrace_saves().
 */
static __always_inline struct pt_regs *quirk_ftrace_regs(struct ftrace_regs *fregs)
{
	return (struct pt_regs *)((u64 *)fregs - (IS_ENABLED(CONFIG_ARM64) ? 29 - 10 : 0));
}

#ifdef HAVE_FPROBE_RETHOOK
/*
 * quirk_fprobe_enter: 6.5 to 6.13
 *
 * Run @fp's handler as ftrace would. It gives @cookie to the entry handler as the caller's
 * address, and has no other use for it. It asks for all registers, which ftrace_get_regs()
 * tells by cs, but arch_rethook_prepare() reads only sp.
 */
static __always_inline void quirk_fprobe_enter(struct fprobe *fp, unsigned long ip,
					       unsigned long cookie, struct ftrace_regs *fregs)
{
	struct pt_regs *regs = quirk_ftrace_regs(fregs);
	typeof(regs->cs) cs = regs->cs;

	regs->cs = __KERNEL_CS;
	fp->ops.saved_func(ip, cookie, &fp->ops, fregs);
	regs->cs = cs;
}
#endif

#ifdef HAVE_FPROBE_FGRAPH
/*
 * quirk_fgraph_stack_size: 6.14 to 7.3
 *
 * Might the next call not fit function_graph's stack? That has 4096 bytes and ends with 16
 * words for its users. A call takes a frame, two words, and up to 32 of data.
 */
static __always_inline bool quirk_fgraph_stack_is_low(void)
{
	const int frame = sizeof(struct ftrace_ret_stack) / sizeof(long);

	return current->curr_ret_stack >= 4096 / sizeof(long) - 16 - 2 * (frame + 2) - 32;
}

/* Where the return address was of the newest call there. See quirk_fgraph_stack. */
static __always_inline unsigned long quirk_fgraph_newest_slot(void)
{
	const unsigned long *last = current->ret_stack + current->curr_ret_stack - 1;
	const struct ftrace_ret_stack *frame = (const void *)(last - (*last & GENMASK(9, 0)));

	return (unsigned long)frame->retp;
}
#endif

bool quirk_aggr_kprobe_optimized(struct kprobe *kp, bool disabled);
unsigned long quirk_rethook_return_address(const unsigned long *slot);
unsigned long quirk_fgraph_return_address(const unsigned long *slot);
struct module *quirk_module_list_get(bool (*in_module_space)(const void *address),
				     bool (*wanted)(const struct module *mod));

#endif
