// SPDX-License-Identifier: GPL-2.0-only
#include "call.h"
#include "error.h"
#include "ftrace_site.h"
#include "kprobe.h"
#include "kprobe_switch.h"
#include "probe/overhead.h"
#include "site.h"
#include "symbol.h"

/*
 * In suspend to RAM the last CPU enters do_suspend_lowlevel() with interrupts off, and
 * calls such as acpi_enter_sleep_state() never return: it resumes further up its stack.
 * A hook left on one of those would be taken for that of the next function to return,
 * which would return to the wrong place.
 */
bool call_may_never_return(void)
{
	return irqs_disabled() && num_online_cpus() == 1;
}

/* A system call's are in the pt_regs that its function is given, which execve() overwrites. */
static u64 call_argument(const struct probe *probe, const void *words, struct pt_regs *regs,
			 unsigned int index)
{
	const u64 *saved = *(const u64 * const *)(words + arch_argument_offset(0));
	u64 word = 0;

	if (probe->syscall_words)
		copy_from_kernel_nofault(&word, saved + (u8)ror64(probe->syscall_words, 8 * index),
					 sizeof(word));
	else if (index < ARCH_REGISTER_ARGS)
		word = *(const u64 *)(words + arch_argument_offset(index));
	else
		word = arch_read_stack_argument(regs, index);
	return word;
}

/* For arguments in memory, and where cycles do not tell the time. */
static noinline bool save_slowly(const struct probe *probe, struct call *call, const void *words,
				 struct pt_regs *regs)
{
	unsigned int i, outer = guard_read();

	if (!guard_enter_outermost(0) && !guard_enter_nested(outer, 0)) {
		count(count_hit(probe), recursion);
		return false;
	}
	for (i = 0; i < probe->nr_args; i++)
		call->args[i] = call_argument(probe, words, regs, i);
	call->scale = 0;
	call->start = ktime_get_mono_fast_ns();
	guard_leave(outer);
	return true;
}

/* Of calls that recurse, the outermost sets the flag and clears it. */
static void open_under(struct under *under, struct call *call)
{
	u8 *flags = under_flags(under);
	u64 opened = BIT(guard_context_of(preempt_count() & GUARD_CONTEXT)) & ~*flags;

	*flags |= opened;
	call->tag |= opened << KTRACE_CALL_TAG_BITS;
}

/* With arguments, or where others are under its calls. */
bool call_save_more(const struct probe *probe, struct call *call, const void *words,
		    struct pt_regs *regs)
{
	struct under *under = READ_ONCE(probe->opens);
	u64 scale = READ_ONCE(ktrace_clock_scale);
	unsigned int i;

	if (likely(scale && probe->nr_args <= ARCH_REGISTER_ARGS && !probe->syscall_words)) {
		for (i = 0; i < probe->nr_args; i++)
			call->args[i] = *(const u64 *)(words + arch_argument_offset(i));
		call->scale = scale;
		call->start = arch_cycles();
	} else if (!save_slowly(probe, call, words, regs)) {
		return false;
	}
	call->tag = probe->call_tag;
	if (under)
		open_under(under, call);
	return true;
}

void call_exit_nested(const struct probe *probe, struct call *call, const void *words,
		      struct pt_regs *regs)
{
	unsigned int outer = guard_read();

	/*
	 * The clock's functions can be probed too. If this is a recursion, hit_nested() counts it.
	 */
	if (guard_enter_nested(outer, 0)) {
		call_note_exit(call, words);
		guard_leave(outer);
	}
	hit_nested(probe, &call->duration, regs, 0);
}

/*
 * With PROVE_RCU, rethook_trampoline_handler() calls these before anything guards
 * against recursion. A hook on the return of one would overflow the stack.
 */
static bool trampoline_calls(const char *function)
{
	static const char * const checks[] = {
		"rcu_read_lock_any_held", "rcu_read_lock_held_common",
		"rcu_lockdep_current_cpu_online", "rcu_rdp_cpu_online",
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(checks); i++)
		if (str_has_prefix(function, checks[i]))
			return true;
	return false;
}

/* Once probe->address is known. */
int call_prepare(struct probe *probe, struct netlink_ext_ack *extack)
{
	struct symbol symbol;

	if (IS_ENABLED(CONFIG_PROVE_RCU) && symbol_at(probe->address, &symbol) &&
	    trampoline_calls(symbol.name))
		return refuse(extack, -EDEADLK, "this kernel's return probes call that function");
	probe->syscall_words = probe_value(probe, KTRACE_EXT_SYSCALL, 0);
	probe->saves_more |= probe->nr_args;
	if (!probe->records_entries)
		probe->exit = probe;
	if (kprobe_switch_is_on())
		overhead_time_return();
	return 0;
}

/*
 * The ->place() of an fprobe. Without function_graph, __switch_to() can be traced,
 * and only kretprobes knows to refuse it.
 */
int call_place_shared(struct probe *probe, unsigned long address, struct netlink_ext_ack *extack)
{
	int err;

	if (call_needs_kretprobe(probe) || !IS_ENABLED(CONFIG_FUNCTION_GRAPH_TRACER))
		return ATTACH_DECLINED;
	err = site_place(probe, address, extack);
	if (err)
		return err;
	err = probe->address == ftrace_quiet_site ? ATTACH_DECLINED : call_prepare(probe, extack);
	if (err)
		site_release_trials();
	return err;
}

enum stack_start call_stack_start(const struct probe *probe)
{
	return probe->records_entries ? stack_start_at(KTRACE_FRAME_NONE) : STACK_AFTER_RETURN;
}
