// SPDX-License-Identifier: GPL-2.0-only
#include "error.h"
#include "hook.h"
#include "lock.h"
#include "modules.h"
#include "under.h"

/* The room that a probe needs for @ops or any of its fallbacks. */
size_t hook_size(const struct attach_ops *ops)
{
	size_t size = 0;

	for (; ops; ops = ops->fallback)
		size = max(size, ops->hook_size);
	return size;
}

static struct module *module_of(const struct code_range *code)
{
	return code ? code->module : NULL;
}

/* With no @address, the probe's symbol and offset say where. */
int hook_place(struct probe *probe, unsigned long address, struct netlink_ext_ack *extack)
{
	struct ktrace_probe_entry *entry = probe->entry;
	const struct attach_ops *ops = probe->first_ops;
	const struct code_range *code;
	LIST_HEAD(group);
	int err;

	probe->code = entry->module[0] ? code_by_module(entry->module) : NULL;
	if (entry->module[0] && !probe->code)
		return refuse(extack, -ENOENT, "that module is not loaded");
	do {
		probe->ops = ops;
		memset(probe->hook, 0, ops->hook_size);
		err = ops->place ? ops->place(probe, address, extack) : ATTACH_DECLINED;
		ops = ops->fallback;
	} while (err == ATTACH_DECLINED);
	if (err)
		return err;

	if (probe->address) {
		code = code_by_address(probe->address);
		if (!code_is_tracked(probe->address) || module_of(code) != module_of(probe->code)) {
			list_add(&probe->group, &group);
			probe->ops->unplace(&group);
			return refuse(extack, -ESTALE,
				      "that place is not in the module that was named");
		}
		probe->code = code;
		entry->address = probe->address;
	}
	if (entry->flags & KTRACE_PROBE_STACK)
		probe->stack_start = probe->ops->stack_start(probe);
	probe->placed = true;
	return 0;
}

/* Link into @chosen, through probe->group, those of @batch that are placed and as @armed says. */
static void choose(struct list_head *batch, bool armed, struct list_head *chosen)
{
	struct probe *probe;

	list_for_each_entry(probe, batch, batch)
		if (probe->placed && probe->armed == armed)
			list_add_tail(&probe->group, chosen);
}

/* Move those of @chosen that share the first one's ops into @group. Returns these, or NULL. */
static const struct attach_ops *next_group(struct list_head *chosen, struct list_head *group)
{
	const struct attach_ops *ops = NULL;
	struct probe *probe, *next;

	INIT_LIST_HEAD(group);
	list_for_each_entry_safe(probe, next, chosen, group) {
		ops = ops ?: probe->ops;
		if (probe->ops == ops)
			list_move_tail(&probe->group, group);
	}
	return ops;
}

/* On return, no handler runs for these probes. */
void hook_unplace(struct list_head *batch)
{
	const struct attach_ops *ops;
	struct list_head group;
	struct probe *probe;
	LIST_HEAD(chosen);

	hook_disarm(batch);
	choose(batch, false, &chosen);
	while ((ops = next_group(&chosen, &group)))
		ops->unplace(&group);
	list_for_each_entry(probe, batch, batch)
		probe->placed = false;
}

/* All or none. None of @batch may be armed. */
int hook_arm(struct list_head *batch)
{
	const struct attach_ops *ops;
	struct list_head group;
	LIST_HEAD(chosen);
	int err = 0;

	choose(batch, false, &chosen);
	while (!err && (ops = next_group(&chosen, &group)))
		err = ops->arm(&group);
	if (err)
		hook_disarm(batch);
	return err;
}

/* On return, only calls that were entered before can still make events. */
void hook_disarm(struct list_head *batch)
{
	const struct attach_ops *ops;
	struct list_head group;
	struct probe *probe;
	LIST_HEAD(chosen);

	choose(batch, true, &chosen);
	if (list_empty(&chosen))
		return;
	while ((ops = next_group(&chosen, &group))) {
		ops->disarm(&group);
		list_for_each_entry(probe, &group, group) {
			probe->missed_before = hook_missed(probe);
			probe->armed = false;
		}
	}
	synchronize_hits();
	/* Their calls may now return unseen. */
	list_for_each_entry(probe, batch, batch)
		if (probe->opens)
			under_reset(probe->opens);
}

/*
 * The hits that the kernel could not deliver. kprobes also counts those of its other
 * users at that address against a kprobe that is disabled, and they are not ours.
 */
u64 hook_missed(const struct probe *probe)
{
	if (!probe->armed || !probe->ops->missed)
		return probe->missed_before;
	return probe->missed_before + probe->ops->missed(probe);
}
