// SPDX-License-Identifier: GPL-2.0-only
/*
 * Hook probes into the kernel. kprobes judges every place, so that its blacklist
 * holds for all: a probe that fires through entry.c either has a site that was
 * approved before, or holds a kprobe that it never enables.
 */
#include "arch.h"
#include "compat.h"
#include "probe.h"
#include "text.h"

/* These are under ktrace_lock. */
static struct kprobe *kprobe_batch[UNREGISTER_BATCH];
static struct kretprobe *kretprobe_batch[UNREGISTER_BATCH];

/* What kretprobes spends on a call beside our data, slab overhead included. */
#define RETURN_SLOT_OVERHEAD	128

static bool is_return(const struct probe *probe)
{
	return probe->entry->flags & KTRACE_PROBE_RETURN;
}

static void match_tracepoint(struct tracepoint *tracepoint, void *data)
{
	struct probe *probe = data;

	if (!strcmp(tracepoint->name, probe->entry->symbol))
		probe->tracepoint = tracepoint;
}

static int place_tracepoint(struct probe *probe, struct netlink_ext_ack *extack)
{
	const struct module *mod = probe->text ? probe->text->module : NULL;
	unsigned int i;

	/* One handler serves every prototype. */
	if (COMPAT_CFI)
		return refuse(extack, -EOPNOTSUPP, "this kernel's CFI forbids probes on tracepoints");
	if (!mod)
		for_each_kernel_tracepoint(match_tracepoint, probe);
	for (i = 0; mod && i < mod->num_tracepoints; i++)
		match_tracepoint(tracepoint_ptr_deref(&mod->tracepoints_ptrs[i]), probe);
	return probe->tracepoint ? 0 : refuse(extack, -ENOENT, "there is no such tracepoint");
}

static bool needs_all_registers(const struct ktrace_probe_entry *entry)
{
	unsigned int i;

	for (i = 0; i < entry->nr_fetches; i++)
		if (entry->fetches[i].source == KTRACE_SRC_REGISTER &&
		    !arch_ftrace_saves(entry->fetches[i].operand))
			return true;
	return entry->flags & KTRACE_PROBE_KPROBE;
}

static int register_disabled(struct probe *probe, struct netlink_ext_ack *extack)
{
	struct kretprobe *rp = &probe->rp;
	int err;

	rp->kp.flags = KPROBE_FLAG_DISABLED;
	if (is_return(probe)) {
		rp->entry_handler = hit_call;
		rp->handler = hit_return;
		rp->maxactive = probe->entry->max_active;
		rp->data_size = sizeof(struct return_words) + probe->nr_args * sizeof(u64);
		/* Each CPU's pool can list all the slots, rounded up to a power of two. */
		if (!image_affordable((u64)rp->maxactive * (rp->data_size + RETURN_SLOT_OVERHEAD +
				      2 * sizeof(void *) * num_possible_cpus())))
			return refuse(extack, -ENOMEM, "too little memory for another return probe");
		err = register_kretprobe(rp);
		if (!err && COMPAT_OBJPOOL) {
			probe->take_slot = rp->kp.pre_handler;
			rp->kp.pre_handler = hit_before_call;
		}
	} else {
		rp->kp.pre_handler = hit_kprobe;
		err = register_kprobe(&rp->kp);
	}

	switch (err) {
	case -ENOENT:
		return refuse(extack, err, "there is no such symbol");
	case -EILSEQ:
		return refuse(extack, err, "no instruction that can be probed starts there");
	case -EINVAL:
		return refuse(extack, err, "the kernel allows no such probe there");
	default:
		return err;
	}
}

static void unregister_one(struct probe *probe)
{
	if (is_return(probe))
		unregister_kretprobe(&probe->rp);
	else if (probe->rp.kp.addr)
		unregister_kprobe(&probe->rp.kp);
	memset(&probe->rp, 0, sizeof(probe->rp));
}

static int refuse_place(enum ktrace_verdict verdict, struct netlink_ext_ack *extack)
{
	if (verdict == KTRACE_PLACE_OURS)
		return refuse(extack, -EDEADLK, "ktrace cannot probe itself");
	if (verdict == KTRACE_PLACE_MODULE_END)
		return refuse(extack, -EINVAL, "a module's last function is safe only at its entry");
	return refuse(extack, -EINVAL, "a probe in assembly or a notrace function is not safe");
}

