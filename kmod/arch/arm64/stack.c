// SPDX-License-Identifier: GPL-2.0-only
/*
 * Record a call chain from frame records, as arch_stack_walk() does; that is not exported,
 * and nor is anything that starts it from registers.
 */
#include <linux/sched.h>
#include <asm/pointer_auth.h>

#include "arch.h"
#include "compat/quirks.h"
#include "error.h"
#include "stack.h"
#include "symbol.h"

struct record {
	u64 fp, lr;
};

/* What function_graph and kretprobes put in place of return addresses; or 0. */
static unsigned long graph_trampoline __ro_after_init, return_trampoline __ro_after_init;

/* Both keep what they replaced under the caller's frame pointer. Returns 0 if it is lost. */
static noinline unsigned long see_through(unsigned long address, unsigned long fp)
{
	unsigned int i;

	/* The first hook of one kind found the real address, or the other kind's. */
	for (i = 0; i < 2; i++) {
		if (address == return_trampoline)
			address = quirk_rethook_return_address((void *)fp);
		else if (address == graph_trampoline)
			address = quirk_fgraph_return_address((void *)fp);
	}
	return address == return_trampoline || address == graph_trampoline ? 0 : address;
}

/* Add the frame of a function whose frame pointer is @fp. Returns false if the chain must end. */
static __always_inline bool push(struct ktrace_stack *stack, unsigned long address,
				 unsigned long fp, bool exact)
{
	address = ptrauth_strip_kernel_insn_pac(address);
	if (unlikely(address == return_trampoline || address == graph_trampoline)) {
		/* An interrupt has stopped the trampoline itself. stack_trim() looks for that. */
		if (exact && stack->nr_frames < KTRACE_MAX_FRAMES) {
			stack->exact |= BIT_ULL(stack->nr_frames);
			stack->frames[stack->nr_frames++] = address;
		}
		address = see_through(address, fp);
		exact = false;
	}
	if (unlikely(!address || stack->nr_frames == KTRACE_MAX_FRAMES)) {
		stack->flags |= address ? KTRACE_STACK_CUT : KTRACE_STACK_DOUBTFUL;
		return false;
	}
	stack->exact |= (u64)exact << stack->nr_frames;
	stack->frames[stack->nr_frames++] = address;
	return true;
}

/*
 * The registers that an exception has saved around the record at @fp, or NULL. From 6.13 on
 * that record is zeros, and before it repeats their x29 and pc. Nothing lies below @low.
 */
static __always_inline const struct pt_regs *registers_at(unsigned long fp, unsigned long low)
{
	const struct pt_regs *regs = (const void *)(fp - ARCH_REG(stackframe));
	const struct record *record = (const void *)fp;

	if ((unsigned long)regs < low)
		return NULL;
	if (sizeof(regs->stackframe) > sizeof(*record))
		return record->lr || record->fp ? NULL : regs;
	return READ_ONCE_NOCHECK(regs->pc) == record->lr &&
	       READ_ONCE_NOCHECK(regs->regs[29]) == record->fp ? regs : NULL;
}

/* Records go up the stack that we are on, and then up the task's, to the one in its pt_regs. */
static void walk(struct ktrace_stack *stack, unsigned long fp)
{
	unsigned long last = (unsigned long)&task_pt_regs(current)->stackframe;
	unsigned long task = (unsigned long)task_stack_page(current);
	unsigned long low = current_stack_pointer, high = ALIGN(low, THREAD_SIZE);

	while (fp != last) {
		const struct record *record = (const void *)fp;
		const struct pt_regs *regs;

		if (unlikely(fp < low || fp > high - sizeof(*record) || fp % sizeof(u64))) {
			if (high == task + THREAD_SIZE) {
				stack->flags |= KTRACE_STACK_DOUBTFUL;
				return;
			}
			low = task;
			high = task + THREAD_SIZE;
			continue;
		}
		regs = registers_at(fp, low);
		low = fp + sizeof(*record);
		fp = unlikely(regs) ? regs->regs[29] : record->fp;
		if (!push(stack, unlikely(regs) ? regs->pc : record->lr, fp, regs))
			return;
	}
}

size_t stack_save(struct ktrace_stack *stack, enum stack_start start, unsigned long address,
		  const struct pt_regs *regs)
{
	unsigned long fp = regs->regs[29];
	bool more = true;

	if (start == STACK_AT_CALLER || start == STACK_AT_FRAME)
		stack_begin(stack, regs->pc, false);
	else
		stack_begin(stack, address, true);
	if (start == STACK_BEFORE_PUSH || start == STACK_AFTER_PUSH)
		more = push(stack, regs->regs[30], fp, false);
	else if (start == STACK_AFTER_RETURN)
		more = push(stack, regs->pc, fp, false);
	if (more)
		walk(stack, fp);
	return start == STACK_AT_FRAME ? stack_trim(stack, regs->regs[0]) : stack_size(stack);
}

int stack_set_tables(const u64 *addresses, struct netlink_ext_ack *extack)
{
	return refuse(extack, -EOPNOTSUPP, "this kernel has no ORC");
}

int stacks_init(void)
{
	static const char * const names[] = {
		"return_to_handler", "__kretprobe_trampoline", "arch_rethook_trampoline",
	};
	unsigned long found[ARRAY_SIZE(names)];
	int err = symbols_resolve(names, found, ARRAY_SIZE(names));

	graph_trampoline = err ? 0 : found[0];
	return_trampoline = err ? 0 : found[1] ?: found[2];
	return err;
}

void stacks_exit(void)
{
}
