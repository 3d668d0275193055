// SPDX-License-Identifier: GPL-2.0-only
/*
 * From a hit to the values that record.h writes. This runs in any context,
 * with preemption off, and ends each hit in exactly one counter.
 *
 * What we call can be probed too. So each CPU notes the context (task, softirq,
 * IRQ, NMI) of the hit that it is handling. A hit from a deeper context has
 * interrupted that one, and is recorded. Any other we caused ourselves.
 */
#include <linux/cpuhotplug.h>
#include <linux/ktime.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "compat.h"
#include "panic.h"
#include "probe.h"
#include "record.h"
#include "unwind/stack.h"

#define MAX_DEPTH	4
#define CONTEXT_BITS	(NMI_MASK | HARDIRQ_MASK | SOFTIRQ_OFFSET)
#define TRAPPED		0x80
#define DEPTH_BITS	(TRAPPED - 1)

/*
 * The context's bits, TRAPPED if they include a breakpoint's trap, and how many
 * hits are under way; 0 if none is.
 */
static DEFINE_PER_CPU(unsigned int, guard);
static DEFINE_PER_CPU(u8 *, scratch[MAX_DEPTH]);
static enum cpuhp_state hotplug_state;

static __always_inline struct ktrace_counters *count_hit(const struct probe *probe)
{
	struct ktrace_counters *row = this_row(probe);

	count(row, hits);
	return row;
}

/* An interrupt after the test for 0 leaves 0 behind, so there is no race. */
static __always_inline bool guard_enter_outermost(unsigned int trapped)
{
	if (unlikely(__this_cpu_read(guard)))
		return false;
	__this_cpu_write(guard, (preempt_count() & CONTEXT_BITS) + trapped + 1);
	barrier();
	return true;
}

static __always_inline void guard_leave(unsigned int outer)
{
	barrier();
	__this_cpu_write(guard, outer);
}

/* The context of the probed code itself. */
static unsigned int guard_origin(unsigned int word)
{
	return (word & CONTEXT_BITS) - (word & TRAPPED ? ARCH_TRAP_CONTEXT : 0);
}

static bool guard_enter_nested(unsigned int outer, unsigned int trapped)
{
	unsigned int depth = outer & DEPTH_BITS;
	unsigned int word = (preempt_count() & CONTEXT_BITS) + trapped + depth + 1;

	if (guard_origin(word) <= (outer & CONTEXT_BITS) || depth == MAX_DEPTH)
		return false;
	__this_cpu_write(guard, word);
	barrier();
	return true;
}

/* Count the hit and return false if the buffer's state keeps it out. */
static noinline bool state_admits(const struct probe *probe, struct ktrace_counters *row)
{
	u64 state = READ_ONCE(*probe->buffer_state);

	if (state & (KTRACE_BUFFER_STOPPED | KTRACE_BUFFER_FROZEN | KTRACE_BUFFER_PANIC) ||
	    (state & KTRACE_BUFFER_OOPS && READ_ONCE(ktrace_oops_task) == current)) {
		count(row, stopped);
		return false;
	}
	if (current->tgid == READ_ONCE(probe->buffer->hidden_tgid) &&
	    !guard_origin(__this_cpu_read(guard)) && !in_serving_softirq()) {
		count(row, filtered);
		return false;
	}
	return true;
}

/* The ring for this hit, or NULL, having counted why not. */
static __always_inline struct buffer_cpu *admit(const struct probe *probe,
						struct ktrace_counters *row)
{
	struct buffer_cpu *local;

	/* Only whether to look closer. A hit that races a change may fall on either side. */
	if (unlikely(data_race(*probe->buffer_state)) && !state_admits(probe, row))
		return NULL;
	local = __this_cpu_read(*probe->cpus);
	if (unlikely(!local))
		count(row, no_ring);
	return local;
}

static noinline void write_unusual_plain(const struct probe *probe, struct buffer_cpu *local,
					 u64 now, const void *words, bool outermost)
{
	u8 *payload = __this_cpu_read(scratch[0]) + sizeof(u64);

	write_plain(probe, words, payload, false);
	if (outermost)
		write_unusual(probe, local, now, payload, probe->plain_size);
	else
		write_long(probe, local, now, payload, probe->plain_size);
}

static size_t save_stack(const struct probe *probe, const struct hit *hit, void *to)
{
	u32 flags = probe->entry->flags;

	if (flags & KTRACE_PROBE_RETURN)
		return stack_save_return(to, probe->address, hit->regs);
	if (flags & KTRACE_PROBE_TRACEPOINT)
		return stack_save_caller(to, hit->regs);
	return stack_save(to, probe->address, hit->regs);
}

/* For a filter that needs the values first: no stack is walked for what it rejects. */
static size_t prepend_stack(const struct probe *probe, const struct hit *hit, u8 *payload,
			    size_t size)
{
	size_t stack_size;

	memmove(payload + STACK_MAX_SIZE, payload, size);
	stack_size = save_stack(probe, hit, payload);
	memmove(payload + stack_size, payload + STACK_MAX_SIZE, size);
	return stack_size + size;
}

