// SPDX-License-Identifier: GPL-2.0-only
/*
 * A hit cannot time the kernel's way to its handler and back, so that is timed on an empty
 * function: through ftrace, a breakpoint and a hooked return. The other ways are plain code,
 * and go by their length beside ftrace's.
 */
#include <linux/kprobes.h>
#include <linux/ktime.h>

#include "dummies.h"
#include "error.h"
#include "overhead.h"

#define ROUNDS	8
#define CALLS	32

/* These lengths are in instructions of x86-64. Those of arm64 are about as many. */
#define FTRACE_LENGTH	90
#define RETURN_LENGTH	500

static const u16 lengths[] = {
	[KTRACE_ATTACH_FTRACE] = FTRACE_LENGTH, [KTRACE_ATTACH_KPROBE_FTRACE] = 200,
	[KTRACE_ATTACH_JUMP] = 200, [KTRACE_ATTACH_INT3] = 1000,
	[KTRACE_ATTACH_TRACEPOINT] = 110, [KTRACE_ATTACH_PERF] = 450,
};

/* The last two are 0 unless they have been timed. */
static u32 ftrace_ns __read_mostly, trap_ns __read_mostly, return_ns __read_mostly;

static s64 best_round(void (*function)(void))
{
	u64 best = U64_MAX, start;
	unsigned int round, call;

	/* Or the compiler could drop the calls. */
	OPTIMIZER_HIDE_VAR(function);
	for (round = 0; round < ROUNDS; round++) {
		start = ktime_get_ns();
		for (call = 0; call < CALLS; call++)
			function();
		best = min(best, ktime_get_ns() - start);
	}
	return best;
}

/* @plain is the best round of a function with no hook. */
static u32 added_ns(void (*hooked)(void), s64 plain)
{
	return clamp_t(s64, (best_round(hooked) - plain) / CALLS, 0, NSEC_PER_MSEC);
}

void overhead_time_ftrace(void)
{
	/* A clock that counts ticks sees nothing. An instruction is then a nanosecond. */
	ftrace_ns = added_ns(ktrace_dummy_entry, best_round(ktrace_dummy_return)) ?: FTRACE_LENGTH;
}

void overhead_time_trap(void (*function)(void))
{
	trap_ns = added_ns(function, best_round(ktrace_dummy_return));
}

static bool has_returned;

static int note_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	has_returned = true;
	return 0;
}

/* A kretprobe stands for an fprobe too, which costs up to a third more. */
void overhead_time_return(void)
{
	struct kretprobe rp = { .kp.addr = (void *)ktrace_dummy_return, .handler = note_return };
	s64 plain;
	u32 added;

	if (has_returned)
		return;
	plain = best_round(ktrace_dummy_return);
	if (register_kretprobe(&rp))
		return;
	added = added_ns(ktrace_dummy_return, plain);
	/*
	 * If it failed to disarm it, unregister_kretprobe() would leave it in the kernel's table.
	 */
	retry_on_enomem(disable_kprobe(&rp.kp));
	unregister_kretprobe(&rp);
	/* The switch in debugfs may just have been turned off. */
	if (has_returned)
		WRITE_ONCE(return_ns, added);
}

/* ftrace's time has the start and end of our handler, so it stands for those in the others. */
static u32 timed_or(u32 timed_ns, u32 length)
{
	return timed_ns ? timed_ns + ftrace_ns : length * ftrace_ns / FTRACE_LENGTH;
}

u32 overhead_ns(const struct probe *probe)
{
	enum ktrace_attach attach = READ_ONCE(probe->entry->attach);

	/* A call's entry pays for hooking its return. */
	if (probe->records_exits)
		return 0;
	if (!probe->records_entries && !probe_is_timed(probe))
		return timed_or(attach == KTRACE_ATTACH_INT3 ? trap_ns : 0, lengths[attach]);
	/* An fprobe takes no trap, even where a kretprobe does. */
	if (attach == KTRACE_ATTACH_FPROBE && !IS_ENABLED(CONFIG_KPROBES_ON_FTRACE))
		return timed_or(0, RETURN_LENGTH);
	return timed_or(READ_ONCE(return_ns), RETURN_LENGTH);
}
