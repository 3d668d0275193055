// SPDX-License-Identifier: GPL-2.0-only
/* A kprobe, at any instruction. */
#include "compat/quirks.h"
#include "error.h"
#include "kprobe.h"
#include "kprobe_switch.h"
#include "probe/hit.h"
#include "site.h"

struct kprobe_hook {
	struct kprobe kp;
	bool trapped_in_nmi;	/* since kprobe_is_unsafe() last looked */
};

static int hit_kprobe(struct kprobe *kp, struct pt_regs *regs)
{
	struct kprobe_hook *hook = container_of(kp, struct kprobe_hook, kp);
	unsigned int trapped = 0;

	if (unlikely(arch_kprobe_trapped(kp->addr))) {
		trapped = GUARD_TRAPPED;
		if ((preempt_count() - ARCH_TRAP_CONTEXT) & NMI_MASK)
			WRITE_ONCE(hook->trapped_in_nmi, true);
	}
	hit(hook_probe(hook), regs, regs, trapped);
	return 0;
}

int kprobe_word(enum ktrace_source source, u64 operand)
{
	if (source == KTRACE_SRC_ARGUMENT)
		return arch_argument_offset(operand);
	if (source == KTRACE_SRC_REGISTER && arch_register_is_word(operand))
		return operand;
	return -1;
}

static int kprobe_place(struct probe *probe, unsigned long address, struct netlink_ext_ack *extack)
{
	struct kprobe *kp = probe_hook(probe);
	int err;

	kp->pre_handler = hit_kprobe;
	err = site_prepare_kprobe(probe, address, kp, extack) ?:
	      site_explain_error(register_kprobe(kp), extack);
	if (err)
		return err;
	probe->address = (unsigned long)kp->addr;
	err = site_validate_kprobe(kp, extack);
	if (err)
		unregister_kprobe(kp);
	return err;
}

static void kprobe_unplace(struct list_head *group)
{
	static struct kprobe *kps[UNREGISTER_BATCH];
	unsigned int count = 0;
	struct probe *probe;

	list_for_each_entry(probe, group, group) {
		/*
		 * If its module went before the jump is out, kprobes would keep a remnant
		 * for good, and warn of and refuse any later probe at that address.
		 */
		while (probe->code && quirk_aggr_kprobe_optimized(probe_hook(probe), true))
			msleep(20);
		kps[count++] = probe_hook(probe);
		if (count == ARRAY_SIZE(kps) || list_is_last(&probe->group, group)) {
			unregister_kprobes(kps, count);
			count = 0;
		}
	}
}

/*
 * While the switch in debugfs is off, enable_kprobe() reports success, and the kprobe
 * stays dead even when it is on again. It may be thrown at any time.
 */
int kprobe_arm(struct list_head *group)
{
	struct probe *probe;
	int err;

	if (!kprobe_switch_is_on())
		return -ENODEV;
	list_for_each_entry(probe, group, group) {
		struct kprobe *kp = probe_hook(probe);

		kp->nmissed = 0;
		err = enable_kprobe(kp);
		if (err)
			return err;
		probe->armed = true;
		cond_resched();
	}
	return kprobe_switch_is_on() ? 0 : -ENODEV;
}

void kprobe_disarm(struct list_head *group)
{
	struct probe *probe;

	list_for_each_entry(probe, group, group) {
		retry_on_enomem(disable_kprobe(probe_hook(probe)));
		cond_resched();
	}
}

enum ktrace_attach kprobe_kind(const struct probe *probe)
{
	const struct kprobe *kp = probe_hook(probe);

	if (!kprobe_switch_is_on())
		return KTRACE_ATTACH_NONE;
	return kp->flags & KPROBE_FLAG_FTRACE ? KTRACE_ATTACH_KPROBE_FTRACE :
						arch_kprobe_kind(kp->addr);
}

static u64 kprobe_missed(const struct probe *probe)
{
	const struct kprobe *kp = probe_hook(probe);

	return READ_ONCE(kp->nmissed);
}

/*
 * x86's reenter_kprobe() keeps the state of two hits for each CPU, and panics at a third:
 * an NMI's breakpoint, in an interrupt's, in any kprobe's handler. No place can be known
 * beforehand to run in NMIs, so a breakpoint is unsafe once it has been seen to.
 */
static bool kprobe_is_unsafe(struct probe *probe)
{
	struct kprobe_hook *hook = probe_hook(probe);

	if (!READ_ONCE(hook->trapped_in_nmi))
		return false;
	WRITE_ONCE(hook->trapped_in_nmi, false);
	return kprobe_kind(probe) == KTRACE_ATTACH_INT3 &&
	       !quirk_aggr_kprobe_optimized(&hook->kp, false);
}

static enum stack_start kprobe_stack_start(const struct probe *probe)
{
	u32 usual = probe->entry->offset ? KTRACE_FRAME_LINKED : KTRACE_FRAME_NONE;

	return stack_start_at(probe_value(probe, KTRACE_EXT_FRAME, usual));
}

const struct attach_ops kprobe_attach = {
	.hook_size = sizeof(struct kprobe_hook),
	.sources = SOURCES_COMMON | BIT(KTRACE_SRC_REGISTER),
	.max_args = KTRACE_MAX_ARG_WORDS,
	.stack_start = kprobe_stack_start,
	.word = kprobe_word,
	.place = kprobe_place,
	.unplace = kprobe_unplace,
	.arm = kprobe_arm,
	.disarm = kprobe_disarm,
	.kind = kprobe_kind,
	.missed = kprobe_missed,
	.is_unsafe = kprobe_is_unsafe,
};
