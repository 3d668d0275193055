// SPDX-License-Identifier: GPL-2.0-only
/* A function's return, with the arguments and the time that were saved at its entry. */
#include <linux/ktime.h>

#include "compat/quirks.h"
#include "error.h"
#include "ftrace_site.h"
#include "kprobe.h"
#include "kretprobe.h"
#include "lock.h"
#include "memory/pages.h"
#include "probe/hit.h"
#include "site.h"
#include "symbol.h"

/* What kretprobes spends on a call beside our data, slab overhead included. */
#define INSTANCE_OVERHEAD	128

struct kretprobe_hook {
	struct kretprobe rp;
	struct ktrace_call_tag tag;
	kprobe_pre_handler_t take_instance;	/* pre_handler_kretprobe() */
	u64 syscall_words;			/* KTRACE_EXT_SYSCALL, or 0 */
	unsigned int register_args;
};

/* For kprobe_arm() and its kin. */
static_assert(!offsetof(struct kretprobe_hook, rp.kp));

/* An instance's data, and the words of its hit. Dumps are read by struct ktrace_saved_call. */
struct return_words {
	/* From the entry to the return, these hold what the duration is worked out from. */
	union {
		u64 duration;
		u64 start;
	};
	union {
		u64 retval;
		u64 scale;	/* as ktrace_clock_scale; 0 if start is in nanoseconds */
	};
	u64 args[];
};

static_assert(sizeof(struct return_words) == sizeof(struct ktrace_saved_call));

/*
 * In suspend to RAM the last CPU enters do_suspend_lowlevel() with interrupts off, and
 * calls such as acpi_enter_sleep_state() never return: it resumes further up its stack.
 * A hook left on one of those would be taken for that of the next function to return,
 * which would return to the wrong place.
 */
static bool may_never_return(void)
{
	return READ_ONCE(ktrace_suspending) && irqs_disabled() && num_online_cpus() == 1;
}

/* A system call's are in the pt_regs that its function is given, which execve() overwrites. */
static u64 call_argument(const struct probe *probe, struct pt_regs *regs, unsigned int index)
{
	const struct kretprobe_hook *hook = probe_hook(probe);
	const u64 *saved = (const u64 *)regs_get_kernel_argument(regs, 0);
	u64 word = 0;

	if (!hook->syscall_words)
		return regs_get_kernel_argument(regs, index);
	copy_from_kernel_nofault(&word, saved + (u8)ror64(hook->syscall_words, 8 * index),
				 sizeof(word));
	return word;
}

/* For arguments in memory, where cycles do not tell the time, and during a suspend. */
static noinline int hit_call_slowly(const struct probe *probe, struct return_words *words,
				    struct pt_regs *regs)
{
	unsigned int i, outer = guard_read();

	if (may_never_return()) {
		count(count_hit(probe), missed);
		return 1;
	}
	if (!guard_enter_outermost(0) && !guard_enter_nested(outer, 0)) {
		count(count_hit(probe), recursion);
		return 1;
	}
	words->scale = 0;
	words->start = ktime_get_mono_fast_ns();
	for (i = 0; i < probe->nr_args; i++)
		words->args[i] = call_argument(probe, regs, i);
	guard_leave(outer);
	return 0;
}

/* Keep an NMI from taking an instance that it could not safely give back. */
static int hit_before_call(struct kprobe *kp, struct pt_regs *regs)
{
	struct kretprobe_hook *hook = container_of(kp, struct kretprobe_hook, rp.kp);

	if (unlikely(in_nmi()) && quirk_objpool_push_in_progress(&hook->rp)) {
		hook->rp.nmissed++;
		return 0;
	}
	return hook->take_instance(kp, regs);
}

/*
 * The function is entered. Returns 0 to be told of the return. This calls nothing,
 * and so needs no guard.
 */
static int hit_call(struct kretprobe_instance *call, struct pt_regs *regs)
{
	const struct kretprobe_hook *hook = (const void *)get_kretprobe(call);
	const struct probe *probe = hook_probe(hook);
	struct return_words *words = (void *)call->data;
	u64 scale = READ_ONCE(ktrace_clock_scale);
	unsigned int i;

	if (unlikely(!scale))
		return hit_call_slowly(probe, words, regs);
	for (i = 0; i < probe->nr_args; i++) {
		if (unlikely(i == hook->register_args))
			return hit_call_slowly(probe, words, regs);
		words->args[i] = *(const u64 *)((void *)regs + arch_argument_offset(i));
	}
	words->scale = scale;
	words->start = arch_cycles();
	return 0;
}

static __always_inline void note_return(struct return_words *words, struct pt_regs *regs)
{
	u64 scale = words->scale;
	s64 elapsed = (likely(scale) ? arch_cycles() : ktime_get_mono_fast_ns()) - words->start;

	if (unlikely(elapsed < 0))
		elapsed = 0;
	words->duration = likely(scale) ? mul_u64_u64_shr(elapsed, scale, 32) : elapsed;
	words->retval = regs_return_value(regs);
}

static noinline void hit_return_nested(const struct probe *probe, struct return_words *words,
				       struct pt_regs *regs)
{
	note_return(words, regs);
	hit_nested(probe, words, regs, 0);
}

