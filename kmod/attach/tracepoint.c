// SPDX-License-Identifier: GPL-2.0-only
/* A tracepoint, with its raw arguments. */
#include <linux/tracepoint.h>
#include <linux/uaccess.h>

#include "compat/compat.h"
#include "error.h"
#include "modules.h"
#include "probe/hit.h"
#include "symbol.h"
#include "tracepoint.h"

struct tracepoint_hook {
	struct tracepoint *tracepoint;
};

static struct tracepoint *tracepoint_of(const struct probe *probe)
{
	return ((struct tracepoint_hook *)probe_hook(probe))->tracepoint;
}

/* Calls nothing, since the guard is not taken yet. */
static __always_inline void peek_word(u64 *to, const u64 *from)
{
	pagefault_disable();
	__get_kernel_nofault(to, from, u64, out);
out:
	pagefault_enable();
}

/* So many of a tracepoint's arguments are in registers on every architecture. */
#define HANDLER_ARGS	5

struct arguments {
	u64 a0, a1, a2, a3, a4;
};

static DEFINE_PER_CPU(struct arguments, outermost_arguments);

static noinline void hit_tracepoint_nested(const struct probe *probe, u64 a0, u64 a1, u64 a2,
					   u64 a3, u64 a4)
{
	hit_nested(probe, &(struct arguments) { a0, a1, a2, a3, a4 }, NULL, 0);
}

/* One handler for every prototype. Arguments that the tracepoint does not pass are stale. */
static void hit_tracepoint(void *probe, u64 a0, u64 a1, u64 a2, u64 a3, u64 a4)
{
	struct arguments *args;

	preempt_disable_notrace();
	if (likely(guard_enter_outermost(0))) {
		args = raw_cpu_ptr(&outermost_arguments);
		*args = (struct arguments) { a0, a1, a2, a3, a4 };
		hit_outermost(probe, args, NULL, false);
		guard_leave(0);
	} else {
		hit_tracepoint_nested(probe, a0, a1, a2, a3, a4);
	}
	preempt_enable_notrace();
}

/* The same, for a stack or for more arguments. These may lie past the end of the stack. */
static void hit_tracepoint_frame(void *data, u64 a0, u64 a1, u64 a2, u64 a3, u64 a4, ...)
{
	u64 args[KTRACE_MAX_ARGS] = { a0, a1, a2, a3, a4 };
	const struct probe *probe = data;
	struct pt_regs regs = {};
	unsigned int i;
	va_list more;

	arch_set_caller_frame(&regs);
	va_start(more, a4);
	for (i = HANDLER_ARGS; i < ARCH_REGISTER_ARGS - 1; i++)
		args[i] = va_arg(more, u64);
	va_end(more);
	for (; i < probe->nr_args; i++)
		peek_word(&args[i], arch_stack_argument(&regs, i + 1));
	preempt_disable_notrace();
	hit(probe, args, &regs, 0);
	preempt_enable_notrace();
}

static void *handler_of(const struct probe *probe)
{
	return probe->nr_args > HANDLER_ARGS || probe->stack_start ? (void *)hit_tracepoint_frame :
								     (void *)hit_tracepoint;
}

static int tracepoint_word(enum ktrace_source source, u64 operand)
{
	return source == KTRACE_SRC_ARGUMENT ? operand * sizeof(u64) : -1;
}

struct tracepoint *tracepoint_find(const struct probe *probe, struct netlink_ext_ack *extack)
{
	/* CFI would trap the call, as the handler's type is not the tracepoint's. */
	if (COMPAT_CFI)
		return ERR_PTR(refuse(extack, -EOPNOTSUPP,
				      "this kernel's CFI forbids probes on tracepoints"));
	return tracepoint_by_name(probe->code ? probe->code->module : NULL, probe->entry->symbol) ?:
	       ERR_PTR(refuse(extack, -ENOENT, "there is no such tracepoint"));
}

static int tracepoint_place(struct probe *probe, unsigned long address,
			    struct netlink_ext_ack *extack)
{
	struct tracepoint_hook *hook = probe_hook(probe);

	hook->tracepoint = tracepoint_find(probe, extack);
	return PTR_ERR_OR_ZERO(hook->tracepoint);
}

/* Placing claimed nothing. */
static void tracepoint_unplace(struct list_head *group)
{
}

static int tracepoint_arm(struct list_head *group)
{
	struct probe *probe;
	int err;

	list_for_each_entry(probe, group, group) {
		err = tracepoint_probe_register(tracepoint_of(probe), handler_of(probe), probe);
		if (err)
			return err;
		probe->armed = true;
		cond_resched();
	}
	return 0;
}

static void tracepoint_disarm(struct list_head *group)
{
	struct probe *probe;

	list_for_each_entry(probe, group, group) {
		tracepoint_probe_unregister(tracepoint_of(probe), handler_of(probe), probe);
		cond_resched();
	}
	tracepoint_synchronize_unregister();
}

static enum ktrace_attach tracepoint_kind(const struct probe *probe)
{
	return KTRACE_ATTACH_TRACEPOINT;
}

static enum stack_start tracepoint_stack_start(const struct probe *probe)
{
	return STACK_AT_CALLER;
}

const struct attach_ops tracepoint_attach = {
	.hook_size = sizeof(struct tracepoint_hook),
	.sources = SOURCES_COMMON,
	.max_args = KTRACE_MAX_ARGS,
	.stack_start = tracepoint_stack_start,
	.word = tracepoint_word,
	.place = tracepoint_place,
	.unplace = tracepoint_unplace,
	.arm = tracepoint_arm,
	.disarm = tracepoint_disarm,
	.kind = tracepoint_kind,
};
