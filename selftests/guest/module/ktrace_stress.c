// SPDX-License-Identifier: GPL-2.0-only
/*
 * Fire numbered events from every context of every online CPU.
 *
 * A thread on each CPU fires in bursts, and sets a timer to go off among them.
 * That fires from its interrupt, sets a soft timer, and sends the next CPU an
 * NMI. So the thread sets the pace, and a slow machine is not drowned.
 */
#include <linux/hrtimer.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/prandom.h>
#include <linux/smpboot.h>
#include <linux/tracepoint.h>

#include "stress_event.h"
#include "test_compat.h"
#include "test_nmi.h"

#define SHORT_BURST	32
#define LONG_BURST	1024	/* more than the small rings hold */
#define LONG_ONE_IN	128
#define CALLS_PER_TIMER	16
#define TIMER_MAX_NS	(200 * NSEC_PER_USEC)
#define REST_NS		(4 * NSEC_PER_MSEC)

struct source {
	struct hrtimer hard, soft;
	struct rnd_state random;
	bool up;			/* it may be sent an NMI */
	bool firing[NR_CONTEXTS];
};

static DEFINE_PER_CPU(struct source, sources);
static DEFINE_PER_CPU(struct task_struct *, threads);
static stress_fn __rcu *visitor;
static bool started;

static unsigned long calls[STRESS_STREAMS];
module_param_array(calls, ulong, NULL, 0444);
MODULE_PARM_DESC(calls, "Events so far, by CPU and then context");

static unsigned long nested[STRESS_STREAMS];
module_param_array(nested, ulong, NULL, 0444);
MODULE_PARM_DESC(nested, "Of those, how many interrupted another");

static unsigned long middle;
module_param(middle, ulong, 0444);
MODULE_PARM_DESC(middle,
		 "Offset in stress_event() at which id and sum are still in their registers");

static unsigned int seed;
module_param(seed, uint, 0644);
MODULE_PARM_DESC(seed, "Of the bursts and the timers");

#define EVENT_PROTO	TP_PROTO(u64 id, u64 sum, const char *text)
#define EVENT_ARGS	TP_ARGS(id, sum, text)

DECLARE_TRACE_EVENT(stress_point, EVENT_PROTO, EVENT_ARGS);
DEFINE_TRACE(stress_point, EVENT_PROTO, EVENT_ARGS);

/*
 * The two instructions leave room for a jump. NMIs pass them by: a jump is a
 * breakpoint for a moment at each change, and kprobes cannot nest three of those.
 */
static __target u64 stress_event(u64 id, u64 sum, const char *text)
{
	u64 in_nmi = (id >> STRESS_NUMBER_BITS) % NR_CONTEXTS == IN_NMI;
	unsigned long address;

#ifdef CONFIG_X86
	asm volatile("lea 1f(%%rip), %0\n"
		     "test %3, %3\n"
		     "jnz 2f\n"
		     "1: mov $1, %%ecx\n"
		     "mov $2, %%ecx\n"
		     "2:"
		     : "=&a" (address) : "D" (id), "S" (sum), "r" (in_nmi) : "cx", "cc");
#else
	register u64 x0 asm("x0") = id;
	register u64 x1 asm("x1") = sum;

	asm volatile("adr %0, 1f\n"
		     "cbnz %3, 2f\n"
		     "1: mov w3, #1\n"
		     "2:"
		     : "=&r" (address) : "r" (x0), "r" (x1), "r" (in_nmi) : "x3");
#endif
	return id ? sum : address;
}

/* Each caller is bound to its CPU, and no context interrupts itself. */
static void fire(enum context context)
{
	unsigned int cpu = raw_smp_processor_id(), stream = cpu * NR_CONTEXTS + context;
	struct source *source = per_cpu_ptr(&sources, cpu);
	u64 id = (u64)stream << STRESS_NUMBER_BITS | ++calls[stream];
	const char *text = stress_text(id);
	u64 sum = stress_sum(id);
	stress_fn *visit;

	nested[stream] += !!memchr(source->firing, true, context);
	WRITE_ONCE(source->firing[context], true);
	stress_event(id, sum, text);
	trace_stress_point(id, sum, text);
	rcu_read_lock();
	visit = rcu_dereference(visitor);
	if (visit)
		visit(id, sum, text);
	rcu_read_unlock();
	WRITE_ONCE(source->firing[context], false);
}

void ktrace_stress_visit(stress_fn *new)
{
	rcu_assign_pointer(visitor, new);
	if (!new)
		synchronize_rcu();
}
EXPORT_SYMBOL_GPL(ktrace_stress_visit);

static bool from_nmi(struct pt_regs *interrupted)
{
	if (this_cpu_read(sources.up))
		fire(IN_NMI);
	return true;
}

static enum hrtimer_restart from_softirq(struct hrtimer *timer)
{
	fire(IN_SOFTIRQ);
	return HRTIMER_NORESTART;
}

