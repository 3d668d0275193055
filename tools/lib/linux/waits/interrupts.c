// SPDX-License-Identifier: GPL-2.0-only
/*
 * A dump has no rates. A level-triggered line is a storm if even its average since the boot is too
 * high. On a CPU that is stuck, it is enough that the busiest line is being handled just now.
 */
#include <inttypes.h>

#include "interrupts.h"
#include "linux/cpus.h"
#include "linux/stacks.h"

#define IRQF_PERCPU		0x400
#define IRQD_LEVEL		(1 << 13)
#define IRQ_TYPE_LEVEL_MASK	0x0c
#define IRQD_IRQ_INPROGRESS	(1 << 18)
#define MIN_COUNT		20000
/* No healthy line comes so often on average, for each second since the boot. */
#define MIN_RATE		10000
#define MAX_NAME		64

static uint64_t count_on(struct kt_object desc, uint32_t cpu)
{
	struct kt_object counter = kt_per_cpu(kt_deref(kt_member(desc, "kstat_irqs")), cpu);

	return kt_read_or(
		kt_type_kind(&counter.type) == KT_STRUCT ? kt_member(counter, "cnt") : counter, 0);
}

/* The kernel has kept its lines in several kinds of tree, but /sys/kernel/irq always has them. */
static kt_walk all_lines(struct kt_kernel *kernel)
{
	return kt_rbtree(kt_member(kt_variable(kernel, "irq_kobj_base"), "sd.dir.children"),
			 "kernfs_node", "rb");
}

static struct kt_object line_of(struct kt_object node)
{
	return kt_container_of(kt_struct_at(node.kernel, "kobject",
					    kt_read_or(kt_member(node, "priv"), 0)),
			       "irq_desc", "kobj");
}

static struct kt_object busiest_line(struct kt_kernel *kernel, uint32_t cpu)
{
	g_auto(kt_walk) nodes = all_lines(kernel);
	struct kt_object busiest = kt_struct_at(kernel, "irq_desc", 0);

	kt_for_each(node, &nodes) {
		struct kt_object desc = line_of(node);

		if (count_on(desc, cpu) > count_on(busiest, cpu) &&
		    !(kt_read_or(kt_member(desc, "action.flags"), 0) & IRQF_PERCPU))
			busiest = desc;
	}
	return busiest;
}

static bool is_level(struct kt_object desc)
{
	return kt_read_or(kt_member(desc, "irq_common_data.state_use_accessors"), 0) &
	       (IRQD_LEVEL | IRQ_TYPE_LEVEL_MASK);
}

static bool is_incessant(struct kt_graph *graph, struct kt_object desc, uint32_t cpu)
{
	return is_level(desc) &&
	       count_on(desc, cpu) / (graph->sys->now / 1000000000 + 1) > MIN_RATE;
}

static bool is_storm(struct kt_graph *graph, struct kt_object desc, const struct kt_cpu *cpu)
{
	const struct kt_stacks *stacks = graph->sys->stacks;

	if (count_on(desc, cpu->number) < MIN_COUNT)
		return false;
	if (is_incessant(graph, desc, cpu->number))
		return true;
	if (kt_stacks_find(stacks, cpu->stack, KT_NAMES("*handle_irq_event*")) != KT_NO_FRAME)
		return kt_read_or(kt_member(desc, "irq_common_data.state_use_accessors"), 0) &
		       IRQD_IRQ_INPROGRESS;
	return is_level(desc) &&
	       (kt_stacks_find(stacks, cpu->stack,
			       KT_NAMES("handle_fasteoi_irq", "handle_level_irq")) != KT_NO_FRAME ||
		kt_stacks_find(stacks, cpu->stack, KT_NAMES("handle_softirqs", "__do_softirq")) ==
			cpu->first_frame);
}

/* The kernel's default handler only wakes the driver's thread. */
static char *handler_of(struct kt_object desc)
{
	uint64_t handler = kt_read_or(kt_member(desc, "action.handler"), 0);

	if (handler == kt_kernel_address(desc.kernel, "irq_default_primary_handler"))
		handler = kt_read_or(kt_member(desc, "action.thread_fn"), 0);
	return kt_address_name(desc.kernel, handler);
}

void kt_find_storm(struct kt_graph *graph, size_t row, uint32_t number)
{
	const struct kt_cpu *cpu = kt_cpu_by_number(graph->sys, number);
	struct kt_object desc = busiest_line(graph->kernel, number);
	g_autofree char *handler = NULL;
	char name[MAX_NAME];
	size_t storm;

	if (!cpu || !is_storm(graph, desc, cpu) ||
	    !kt_read_string(kt_member(desc, "action.name"), name, sizeof(name)))
		return;
	handler = handler_of(desc);
	storm = kt_resource(graph, "irq", desc.address, NULL);
	kt_resource_text(graph, storm, "name", "the interrupt of %s", name);
	kt_resource_text(graph, storm, "state",
			 "is IRQ %" PRIu64 " with the handler %s, and has come %" PRIu64
			 " times on CPU %u",
			 kt_read_or(kt_member(desc, "irq_data.irq"), 0), handler,
			 count_on(desc, number), number);
	kt_behind(graph, row, storm, "flooded by", KT_INFERRED);
	if (is_incessant(graph, desc, number))
		kt_resource_is_stuck(graph, storm, 0);
}

void kt_find_flooded_cpus(struct kt_graph *graph,
			  size_t (*add_cpu)(struct kt_graph *graph, uint32_t cpu))
{
	g_auto(kt_walk) nodes = all_lines(graph->kernel);

	kt_for_each(node, &nodes)
		for (unsigned int i = 0; is_level(line_of(node)) && i < graph->sys->cpus->len; i++)
			if (is_incessant(graph, line_of(node),
					 ((struct kt_cpu *)graph->sys->cpus->pdata[i])->number))
				add_cpu(graph,
					((struct kt_cpu *)graph->sys->cpus->pdata[i])->number);
}
