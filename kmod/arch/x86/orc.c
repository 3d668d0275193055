// SPDX-License-Identifier: GPL-2.0-only
/*
 * An ORC walk for ordinary frames on the task's stack, from a per-CPU cache.
 *
 * A frame is cached only after the kernel's unwinder has passed it without
 * complaint. That one replaces return trampolines by the real callers, so the
 * cache never holds one: an address that is in it is a real return address.
 */
#include <linux/kallsyms.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>

#include "compat/compat.h"
#include "lock.h"
#include "modules.h"
#include "orc.h"
#include "symbol.h"

struct orc_table {
	const s32 *ips;
	const struct orc_entry *entries;
	size_t count;
};

union rule __percpu *orc_cache;
static struct orc_table vmlinux;

static unsigned long table_ip(const struct orc_table *table, size_t index)
{
	return (unsigned long)&table->ips[index] + table->ips[index];
}

/* The last entry at or before @ip. */
static const struct orc_entry *table_find(const struct orc_table *table, unsigned long ip)
{
	size_t low = 0, high = table->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (table_ip(table, middle) <= ip)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? &table->entries[low - 1] : NULL;
}

static void rule_from_entry(union rule *rule, const struct orc_entry *orc)
{
	int bp_words = orc->bp_reg == ORC_REG_PREV_SP ? orc->bp_offset / 8 : 0;
	bool bp_usual = orc->bp_reg == ORC_REG_UNDEFINED ||
			(bp_words < 0 && bp_words >= S8_MIN && bp_words * 8 == orc->bp_offset);

	rule->sp_offset = orc->sp_offset;
	rule->bp_words = bp_words;
	if (compat_orc_ends(orc))
		rule->kind = RULE_END;
	else if (compat_orc_is_regs(orc) && orc->sp_reg == ORC_REG_SP)
		rule->kind = RULE_REGS;
	else if (compat_orc_is_call(orc) && bp_usual && orc->sp_reg == ORC_REG_SP &&
		 orc->sp_offset >= (int)sizeof(long))
		rule->kind = RULE_SP;
	else if (compat_orc_is_call(orc) && bp_usual && orc->sp_reg == ORC_REG_BP)
		rule->kind = RULE_BP;
}

/* Only code whose going we hear of is cached: vmlinux's, and the modules'. */
void orc_learn(unsigned long key)
{
	union rule rule = { .key = key, .kind = RULE_OTHER };
	const struct orc_entry *orc;
	const struct code_range *code;
	struct orc_table table;

	if (rule.key != key || orc_knows(key))
		return;
	if (key < MODULES_VADDR) {
		/* Pairs with the release in orc_set_tables(). */
		table.count = smp_load_acquire(&vmlinux.count);
		table.ips = vmlinux.ips;
		table.entries = vmlinux.entries;
	} else {
		code = code_by_address(key - 1);
		if (!code)
			return;
		table.count = code->entry->nr_orc;
		table.ips = (const s32 *)code->entry->orc_ips;
		table.entries = (const struct orc_entry *)code->entry->orc_entries;
	}
	orc = table_find(&table, key - 1);
	if (!orc)
		return;
	rule_from_entry(&rule, orc);
	WRITE_ONCE(cache_slot(this_cpu_ptr(orc_cache), key)->word, rule.word);
}

bool orc_frame_is_exact(const struct unwind_state *state)
{
	return state->signal;
}

static void orc_flush(void)
{
	unsigned int cpu, i;

	/* An empty slot has a key that belongs in another, so that nothing matches it. */
	for_each_possible_cpu(cpu)
		for (i = 0; i < CACHE_SIZE; i++)
			WRITE_ONCE(per_cpu_ptr(orc_cache, cpu)[i].word,
				   ((union rule) { .key = i ^ 1 }).word);
}

static int on_code_event(struct notifier_block *block, unsigned long event, void *code)
{
	if (event == CODE_GONE)
		orc_flush();
	return NOTIFY_DONE;
}

static struct notifier_block code_notifier = { .notifier_call = on_code_event };

/* Several symbols may share the address, so its name proves little. */
static bool starts_vmlinux_symbol(unsigned long address)
{
	struct symbol symbol;

	return address >= __START_KERNEL_map && address < MODULES_VADDR &&
	       symbol_at(address, &symbol) && symbol.start == address;
}

static bool table_plausible(const struct orc_table *table)
{
	unsigned long ip, last = __START_KERNEL_map;
	struct orc_entry entry;
	size_t i;
	s32 word;

	for (i = 0; i < table->count; i++) {
		if (copy_from_kernel_nofault(&word, &table->ips[i], sizeof(word)) ||
		    copy_from_kernel_nofault(&entry, &table->entries[i], sizeof(entry)))
			return false;
		ip = table_ip(table, i);
		if (ip < last || ip >= MODULES_VADDR || entry.sp_offset % 4)
			return false;
		last = ip;
		cond_resched();
	}
	/* A table that stopped short would give its last entry for all that follows. */
	return table->count && table_ip(table, 0) <= (unsigned long)sprint_symbol &&
	       last > (unsigned long)schedule;
}

/* vmlinux's tables are not exported, so the tool reads kallsyms and we check. */
int orc_set_tables(const u64 *addresses, struct netlink_ext_ack *extack)
{
	struct orc_table table = {
		.ips = (const s32 *)addresses[0],
		.count = (addresses[1] - addresses[0]) / sizeof(s32),
		.entries = (const struct orc_entry *)addresses[2],
	};

	lockdep_assert_held(&ktrace_lock);
	if (vmlinux.count)
		return 0;
	if (!IS_ENABLED(CONFIG_KALLSYMS_ALL))
		return refuse(extack, -EOPNOTSUPP, "the ORC tables need CONFIG_KALLSYMS_ALL");
	if (!starts_vmlinux_symbol(addresses[0]) || !starts_vmlinux_symbol(addresses[1]) ||
	    !starts_vmlinux_symbol(addresses[2]) || addresses[1] < addresses[0] ||
	    !table_plausible(&table))
		return refuse(extack, -EINVAL, "those are not the kernel's ORC tables");
	vmlinux.ips = table.ips;
	vmlinux.entries = table.entries;
	/* Pairs with the acquire in orc_learn(). */
	smp_store_release(&vmlinux.count, table.count);
	return 0;
}

int orc_init(void)
{
	orc_cache = __alloc_percpu(CACHE_SIZE * sizeof(*orc_cache), sizeof(*orc_cache));
	if (!orc_cache)
		return -ENOMEM;
	orc_flush();
	code_notifier_register(&code_notifier);
	return 0;
}

void orc_exit(void)
{
	code_notifier_unregister(&code_notifier);
	free_percpu(orc_cache);
}