static int claim_kprobe(struct probe *probe, unsigned long address, struct netlink_ext_ack *extack)
{
	enum ktrace_verdict verdict = judge_unregistered(address);
	struct kprobe *kp = &probe->rp.kp;
	int err;

	if (verdict != KTRACE_PLACE_OK)
		return refuse_place(verdict, extack);
	/* kprobes would find the module's function, which has not been judged. */
	if (!address && text_find_symbol(NULL, probe->entry->symbol))
		return refuse(extack, -ENOTUNIQ, "a module has that symbol: name it, or give an address");
	if (is_return(probe) && judge_return_recurses(address, probe->entry->symbol))
		return refuse(extack, -EDEADLK, "this kernel's return probes call that function");
	if (address) {
		kp->addr = (void *)address;
	} else {
		kp->symbol_name = probe->entry->symbol;
		kp->offset = probe->entry->offset;
	}
	err = register_disabled(probe, extack);
	if (err) {
		memset(&probe->rp, 0, sizeof(probe->rp));
		return err;
	}
	verdict = judge_registered(kp);
	if (verdict == KTRACE_PLACE_OK && (!is_return(probe) || kprobe_ftrace(kp)))
		return 0;
	unregister_one(probe);
	return refuse_place(verdict, extack);
}

static int place_on_code(struct probe *probe, unsigned long address, struct netlink_ext_ack *extack)
{
	bool light = !is_return(probe) && !needs_all_registers(probe->entry);
	const struct text *text;
	unsigned long site;
	int err;

	if (!address && probe->text) {
		address = text_find_symbol(probe->text->module, probe->entry->symbol);
		if (!address)
			return refuse(extack, -ENOENT, "there is no such symbol");
		address += probe->entry->offset;
	}
	site = light ? judge_approved_site(address) : 0;
	probe->use_ftrace = site;
	if (!site) {
		err = claim_kprobe(probe, address, extack);
		if (err)
			return err;
		site = (unsigned long)probe->rp.kp.addr;
		probe->use_ftrace = light && kprobe_ftrace(&probe->rp.kp);
	}

	text = text_by_address(site);
	if (!text_is_followed(site) ||
	    (text ? text->module : NULL) != (probe->text ? probe->text->module : NULL)) {
		unregister_one(probe);
		return refuse(extack, -ESTALE, "that place is not in the module that was named");
	}
	probe->text = text;
	probe->address = site;
	probe->entry->address = site;
	return 0;
}

/* With no @address, the probe's symbol and offset say where. */
int attach_place(struct probe *probe, unsigned long address, struct netlink_ext_ack *extack)
{
	const struct ktrace_probe_entry *entry = probe->entry;
	int err;

	probe->text = entry->module[0] ? text_by_name(entry->module) : NULL;
	if (entry->module[0] && !probe->text)
		return refuse(extack, -ENOENT, "that module is not loaded");
	if (entry->flags & KTRACE_PROBE_TRACEPOINT)
		err = place_tracepoint(probe, extack);
	else
		err = place_on_code(probe, address, extack);
	probe->placed = !err;
	return err;
}

/* Has kprobes made a jump of @kp, or is it about to? That shows in the kprobe it lists @kp in. */
static bool has_jump(struct kprobe *kp, bool disabled)
{
	struct kprobe *other;
	bool found = false;

	rcu_read_lock();
	list_for_each_entry_rcu(other, &kp->list, list)
		found |= kprobe_optimized(other) && !!kprobe_disabled(other) == disabled;
	rcu_read_unlock();
	return found;
}

bool attach_stays_trap(struct probe *probe)
{
	return attach_kind(probe) == KTRACE_ATTACH_INT3 && !has_jump(&probe->rp.kp, false);
}

