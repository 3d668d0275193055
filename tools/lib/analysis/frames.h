/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_FRAMES_H
#define KT_FRAMES_H

#include <libktrace/trace.h>

/*
 * Visit the text of each frame of both of an event's stacks, and of each note that one is not
 * whole.
 */
static inline void kt_visit_frames(struct ktrace_trace *trace, const struct ktrace_item *item,
				   void (*visit)(void *context, const char *text), void *context)
{
	struct ktrace_user_frames user = ktrace_trace_user_frames(trace, item);
	const struct ktrace_stack *stack = item->event.stack;

	for (unsigned int i = 0; stack && i < stack->nr_frames; i++)
		visit(context, ktrace_trace_frame(trace, item, i));
	if (stack && stack->flags & KTRACE_STACK_CUT)
		visit(context, "(stack cut)");
	if (stack && stack->flags & KTRACE_STACK_DOUBTFUL)
		visit(context, "(stack doubtful)");
	for (unsigned int i = 0; i < user.count; i++)
		visit(context, user.frames[i].text);
	if (user.flags & KTRACE_STACK_CUT)
		visit(context, "(user stack cut)");
	if (user.flags & KTRACE_STACK_DOUBTFUL)
		visit(context, "(user stack doubtful)");
}

#endif
