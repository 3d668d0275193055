// SPDX-License-Identifier: GPL-2.0-only
/* Ask kprobes and ftrace where a probe may go, and whether they still work. */
#include <linux/kallsyms.h>
#include <linux/slab.h>

#include "compat.h"
#include "probe.h"
#include "text.h"

/* These are under ktrace_lock. */
static struct kprobe *kprobe_batch[UNREGISTER_BATCH];
static char symbol[KSYM_SYMBOL_LEN];

/*
 * Registering a kprobe is slow, as it decodes every jump label on the way. So
 * remember addresses that led to an ftrace site: a probe there needs no kprobe.
 */
static struct approval {
	s32 asked, site;
} approvals[1 << 15];

static struct approval *approval_for(unsigned long address)
{
	return &approvals[(address >> 4) % ARRAY_SIZE(approvals)];
}

/* The ftrace site that kprobes has accepted for @address, or 0 if none is known. */
unsigned long judge_approved_site(unsigned long address)
{
	const struct approval *approval = approval_for(address);

	return (long)approval->asked == address ? (long)approval->site : 0;
}

/* Some text is going, and other code may take its place. */
void judge_forget(void)
{
	memset(approvals, 0, sizeof(approvals));
}

/* Is @address an ftrace site, or the start of a function that has one? */
static bool leads_to_site(unsigned long address)
{
	static struct ftrace_ops scratch;
	int err;

	/* Freeing a filter leaves the ops pointing at it. */
	memset(&scratch, 0, sizeof(scratch));
	err = insist(ftrace_set_filter_ip(&scratch, address, 0, 1));
	ftrace_free_filter(&scratch);
	return !err;
}

/* Find the extent of the symbol at @address, and leave its name in symbol[]. */
static bool find_symbol(unsigned long address, unsigned long *start, unsigned long *size)
{
	unsigned long offset;
	char *plus;

	sprint_symbol(symbol, address);
	plus = strchr(symbol, '+');
	if (!plus || sscanf(plus, "+%lx/%lx", &offset, size) != 2)
		return false;
	*plus = '\0';
	*start = address - offset;
	return true;
}

/*
 * The blacklist is not enough. It leaves out code that an int3 cannot survive,
 * such as the return thunks and the templates of ftrace's trampolines. So, as
 * tracefs does, take only functions that were built for ftrace, and the cold
 * parts that the compiler splits off them.
 *
 * Asked about a function's start, ftrace takes any site up to the next symbol,
 * such as that of an overridden weak function. So ask about a byte that is in
 * the call whether or not an ENDBR comes first.
 */
static bool in_traceable_function(unsigned long address)
{
	unsigned long start, size;

	return find_symbol(address, &start, &size) &&
	       (strstr(symbol, ".cold") ||
		(size >= MCOUNT_INSN_SIZE && leads_to_site(start + MCOUNT_INSN_SIZE - 1)));
}

/*
 * Is it safe even to ask kprobes? Anywhere but at an ftrace site, it decodes the
 * whole function. A module's last one reaches to the end of its page, padding
 * included, and the decoder may run off that and oops.
 */
enum ktrace_verdict judge_unregistered(unsigned long address)
{
	unsigned long start, size;
	u8 next;

	if (!arch_in_module_space((void *)address) || !find_symbol(address, &start, &size) ||
	    !copy_from_kernel_nofault(&next, (void *)(start + size), sizeof(next)) ||
	    leads_to_site(address))
		return KTRACE_PLACE_OK;
	return in_traceable_function(address) ? KTRACE_PLACE_MODULE_END : KTRACE_PLACE_UNTRACEABLE;
}

/* Do we agree with kprobes, which took @kp? */
enum ktrace_verdict judge_registered(struct kprobe *kp)
{
	unsigned long address = (unsigned long)kp->addr;

	if (within_module(address, THIS_MODULE))
		return KTRACE_PLACE_OURS;
	if (kprobe_ftrace(kp) || in_traceable_function(address))
		return KTRACE_PLACE_OK;
	return KTRACE_PLACE_UNTRACEABLE;
}

/*
 * With PROVE_RCU, the return trampoline calls these before kprobes guards against
 * recursion. A return probe on one would overflow the stack.
 */
bool judge_return_recurses(unsigned long address, const char *name)
{
	static const char * const checks[] = {
		"rcu_read_lock_any_held", "rcu_read_lock_held_common",
		"rcu_lockdep_current_cpu_online", "rcu_rdp_cpu_online",
	};
	unsigned long start, size;
	unsigned int i;

	if (!IS_ENABLED(CONFIG_PROVE_RCU))
		return false;
	if (address && find_symbol(address, &start, &size))
		name = symbol;
	for (i = 0; i < ARRAY_SIZE(checks); i++)
		if (str_has_prefix(name, checks[i]))
			return true;
	return false;
}