/* On return, no handler runs for these probes. */
void attach_unplace(struct list_head *batch)
{
	unsigned int nr_kprobes = 0, nr_kretprobes = 0;
	bool returns = false;
	struct probe *probe;

	attach_disarm(batch);
	list_for_each_entry(probe, batch, batch) {
		/*
		 * If its module went before the jump is out, kprobes would keep a remnant
		 * for good, and warn of and refuse any later probe at that address.
		 */
		while (probe->text && probe->rp.kp.addr && has_jump(&probe->rp.kp, true))
			msleep(20);
		if (probe->placed && is_return(probe))
			kretprobe_batch[nr_kretprobes++] = &probe->rp;
		else if (probe->rp.kp.addr)
			kprobe_batch[nr_kprobes++] = &probe->rp.kp;
		probe->placed = false;
		probe->tracepoint = NULL;

		if (nr_kprobes + nr_kretprobes == UNREGISTER_BATCH ||
		    list_is_last(&probe->batch, batch)) {
			unregister_kprobes(kprobe_batch, nr_kprobes);
			unregister_kretprobes(kretprobe_batch, nr_kretprobes);
			returns |= nr_kretprobes;
			nr_kprobes = 0;
			nr_kretprobes = 0;
		}
	}
	/* Returns went on firing until now, and kprobes waited only for those that RCU sees. */
	if (returns)
		hits_synchronize();
	list_for_each_entry(probe, batch, batch)
		memset(&probe->rp, 0, sizeof(probe->rp));
}

static bool needs_kprobe(const struct probe *probe)
{
	return probe->placed && !probe->tracepoint && !probe->use_ftrace;
}

/*
 * While kprobes are disarmed through debugfs, enabling one reports success, and
 * it stays dead even when they are armed again.
 */
static int check_kprobes_armed(struct list_head *batch)
{
	struct probe *probe;

	list_for_each_entry(probe, batch, batch)
		if (needs_kprobe(probe) && !judge_kprobes_armed())
			return -ENODEV;
	return 0;
}

/* All or none. None of @batch may be armed. */
int attach_arm(struct list_head *batch)
{
	struct probe *probe;
	int err;

	err = check_kprobes_armed(batch) ?: entry_arm(batch);
	list_for_each_entry(probe, batch, batch) {
		if (err)
			break;
		if (!probe->placed || probe->armed)
			continue;
		if (probe->tracepoint) {
			err = tracepoint_probe_register(probe->tracepoint, hit_tracepoint, probe);
		} else {
			probe->rp.kp.nmissed = 0;
			err = enable_kprobe(&probe->rp.kp);
		}
		probe->armed = !err;
		cond_resched();
	}
	/* The switch may have been thrown meanwhile. */
	err = err ?: check_kprobes_armed(batch);
	if (err)
		attach_disarm(batch);
	return err;
}

/*
 * The hits that kprobes could not deliver. It also counts those of its other
 * users at that address against a kprobe that is disabled, and they are not ours.
 */
u64 attach_missed(const struct probe *probe)
{
	if (!probe->armed || !needs_kprobe(probe))
		return probe->missed_before;
	return probe->missed_before + READ_ONCE(probe->rp.kp.nmissed) +
	       (unsigned int)READ_ONCE(probe->rp.nmissed);
}

/* On return, only calls that were entered before can still make events. */
void attach_disarm(struct list_head *batch)
{
	bool any = false, tracepoints = false;
	struct probe *probe;

	entry_disarm(batch);
	list_for_each_entry(probe, batch, batch) {
		if (!probe->armed)
			continue;
		if (probe->tracepoint)
			tracepoint_probe_unregister(probe->tracepoint, hit_tracepoint, probe);
		else if (!probe->use_ftrace)
			insist(disable_kprobe(&probe->rp.kp));
		probe->missed_before = attach_missed(probe);
		probe->armed = false;
		probe->rp.nmissed = 0;
		tracepoints |= !!probe->tracepoint;
		any = true;
		cond_resched();
	}
	if (tracepoints)
		tracepoint_synchronize_unregister();
	if (any)
		hits_synchronize();
}

/* For a probe that is armed, none means that debugfs has disarmed its kprobe. */
enum ktrace_attach attach_kind(const struct probe *probe)
{
	if (!probe->armed || (needs_kprobe(probe) && !judge_kprobes_armed()))
		return KTRACE_ATTACH_NONE;
	if (probe->tracepoint)
		return KTRACE_ATTACH_TRACEPOINT;
	if (probe->use_ftrace)
		return KTRACE_ATTACH_FTRACE;
	if (probe->rp.kp.flags & KPROBE_FLAG_FTRACE)
		return KTRACE_ATTACH_KPROBE_FTRACE;
	return arch_kprobe_kind(probe->rp.kp.addr);
}
