// SPDX-License-Identifier: GPL-2.0-only
/* Functions with awkward names and arguments, and parameters that call them when written. */
#include <linux/completion.h>
#include <linux/delay.h>
#include <linux/kprobes.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/tracepoint.h>
#include <linux/vmalloc.h>

#include "test_compat.h"

/* Neither inlined nor cloned, and called as the ABI says. */
#define __target	__attribute__((__noipa__))

#define LONGEST_STRING	4096
#define TEXT_SIZE	(2 * PAGE_SIZE)
#define MAX_SLEEPERS	2000
#define MAX_DEPTH	200

struct probed_item {
	s8 tiny;
	u16 small;
	s32 medium;
	u64 large;
	const char *name;
	struct probed_item *next;
	long (*function)(long n);
	u16 array[3];
	char full[4] __nonstring;
	const char *words[2];
	unsigned int low : 3;
	int high : 5;
	union {
		u32 inside;
		u8 bytes[4];
	};
};

static __target long probed_number(long n)
{
	return -n;
}

static __target int probed_item(struct probed_item *item, int count, const char *label)
{
	return -count;
}

static __target void probed_string(int n, const char *text)
{
}

/* The kernel's __cold is empty in some configurations. */
static __target __attribute__((__cold__)) void seldom(void)
{
}

/* The compiler moves the call to probed_family.cold. */
static __target long probed_family(long n)
{
	if (n < 0)
		seldom();
	return n + 1;
}

/* The names that a compiler gives to a function's clones. */
#define RELATIVE(name, symbol) \
	static void name(long n) asm(symbol); \
	static __target void name(long n) {}

RELATIVE(relative_1, "probed_family.isra.0")
RELATIVE(relative_2, "probed_family.constprop.0")
RELATIVE(relative_3, "probed_family.part.0")
/* vmlinux has one too. */
RELATIVE(twin, "version_proc_show")

static __target void probed_glob_allowed(void)
{
}

static __target void probed_glob_forbidden(void)
{
}
NOKPROBE_SYMBOL(probed_glob_forbidden);

static __always_inline void probed_inline(long n)
{
	probed_number(n);
	barrier();
}

static __target void probed_first_host(void)
{
	probed_inline(101);
}

static __target void probed_second_host(void)
{
	probed_inline(102);
}

static int call_places(unsigned int n)
{
	probed_family(0);
	relative_1(1);
	relative_2(2);
	relative_3(3);
	twin(5);
	probed_glob_allowed();
	probed_glob_forbidden();
	probed_first_host();
	probed_second_host();
	return 0;
}

static int call_numbers(unsigned int last)
{
	unsigned int n;

	for (n = 1; n <= last; n++)
		probed_number(n);
	return 0;
}

static int call_item(unsigned int count)
{
	static struct probed_item second = { .medium = 77, .name = "second" };
	static struct probed_item first = {
		.tiny = -2, .small = 65000, .medium = -70000, .large = 0x1122334455667788,
		.name = "first", .next = &second, .function = probed_number,
		.array = { 1, 2, 3 }, .full = { 'f', 'u', 'l', 'l' }, .words = { "one", "two" },
		.low = 5, .high = -3, .inside = 9,
	};

	probed_item(&first, count, "label");
	return 0;
}

static int call_strings(unsigned int unused)
{
	/* An unmapped page follows it. */
	char *text = vmalloc(TEXT_SIZE), *end;

	if (!text)
		return -ENOMEM;
	end = text + TEXT_SIZE;
	memset(text, 'x', TEXT_SIZE);
	probed_string(1, "");
	probed_string(2, NULL);
	probed_string(3, (const char *)0xdead000000000100);
	probed_string(4, end - 3);
	end[-1] = '\0';
	probed_string(5, end - 3);
	probed_string(6, end - 1 - LONGEST_STRING);
	probed_string(7, end - 2 - LONGEST_STRING);
	vfree(text);
	return 0;
}

/* More arguments than there are registers for. */
#define SEVEN_PROTO	TP_PROTO(int a, int b, int c, int d, int e, int f, long g)
#define SEVEN_ARGS	TP_ARGS(a, b, c, d, e, f, g)