static int hit_return(struct kretprobe_instance *call, struct pt_regs *regs)
{
	struct kretprobe *rp = get_kretprobe(call);
	struct return_words *words = (void *)call->data;

	/* The probe is being removed. */
	if (unlikely(!rp))
		return 0;
	if (likely(guard_enter_outermost(0))) {
		note_return(words, regs);
		hit_outermost(hook_probe(rp), words, regs, true);
		guard_leave(0);
	} else {
		hit_return_nested(hook_probe(rp), words, regs);
	}
	return 0;
}

static int kretprobe_word(enum ktrace_source source, u64 operand)
{
	switch (source) {
	case KTRACE_SRC_ARGUMENT:
		return sizeof(struct return_words) + operand * sizeof(u64);
	case KTRACE_SRC_RETVAL:
		return offsetof(struct return_words, retval);
	case KTRACE_SRC_DURATION:
		return offsetof(struct return_words, duration);
	default:
		return -1;
	}
}

/*
 * With PROVE_RCU, rethook_trampoline_handler() calls these before kprobes guards
 * against recursion. A return probe on one would overflow the stack.
 */
static bool trampoline_calls(const struct kprobe *kp)
{
	static const char * const checks[] = {
		"rcu_read_lock_any_held", "rcu_read_lock_held_common",
		"rcu_lockdep_current_cpu_online", "rcu_rdp_cpu_online",
	};
	struct symbol symbol = { .name = kp->symbol_name };
	unsigned int i;

	if (!IS_ENABLED(CONFIG_PROVE_RCU) ||
	    (kp->addr && !symbol_at((unsigned long)kp->addr, &symbol)))
		return false;
	for (i = 0; i < ARRAY_SIZE(checks); i++)
		if (str_has_prefix(symbol.name, checks[i]))
			return true;
	return false;
}

static int kretprobe_place(struct probe *probe, unsigned long address,
			   struct netlink_ext_ack *extack)
{
	struct kretprobe_hook *hook = probe_hook(probe);
	struct kretprobe *rp = &hook->rp;
	int err = site_prepare_kprobe(probe, address, &rp->kp, extack);

	if (err)
		return err;
	if (trampoline_calls(&rp->kp))
		return refuse(extack, -EDEADLK, "this kernel's return probes call that function");
	hook->syscall_words = probe_value(probe, KTRACE_EXT_SYSCALL, 0);
	hook->register_args = hook->syscall_words ? 0 : ARCH_REGISTER_ARGS;
	rp->entry_handler = hit_call;
	rp->handler = hit_return;
	rp->maxactive = probe->entry->max_active;
	rp->data_size = sizeof(struct return_words) + probe->nr_args * sizeof(u64);
	/* Each CPU's pool can list all the instances, rounded up to a power of two. */
	if (!page_memory.has_room((u64)rp->maxactive * (rp->data_size + INSTANCE_OVERHEAD +
				  2 * sizeof(void *) * num_possible_cpus())))
		return refuse(extack, -ENOMEM, "too little memory for another return probe");
	err = site_explain_error(register_kretprobe(rp), extack);
	if (err)
		return err;
	if (QUIRK_OBJPOOL)
		hook->take_instance = quirk_kretprobe_pre_handler(rp, hit_before_call);

	probe->address = (unsigned long)rp->kp.addr;
	err = site_validate_kprobe(&rp->kp, extack);
	/* A function's cold part has a symbol, but no return address on the stack. */
	if (!err && !ftrace_site_at(probe->address))
		err = site_refuse(KTRACE_PLACE_UNTRACEABLE, extack);
	if (err)
		unregister_kretprobe(rp);
	return err;
}

static void kretprobe_unplace(struct list_head *group)
{
	static struct kretprobe *rps[UNREGISTER_BATCH];
	unsigned int count = 0;
	struct probe *probe;

	list_for_each_entry(probe, group, group) {
		rps[count++] = probe_hook(probe);
		if (count == ARRAY_SIZE(rps) || list_is_last(&probe->group, group)) {
			unregister_kretprobes(rps, count);
			count = 0;
		}
	}
	/* Returns went on firing until now, and kprobes waited only for those that RCU sees. */
	synchronize_hits();
}

static int kretprobe_arm(struct list_head *group)
{
	struct probe *probe;

	list_for_each_entry(probe, group, group) {
		struct kretprobe_hook *hook = probe_hook(probe);

		hook->rp.nmissed = 0;
		hook->tag = (struct ktrace_call_tag){ probe->entry->entry.session,
						      probe->entry->entry.id };
	}
	return kprobe_arm(group);
}

static u64 kretprobe_missed(const struct probe *probe)
{
	const struct kretprobe *rp = probe_hook(probe);

	return READ_ONCE(rp->kp.nmissed) + (unsigned int)READ_ONCE(rp->nmissed);
}

static enum stack_start kretprobe_stack_start(const struct probe *probe)
{
	return STACK_AFTER_RETURN;
}

const struct attach_ops kretprobe_attach = {
	.hook_size = sizeof(struct kretprobe_hook),
	.sources = SOURCES_COMMON | BIT(KTRACE_SRC_REGISTER) | BIT(KTRACE_SRC_RETVAL) |
		   BIT(KTRACE_SRC_DURATION),
	.max_args = KTRACE_MAX_ARG_WORDS,
	.stack_start = kretprobe_stack_start,
	.word = kretprobe_word,
	.place = kretprobe_place,
	.unplace = kretprobe_unplace,
	.arm = kretprobe_arm,
	.disarm = kprobe_disarm,
	.kind = kprobe_kind,
	.missed = kretprobe_missed,
};
