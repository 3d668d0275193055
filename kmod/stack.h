/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_STACK_H
#define KTRACE_STACK_H

#include <linux/netlink.h>
#include <linux/preempt.h>
#include <linux/ptrace.h>
#include <ktrace/extension.h>
#include <asm/irq_regs.h>

#define STACK_MAX_SIZE	(sizeof(struct ktrace_stack) + KTRACE_MAX_FRAMES * sizeof(u64))

/* What the registers of a hit point at. */
enum stack_start {
	STACK_NONE,
	STACK_AT_INSTRUCTION,	/* the one at the probe's address */
	/* The same, where the function has no frame pointer yet, or no more. */
	STACK_BEFORE_PUSH,	/* its return address is where the call left it */
	STACK_AFTER_PUSH,	/* the caller's frame pointer is on top of that */
	STACK_AFTER_RETURN,	/* of the function at that address */
	STACK_AT_CALLER,	/* a return address in the caller of the handler */
	STACK_AT_FRAME,		/* the same, and the chain starts at stack_set_first_frame() */
};

static __always_inline void stack_begin(struct ktrace_stack *stack, unsigned long address,
					bool exact)
{
	stack->flags = 0;
	stack->nr_frames = 1;
	stack->exact = exact;
	stack->frames[0] = address;
}

static __always_inline size_t stack_size(const struct ktrace_stack *stack)
{
	return sizeof(*stack) + stack->nr_frames * sizeof(u64);
}

/* Drop the frames before the first that is @address, if one is. Returns the stack's size. */
static noinline __maybe_unused size_t stack_trim(struct ktrace_stack *stack, unsigned long address)
{
	unsigned int first = 0;

	while (first < stack->nr_frames && stack->frames[first] != address)
		first++;
	if (first < stack->nr_frames) {
		stack->nr_frames -= first;
		stack->exact >>= first;
		memmove(stack->frames, stack->frames + first, stack->nr_frames * sizeof(u64));
	}
	return stack_size(stack);
}

/* The chain of STACK_AT_FRAME starts at this address, which rides in a register that is free. */
#define stack_set_first_frame(regs, address)	regs_set_return_value(regs, address)

/* For a probe at an instruction, given the KTRACE_FRAME_* there. ORC knows by itself. */
static inline enum stack_start stack_start_at(u32 frame)
{
	if (IS_ENABLED(CONFIG_UNWINDER_ORC) || frame == KTRACE_FRAME_LINKED)
		return STACK_AT_INSTRUCTION;
	return frame == KTRACE_FRAME_PUSHED ? STACK_AFTER_PUSH : STACK_BEFORE_PUSH;
}

/* arch/NAME/stack.c has these. */
int stacks_init(void);
void stacks_exit(void);
int stack_set_tables(const u64 *addresses, struct netlink_ext_ack *extack);

/* Save the call chain of a hit of the probe at @address, and return its size. */
size_t stack_save(struct ktrace_stack *stack, enum stack_start start, unsigned long address,
		  const struct pt_regs *regs);

/* The same. In an interrupt, the chain is that of the code that it has stopped. */
static inline size_t stack_save_interrupted(struct ktrace_stack *stack, enum stack_start start,
					    unsigned long address, const struct pt_regs *regs)
{
	struct pt_regs *stopped = in_hardirq() && !in_nmi() ? get_irq_regs() : NULL;
	size_t size;

	if (stopped && user_mode(stopped)) {
		*stack = (struct ktrace_stack) {};
		return stack_size(stack);
	}
	size = stack_save(stack, start, address, regs);
	if (!stopped)
		return size;
	size = stack_trim(stack, instruction_pointer(stopped));
	/* For a return trampoline, x86's unwinder has given the address that it stands in for. */
	if (unlikely(stack->frames[0] != instruction_pointer(stopped)) && stack->exact > 1)
		size = stack_trim(stack, stack->frames[__ffs64(stack->exact & ~1ULL)]);
	return size;
}

#endif