/* No CPU can go offline meanwhile, as that needs this one's stopper thread. */
static enum hrtimer_restart from_irq(struct hrtimer *timer)
{
	struct source *source = container_of(timer, struct source, hard);
	unsigned int cpu = smp_processor_id();

	do {
		cpu = (cpu + 1) % nr_cpu_ids;
	} while (!cpu_online(cpu));
	if (READ_ONCE(per_cpu(sources.up, cpu)))
		nmi_send(cpu);
	fire(IN_IRQ);
	if (!hrtimer_active(&source->soft))
		hrtimer_start(&source->soft, 0, HRTIMER_MODE_REL_PINNED_SOFT);
	return HRTIMER_NORESTART;
}

/*
 * Not usleep_range(), which sleeps on when woken. On PREEMPT_RT, hotplug parks the
 * thread that would run its timer first, and would then wait for this one for ever.
 */
static void rest(void)
{
	ktime_t time = REST_NS;

	set_current_state(TASK_INTERRUPTIBLE);
	if (!kthread_should_park())
		schedule_hrtimeout_range(&time, REST_NS, HRTIMER_MODE_REL);
	__set_current_state(TASK_RUNNING);
}

static void from_task(unsigned int cpu)
{
	struct source *source = per_cpu_ptr(&sources, cpu);
	u32 longest = prandom_u32_state(&source->random) % LONG_ONE_IN ? SHORT_BURST : LONG_BURST;
	u32 count = prandom_u32_state(&source->random) % longest + 1;
	u32 i;

	WRITE_ONCE(source->up, true);
	for (i = 0; i < count; i++) {
		if (i % CALLS_PER_TIMER == 0 && !hrtimer_active(&source->hard))
			hrtimer_start(&source->hard,
				      prandom_u32_state(&source->random) % TIMER_MAX_NS,
				      HRTIMER_MODE_REL_PINNED_HARD);
		fire(IN_TASK);
		cond_resched();
	}
	rest();
}

static int always(unsigned int cpu)
{
	return true;
}

/* Hotplug would move the timers to another CPU, which has its own streams. */
static void source_park(unsigned int cpu)
{
	struct source *source = per_cpu_ptr(&sources, cpu);

	WRITE_ONCE(source->up, false);
	hrtimer_cancel(&source->hard);
	hrtimer_cancel(&source->soft);
}

static void source_end(unsigned int cpu, bool online)
{
	source_park(cpu);
}

static struct smp_hotplug_thread source_threads = {
	.store = &threads,
	.thread_should_run = always,
	.thread_fn = from_task,
	.park = source_park,
	.cleanup = source_end,
	.thread_comm = STRESS_THREAD "%u",
};

static int sources_start(void)
{
	unsigned int cpu;
	int err;

	memset(calls, 0, sizeof(calls));
	memset(nested, 0, sizeof(nested));
	for_each_possible_cpu(cpu)
		prandom_seed_state(per_cpu_ptr(&sources.random, cpu),
				   (u64)seed * STRESS_CPUS + cpu);
	err = smpboot_register_percpu_thread(&source_threads);
	started = !err;
	return err;
}

static void sources_stop(void)
{
	if (!started)
		return;
	smpboot_unregister_percpu_thread(&source_threads);
	/* A CPU takes an NMI that is on its way before it takes this. */
	kick_all_cpus_sync();
	started = false;
}

static int set_fire(const char *text, const struct kernel_param *param)
{
	bool on;

	if (kstrtobool(text, &on) || THIS_MODULE->state != MODULE_STATE_LIVE)
		return -EINVAL;
	sources_stop();
	return on ? sources_start() : 0;
}
module_param_call(fire, set_fire, NULL, NULL, 0200);
MODULE_PARM_DESC(fire, "1 starts the streams afresh; 0 returns once the last event is over");

static int __init ktrace_stress_init(void)
{
	unsigned int cpu;

	if (nr_cpu_ids > STRESS_CPUS)
		return -E2BIG;
	middle = stress_event(0, 0, NULL) - (unsigned long)stress_event;
	for_each_possible_cpu(cpu) {
		struct source *source = per_cpu_ptr(&sources, cpu);

		hrtimer_setup(&source->hard, from_irq, CLOCK_MONOTONIC,
			      HRTIMER_MODE_REL_PINNED_HARD);
		hrtimer_setup(&source->soft, from_softirq, CLOCK_MONOTONIC,
			      HRTIMER_MODE_REL_PINNED_SOFT);
	}
	return nmis_start();
}
module_init(ktrace_stress_init);

static void __exit ktrace_stress_exit(void)
{
	sources_stop();
	nmis_stop();
}
module_exit(ktrace_stress_exit);

MODULE_DESCRIPTION("Numbered events from every context, for ktrace's stress test");
MODULE_LICENSE("GPL");