/* Any probe, at any @depth; the outermost hit has 0. */
static noinline void hit_general(const struct probe *probe, const void *words,
				 struct pt_regs *regs, struct ktrace_counters *row,
				 unsigned int depth)
{
	const struct ktrace_probe_entry *entry = probe->entry;
	struct hit hit = { .words = words, .regs = regs };
	u8 *payload = __this_cpu_read(scratch[depth]);
	u16 offsets[KTRACE_MAX_FETCHES] __uninitialized;
	struct buffer_cpu *local;
	size_t size = 0;
	u64 now;

	if (probe->early_filter && !filter_run(probe, &hit, NULL, NULL))
		goto filtered;
	local = admit(probe, row);
	if (!local)
		return;
	if (entry->flags & KTRACE_PROBE_STACK && (probe->early_filter || !entry->nr_tests))
		size = save_stack(probe, &hit, payload);
	if (entry->nr_fetches)
		size = fetch_all(probe, &hit, payload, size, offsets);
	if (entry->nr_tests && !probe->early_filter) {
		if (!filter_run(probe, &hit, payload, offsets))
			goto filtered;
		if (entry->flags & KTRACE_PROBE_STACK)
			size = prepend_stack(probe, &hit, payload, size);
	}

	if (!ring_begin(&local->ring) || depth) {
		write_long(probe, local, ktime_get_mono_fast_ns(), payload, size);
	} else {
		now = clock_now(&local->clock);
		if (comm_is_known(local) &&
		    write_short(probe, local, now, payload, size, PAYLOAD_READY, false))
			count(row, recorded);
		else
			write_unusual(probe, local, now, payload, size);
	}
	if (entry->flags & KTRACE_PROBE_FREEZE)
		buffer_freeze(probe->buffer, KTRACE_CAUSE_PROBE, entry->entry.id);
	return;
filtered:
	count(row, filtered);
}

static noinline void hit_nested(const struct probe *probe, const void *words, struct pt_regs *regs,
				unsigned int trapped)
{
	struct ktrace_counters *row = count_hit(probe);
	unsigned int outer = __this_cpu_read(guard);

	if (!guard_enter_nested(outer, trapped)) {
		count(row, recursion);
		return;
	}
	hit_general(probe, words, regs, row, outer & DEPTH_BITS);
	guard_leave(outer);
}

static __always_inline void record_plain(const struct probe *probe, const void *words,
					 struct ktrace_counters *row, enum payload kind)
{
	size_t size = kind == PAYLOAD_NONE ? 0 : probe->plain_size;
	struct buffer_cpu *local = admit(probe, row);
	u64 now;

	if (!local)
		return;
	/* The clock is read inside the write, so that a flush cannot miss an older event. */
	if (unlikely(!ring_begin(&local->ring))) {
		write_unusual_plain(probe, local, ktime_get_mono_fast_ns(), words, false);
		return;
	}
	now = clock_now(&local->clock);
	if (likely(comm_is_known(local) && write_short(probe, local, now, words, size, kind, false)))
		count(row, recorded);
	else
		write_unusual_plain(probe, local, now, words, true);
}

/* With the guard taken at depth 0. */
static __always_inline void hit_outermost(const struct probe *probe, const void *words,
					  struct pt_regs *regs, bool returns)
{
	struct ktrace_counters *row = count_hit(probe);

	if (likely(probe->bare))
		record_plain(probe, words, row, returns ? PAYLOAD_TIMED : PAYLOAD_NONE);
	else if (probe->plain_tests && !filter_run_plain(probe->plain_tests, words))
		count(row, filtered);
	else if (probe->plain)
		record_plain(probe, words, row, returns ? PAYLOAD_TIMED : PAYLOAD_PLAIN);
	else
		hit_general(probe, words, regs, row, 0);
}

static __always_inline void hit(const struct probe *probe, const void *words, struct pt_regs *regs,
				unsigned int trapped)
{
	if (likely(guard_enter_outermost(trapped))) {
		hit_outermost(probe, words, regs, false);
		guard_leave(0);
	} else {
		hit_nested(probe, words, regs, trapped);
	}
}

void hit_ftrace(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
		struct ftrace_regs *fregs)
{
	struct pt_regs *regs = compat_ftrace_regs(fregs);
	struct probe *probe;

	preempt_disable_notrace();
	hlist_for_each_entry_rcu_notrace(probe, entry_bucket(ip), site)
		if (likely(probe->address == ip))
			hit(probe, regs, regs, 0);
	preempt_enable_notrace();
}

int hit_kprobe(struct kprobe *kp, struct pt_regs *regs)
{
	struct probe *probe = container_of(kp, struct probe, rp.kp);
	unsigned int trapped = 0;

	if (unlikely(arch_kprobe_trapped(kp->addr))) {
		trapped = TRAPPED;
		if ((preempt_count() - ARCH_TRAP_CONTEXT) & NMI_MASK)
			WRITE_ONCE(probe->trapped_in_nmi, true);
	}
	hit(probe, regs, regs, trapped);
	return 0;
}

