// SPDX-License-Identifier: GPL-2.0-only
#include <linux/rculist.h>
#include <linux/rethook.h>
#include <linux/sched.h>

#include "quirks.h"

/*
 * quirk_aggr_kprobe: 6.1 to 7.3
 *
 * Has kprobes made a jump of @kp, or is it about to? Only the aggregate kprobe says,
 * and that is on @kp->list. With @disabled: is a jump still waiting to be taken out?
 */
bool quirk_aggr_kprobe_optimized(struct kprobe *kp, bool disabled)
{
	struct kprobe *other;
	bool found = false;

	rcu_read_lock();
	list_for_each_entry_rcu(other, &kp->list, list)
		found |= kprobe_optimized(other) && !!kprobe_disabled(other) == disabled;
	rcu_read_unlock();
	return found;
}

/*
 * quirk_rethook_stack: 6.1 to 7.3
 *
 * What the first return probe to hook @slot of current's stack found there, or 0.
 * On arm64 that is the caller's frame pointer. rethook_find_ret_addr() is not exported.
 */
unsigned long quirk_rethook_return_address(const unsigned long *slot)
{
	unsigned long address = 0;
#ifdef CONFIG_KRETPROBE_ON_RETHOOK
	const struct rethook_node *node;

	llist_for_each_entry(node, current->rethooks.first, llist)
		if (node->frame == (unsigned long)slot)
			address = node->ret_addr;
#else
	const struct kretprobe_instance *instance;

	llist_for_each_entry(instance, current->kretprobe_instances.first, llist)
		if (instance->fp == slot)
			address = (unsigned long)instance->ret_addr;
#endif
	return address;
}

/*
 * quirk_fgraph_stack: 6.1 to 7.3
 *
 * Likewise for function_graph; ftrace_graph_ret_addr() is not exported. From 6.11 on,
 * current->ret_stack is of words, and other data follows each frame. The last word of that
 * has the distance back to the frame in its low 10 bits.
 */
unsigned long quirk_fgraph_return_address(const unsigned long *slot)
{
	unsigned long address = 0;
#ifdef CONFIG_FUNCTION_GRAPH_TRACER
	const bool of_words = sizeof(*current->ret_stack) == sizeof(long);
	const unsigned long *words = (const void *)current->ret_stack;
	int at = current->curr_ret_stack + !of_words;
	const struct ftrace_ret_stack *frame;

	while (words && at > 0) {
		at -= 1 + (of_words ? words[at - 1] & GENMASK(9, 0) : 0);
		frame = (const void *)(current->ret_stack + at);
		if (at >= 0 && frame->retp == slot)
			address = frame->ret;
	}
#endif
	return address;
}

/*
 * quirk_module_list: 6.1 to 7.3
 *
 * Get a reference to a live module that is @wanted. The list "modules" is not exported,
 * but we are on it, and its head is the one node that lies in no module.
 */
struct module *quirk_module_list_get(bool (*in_module_space)(const void *address),
				     bool (*wanted)(const struct module *mod))
{
	struct module *mod, *found = NULL;

	preempt_disable();
	list_for_each_entry_lockless(mod, &THIS_MODULE->list, list) {
		if (in_module_space(mod) && within_module_core((unsigned long)mod, mod) &&
		    READ_ONCE(mod->state) == MODULE_STATE_LIVE && wanted(mod) &&
		    try_module_get(mod)) {
			found = mod;
			break;
		}
	}
	preempt_enable();
	return found;
}