/*
 * After an internal error ftrace patches nothing any more, so what calls us now
 * does so for good. Neither a probe nor the module can then be freed.
 */
bool judge_ftrace_alive(void)
{
	static bool dead;

	if (!dead && !leads_to_site(ktrace_quiet_site)) {
		pr_err("ktrace: ftrace has shut down; probes and module stay until a reboot\n");
		__module_get(THIS_MODULE);
		dead = true;
	}
	return !dead;
}

/* Never called. */
static noinline void canary_perch(void)
{
	asm volatile("nop");
}

/* A kprobe that has one of these is not turned into a jump. */
static void canary_done(struct kprobe *kp, struct pt_regs *regs, unsigned long flags)
{
}

/*
 * The switch in debugfs takes every kprobe out of the code, and neither tells
 * their owners nor changes their flags. So keep one, and look at the code.
 */
static struct kprobe canary = { .addr = (void *)canary_perch, .post_handler = canary_done };

bool judge_kprobes_armed(void)
{
	return READ_ONCE(*canary.addr) != canary.opcode;
}

int judge_init(void)
{
	return register_kprobe(&canary);
}

void judge_exit(void)
{
	unregister_kprobe(&canary);
}

/* The address of @name, or 0. kprobes notes it even if it then refuses the place. */
unsigned long judge_symbol_address(const char *name)
{
	struct kprobe kp = { .symbol_name = name, .flags = KPROBE_FLAG_DISABLED };

	if (!register_kprobe(&kp))
		unregister_kprobe(&kp);
	return (unsigned long)kp.addr;
}

/* Register @kps disabled, to see what kprobes makes of them, and take them back. */
static int try_kprobes(struct kprobe *kps, u8 *verdicts, unsigned int count)
{
	unsigned int i, registered = 0;
	int err;

	for (i = 0; i < count; i++) {
		unsigned long asked = (unsigned long)kps[i].addr;

		if (judge_approved_site(asked)) {
			verdicts[i] = KTRACE_PLACE_OK;
			continue;
		}
		verdicts[i] = judge_unregistered(asked);
		if (verdicts[i] != KTRACE_PLACE_OK)
			continue;
		kps[i].flags = KPROBE_FLAG_DISABLED;
		err = register_kprobe(&kps[i]);
		if (err == -ENOMEM)
			break;
		if (!err) {
			kprobe_batch[registered++] = &kps[i];
			verdicts[i] = judge_registered(&kps[i]);
			if (asked && kprobe_ftrace(&kps[i]) && text_is_followed(asked))
				*approval_for(asked) = (struct approval) { asked, (long)kps[i].addr };
		} else {
			verdicts[i] = err == -EILSEQ ? KTRACE_PLACE_MID_INSTRUCTION :
						       KTRACE_PLACE_REFUSED;
		}
		cond_resched();
	}
	unregister_kprobes(kprobe_batch, registered);
	return i < count ? -ENOMEM : 0;
}

/* @addresses are @count unaligned words. */
int judge_addresses(const void *addresses, u8 *verdicts, unsigned int count)
{
	unsigned int i, done, step;
	struct kprobe *kps;
	int err = 0;

	for (done = 0; done < count && !err; done += step) {
		step = min_t(unsigned int, count - done, UNREGISTER_BATCH);
		kps = kvcalloc(step, sizeof(*kps), GFP_KERNEL);
		if (!kps)
			return -ENOMEM;
		for (i = 0; i < step; i++)
			kps[i].addr = (void *)get_unaligned((const u64 *)addresses + done + i);
		err = try_kprobes(kps, verdicts + done, step);
		kvfree(kps);
	}
	return err;
}

/* For a few @symbols, find the address of the call to ftrace, or 0. */
int judge_ftrace_sites(const char * const *symbols, unsigned long *sites, unsigned int count)
{
	struct kprobe *kps = kcalloc(count, sizeof(*kps) + 1, GFP_KERNEL);
	unsigned int i;
	u8 *verdicts;
	int err;

	if (!kps)
		return -ENOMEM;
	verdicts = (u8 *)(kps + count);
	for (i = 0; i < count; i++)
		kps[i].symbol_name = symbols[i];
	mutex_lock(&ktrace_lock);
	err = try_kprobes(kps, verdicts, count);
	mutex_unlock(&ktrace_lock);
	for (i = 0; i < count; i++)
		sites[i] = verdicts[i] == KTRACE_PLACE_OK && kprobe_ftrace(&kps[i]) ?
			   (unsigned long)kps[i].addr : 0;
	kfree(kps);
	return err;
}