/*
 * The last CPU goes to sleep, with interrupts off, inside calls that never return:
 * it wakes up further up its stack. A hook left on one of those would be taken for
 * that of the next function to return, which would return to the wrong place.
 */
static bool may_never_return(void)
{
	return READ_ONCE(ktrace_suspending) && irqs_disabled() && num_online_cpus() == 1;
}

/* For arguments on the stack, where cycles do not tell the time, and during a suspend. */
static noinline int hit_call_slowly(const struct probe *probe, struct return_words *words,
				    struct pt_regs *regs)
{
	unsigned int i, outer = __this_cpu_read(guard);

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
		words->args[i] = regs_get_kernel_argument(regs, i);
	guard_leave(outer);
	return 0;
}

/* Keep an NMI from taking a slot that it could not safely give back. */
int hit_before_call(struct kprobe *kp, struct pt_regs *regs)
{
	struct probe *probe = container_of(kp, struct probe, rp.kp);

	if (unlikely(in_nmi()) && compat_pool_busy(&probe->rp)) {
		probe->rp.nmissed++;
		return 0;
	}
	return probe->take_slot(kp, regs);
}

/*
 * A return probe's function is entered. Returns 0 to be told of the return. This
 * calls nothing, and so needs no guard.
 */
int hit_call(struct kretprobe_instance *call, struct pt_regs *regs)
{
	const struct probe *probe = container_of(get_kretprobe(call), struct probe, rp);
	struct return_words *words = (void *)call->data;
	u64 scale = READ_ONCE(ktrace_clock_scale);
	unsigned int i;

	if (unlikely(!scale))
		return hit_call_slowly(probe, words, regs);
	for (i = 0; i < probe->nr_args; i++) {
		if (unlikely(i == ARCH_REGISTER_ARGS))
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

int hit_return(struct kretprobe_instance *call, struct pt_regs *regs)
{
	struct kretprobe *rp = get_kretprobe(call);
	struct return_words *words = (void *)call->data;
	const struct probe *probe;

	/* The probe is being removed. */
	if (unlikely(!rp))
		return 0;
	probe = container_of(rp, struct probe, rp);
	if (likely(guard_enter_outermost(0))) {
		note_return(words, regs);
		hit_outermost(probe, words, regs, true);
		guard_leave(0);
	} else {
		hit_return_nested(probe, words, regs);
	}
	return 0;
}

/* Calls nothing, since the guard is not taken yet. */
static __always_inline void peek_word(u64 *to, const u64 *from)
{
	pagefault_disable();
	__get_kernel_nofault(to, from, u64, out);
out:
	pagefault_enable();
}

/*
 * One handler for every prototype. Arguments that the tracepoint does not pass
 * are stale registers, or else lie past the caller's frame, where the stack may end.
 */
void hit_tracepoint(void *data, u64 a0, u64 a1, u64 a2, u64 a3, u64 a4)
{
	u64 args[KTRACE_MAX_ARGS] = { a0, a1, a2, a3, a4 };
	const struct probe *probe = data;
	struct pt_regs regs = {};
	unsigned int i;

	arch_set_caller_frame(&regs);
	for (i = ARCH_REGISTER_ARGS - 1; i < probe->nr_args; i++)
		peek_word(&args[i], arch_stack_argument(&regs, i + 1));
	preempt_disable_notrace();
	hit(probe, args, &regs, 0);
	preempt_enable_notrace();
}

/* Wait for the handlers under way. */
void hits_synchronize(void)
{
	synchronize_rcu_expedited();
	compat_synchronize_idle();
}

static int hits_prepare_cpu(unsigned int cpu)
{
	unsigned int depth;

	for (depth = 0; depth < MAX_DEPTH; depth++) {
		u8 **buffer = per_cpu_ptr(&scratch[depth], cpu);

		if (!*buffer)
			*buffer = kzalloc_node(KTRACE_MAX_PAYLOAD, GFP_KERNEL, cpu_to_node(cpu));
		if (!*buffer)
			return -ENOMEM;
	}
	return 0;
}

static void free_scratch(void)
{
	unsigned int cpu, depth;

	for_each_possible_cpu(cpu)
		for (depth = 0; depth < MAX_DEPTH; depth++)
			kfree(per_cpu(scratch[depth], cpu));
}

int hits_init(void)
{
	int state = cpuhp_setup_state(CPUHP_BP_PREPARE_DYN, "ktrace/hit:prepare",
				      hits_prepare_cpu, NULL);

	if (state < 0) {
		free_scratch();
		return state;
	}
	hotplug_state = state;
	stack_graph_trampoline = judge_symbol_address("return_to_handler");
	return 0;
}

void hits_exit(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
	free_scratch();
}
