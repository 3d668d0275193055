/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Each reach into the internals of the kernel. None of this is an interface, so
 * check every quirk against each new kernel, and note here those that it holds for.
 */
#ifndef KTRACE_QUIRKS_H
#define KTRACE_QUIRKS_H

#include <linux/ftrace.h>
#include <linux/kprobes.h>
#include <linux/module.h>

/*
 * quirk_objpool: 6.7 to 7.3
 *
 * A kretprobe's instances are in an objpool. An objpool_push() that an NMI interrupts
 * with another can lose its place, and a later objpool_pop() then spins for ever.
 */
#if defined(CONFIG_KRETPROBE_ON_RETHOOK) && defined(_LINUX_OBJPOOL_H)
#define QUIRK_OBJPOOL	true

static __always_inline bool quirk_objpool_push_in_progress(const struct kretprobe *rp)
{
	const struct objpool_slot *slot = rp->rh->pool.cpu_slots[raw_smp_processor_id()];

	return READ_ONCE(slot->tail) != READ_ONCE(slot->last);
}
#else
#define QUIRK_OBJPOOL	false

static inline bool quirk_objpool_push_in_progress(const struct kretprobe *rp)
{
	return false;
}
#endif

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
 * On x86, ftrace_regs is a pt_regs even where ftrace_get_regs() returns NULL. Only
 * some of it is valid: see arch_ftrace_saves().
 */
static __always_inline struct pt_regs *quirk_ftrace_regs(struct ftrace_regs *fregs)
{
	return (struct pt_regs *)fregs;
}

bool quirk_aggr_kprobe_optimized(struct kprobe *kp, bool disabled);
unsigned long quirk_rethook_return_address(const unsigned long *slot);
unsigned long quirk_fgraph_return_address(const unsigned long *slot);
struct module *quirk_module_list_get(bool (*wanted)(const struct module *mod));

#endif
