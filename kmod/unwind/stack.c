// SPDX-License-Identifier: GPL-2.0-only
/*
 * Record a call chain. orc.c walks the frames that it knows, quickly. Where it
 * stops, the kernel's unwinder takes over, and orc.c learns from what it passes.
 */
#include <linux/ftrace.h>
#include <linux/rethook.h>
#include <asm/unwind.h>

#include "arch.h"
#include "stack.h"

unsigned long stack_graph_trampoline __ro_after_init;

static void stack_start(struct ktrace_stack *stack, unsigned long address, bool exact)
{
	stack->flags = 0;
	stack->nr_frames = 1;
	stack->exact = exact;
	stack->frames[0] = address;
}

/* A whole chain ends with the stack, or in user space. */
static bool walk_complete(struct unwind_state *state)
{
	struct pt_regs *entry = unwind_get_entry_regs(state, NULL);

	return !unwind_error(state) && (unwind_done(state) || (entry && user_mode(entry)));
}

#if defined(CONFIG_FUNCTION_GRAPH_TRACER) && defined(CONFIG_RETHOOK) && defined(CONFIG_UNWINDER_ORC)

/* What the first return probe to hook @slot found there, or 0. */
static unsigned long saved_by_rethook(const unsigned long *slot)
{
	const struct rethook_node *node;
	unsigned long address = 0;

	llist_for_each_entry(node, current->rethooks.first, llist)
		if (node->frame == (unsigned long)slot)
			address = node->ret_addr;
	return address;
}

/* Likewise for function_graph. Newer kernels put other words between its frames. */
static unsigned long saved_by_graph(const unsigned long *slot)
{
	const void *at = current->ret_stack, *end;
	const struct ftrace_ret_stack *frame;

	if (!at)
		return 0;
	end = current->ret_stack + current->curr_ret_stack + 1;
	for (; at + sizeof(*frame) <= end; at += sizeof(long)) {
		frame = at;
		if (frame->retp == slot)
			return frame->ret;
	}
	return 0;
}

/*
 * The kernel's unwinder undoes function_graph's hook and then a return probe's,
 * once each. If a return probe hooked a slot after function_graph had, that
 * leaves function_graph's trampoline. Returns false if it has to stay.
 */
static bool see_through_graph(struct unwind_state *state)
{
	const unsigned long *slot = (unsigned long *)state->sp - 1;

	if (likely(state->ip != stack_graph_trampoline) || state->regs || unwind_done(state))
		return true;
	state->ip = saved_by_rethook(slot);
	if (state->ip == stack_graph_trampoline)
		state->ip = saved_by_graph(slot);
	return state->ip;
}

#else

static bool see_through_graph(struct unwind_state *state)
{
	return true;
}

#endif

/* Go on from @frame, the last one in @stack. */
static noinline void kernel_walk(struct ktrace_stack *stack, const struct frame *frame,
				 const struct pt_regs *at_hit)
{
	/* A few places keep the stack pointer in another register. */
	struct pt_regs regs = *at_hit;
	unsigned long key = frame->key, address;
	struct unwind_state state;
	bool exact;

	arch_set_frame(&regs, key - 1, frame->sp, frame->fp);
	for (unwind_start(&state, current, &regs, NULL);; unwind_next_frame(&state)) {
		if (!unwind_error(&state))
			orc_learn(key);
		if (!see_through_graph(&state)) {
			stack->flags |= KTRACE_STACK_DOUBTFUL;
			return;
		}
		address = unwind_get_return_address(&state);
		if (!address)
			break;
		if (stack->nr_frames == KTRACE_MAX_FRAMES) {
			stack->flags |= KTRACE_STACK_CUT;
			return;
		}
		exact = orc_frame_is_exact(&state);
		stack->exact |= (u64)exact << stack->nr_frames;
		stack->frames[stack->nr_frames++] = address;
		key = address + exact;
	}
	if (!walk_complete(&state))
		stack->flags |= KTRACE_STACK_DOUBTFUL;
}

static __always_inline size_t stack_finish(struct ktrace_stack *stack, unsigned long key,
					   unsigned long sp, const struct pt_regs *regs)
{
	struct frame frame = { key, sp, frame_pointer((struct pt_regs *)regs) };

	if (!orc_walk(stack, &frame))
		kernel_walk(stack, &frame, regs);
	return sizeof(*stack) + stack->nr_frames * sizeof(u64);
}

size_t stack_save(struct ktrace_stack *stack, unsigned long address, const struct pt_regs *regs)
{
	stack_start(stack, address, true);
	return stack_finish(stack, address + 1, regs->sp, regs);
}

size_t stack_save_return(struct ktrace_stack *stack, unsigned long address,
			 const struct pt_regs *regs)
{
	stack_start(stack, address, true);
	/*
	 * The trampoline has put its address back where the call left one, so the
	 * stack is as it was at entry, and the kernel's unwinder can see through it.
	 */
	if (!orc_knows(regs->ip))
		return stack_finish(stack, address + 1, arch_entry_sp(regs->sp), regs);
	stack->frames[stack->nr_frames++] = regs->ip;
	return stack_finish(stack, regs->ip, regs->sp, regs);
}

size_t stack_save_caller(struct ktrace_stack *stack, const struct pt_regs *regs)
{
	stack_start(stack, regs->ip, false);
	return stack_finish(stack, regs->ip, regs->sp, regs);
}