DECLARE_TRACE_EVENT(probed_seven, SEVEN_PROTO, SEVEN_ARGS);
DEFINE_TRACE(probed_seven, SEVEN_PROTO, SEVEN_ARGS);

static DECLARE_COMPLETION(asleep);
static DECLARE_COMPLETION(morning);

static __target long probed_sleep(long n)
{
	complete(&asleep);
	wait_for_completion(&morning);
	return 2 * n;
}

static int sleeper(void *n)
{
	return probed_sleep((long)n) < 0;
}

static struct task_struct *spawn(int (*function)(void *data), long n)
{
	struct task_struct *task = kthread_create(function, (void *)n, "probed");

	if (!IS_ERR(task))
		wake_up_process(get_task_struct(task));
	return task;
}

static void reap(struct task_struct *task)
{
	while (!READ_ONCE(task->exit_state))
		msleep(20);
	put_task_struct(task);
}

static int call_sleepers(unsigned int count)
{
	static struct task_struct *tasks[MAX_SLEEPERS];
	unsigned int i, started;

	trace_probed_seven(1, 2, 3, 4, 5, 6, 7);
	reinit_completion(&morning);
	for (started = 0; started < min_t(unsigned int, count, MAX_SLEEPERS); started++) {
		tasks[started] = spawn(sleeper, started + 1);
		if (IS_ERR(tasks[started]))
			break;
		wait_for_completion(&asleep);
	}
	complete_all(&morning);
	for (i = 0; i < started; i++)
		reap(tasks[i]);
	return started == count ? 0 : -EAGAIN;
}

static __target long probed_recurse(long n)
{
	long below = n > 1 ? probed_recurse(n - 1) : 0;

	barrier();
	return below + 1;
}

static int call_recurse(unsigned int depth)
{
	return depth <= MAX_DEPTH && probed_recurse(depth) == depth ? 0 : -ERANGE;
}

static int call_warn(unsigned int n)
{
	WARN(n, "ktrace_probed was asked to warn");
	return 0;
}

/* KASAN would turn the page fault into another kind. */
static __no_sanitize_address int write_to(void *address)
{
	WRITE_ONCE(*(int *)address, 0);
	return 0;
}

/* In a thread of its own, as the writer of a parameter would die holding locks. */
static int call_oops(unsigned int unused)
{
	struct task_struct *task = spawn(write_to, 0);

	if (IS_ERR(task))
		return PTR_ERR(task);
	reap(task);
	return 0;
}

static int set_action(const char *text, const struct kernel_param *param)
{
	int (*action)(unsigned int n) = param->arg;
	unsigned int n;

	return kstrtouint(text, 0, &n) ?: action(n);
}

module_param_call(places, set_action, NULL, call_places, 0200);
MODULE_PARM_DESC(places, "Call the clones, the twin, the globbed and the inlined, once each");
module_param_call(numbers, set_action, NULL, call_numbers, 0200);
MODULE_PARM_DESC(numbers, "Call probed_number() with 1 to this number");
module_param_call(item, set_action, NULL, call_item, 0200);
MODULE_PARM_DESC(item, "Call probed_item() with this count");
module_param_call(strings, set_action, NULL, call_strings, 0200);
MODULE_PARM_DESC(strings, "Call probed_string() with good, bad and long strings");
module_param_call(sleepers, set_action, NULL, call_sleepers, 0200);
MODULE_PARM_DESC(sleepers, "Have this many threads in probed_sleep() at one time");
module_param_call(recurse, set_action, NULL, call_recurse, 0200);
MODULE_PARM_DESC(recurse, "Have probed_recurse() call itself, to this depth");
module_param_call(warn, set_action, NULL, call_warn, 0200);
MODULE_PARM_DESC(warn, "WARN");
module_param_call(oops, set_action, NULL, call_oops, 0200);
MODULE_PARM_DESC(oops, "Oops, and survive");

static long greeting;
module_param(greeting, long, 0444);
MODULE_PARM_DESC(greeting, "The init function calls probed_number() with this");

static __target int __init probed_init(void)
{
	probed_number(greeting);
	return 0;
}
module_init(probed_init);

static void __exit probed_exit(void)
{
}
module_exit(probed_exit);

MODULE_DESCRIPTION("Targets for ktrace's tests of places, fetches and filters");
MODULE_LICENSE("GPL");
