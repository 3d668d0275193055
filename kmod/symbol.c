// SPDX-License-Identifier: GPL-2.0-only
#include <linux/kallsyms.h>
#include <linux/kprobes.h>
#include <linux/slab.h>

#include "lock.h"
#include "symbol.h"

/* Find the symbol that holds @address. */
bool symbol_at(unsigned long address, struct symbol *symbol)
{
	static char name[KSYM_SYMBOL_LEN];
	unsigned long offset;
	char *plus;

	lockdep_assert_held(&ktrace_lock);
	sprint_symbol(name, address);
	plus = strchr(name, '+');
	if (!plus || sscanf(plus, "+%lx/%lx", &offset, &symbol->size) != 2)
		return false;
	*plus = '\0';
	symbol->name = name;
	symbol->start = address - offset;
	return true;
}

/*
 * Find the first instruction of each of a few @names, past any ENDBR; or 0.
 * kallsyms_lookup_name() is not exported, but register_kprobe() calls it, and
 * leaves the address in the kprobe even if it then refuses the place.
 */
int symbols_resolve(const char * const *names, unsigned long *addresses, unsigned int count)
{
	struct kprobe *kps = kcalloc(count, sizeof(*kps) + sizeof(kps), GFP_KERNEL);
	unsigned int i, nr_registered = 0;
	struct kprobe **registered;

	if (!kps)
		return -ENOMEM;
	registered = (struct kprobe **)(kps + count);
	for (i = 0; i < count; i++) {
		kps[i] = (struct kprobe) { .symbol_name = names[i], .flags = KPROBE_FLAG_DISABLED };
		if (!register_kprobe(&kps[i]))
			registered[nr_registered++] = &kps[i];
		addresses[i] = (unsigned long)kps[i].addr;
	}
	unregister_kprobes(registered, nr_registered);
	kfree(kps);
	return 0;
}

struct tracepoint_search {
	const char *name;
	struct tracepoint *found;
};

static void match_tracepoint(struct tracepoint *tracepoint, void *data)
{
	struct tracepoint_search *search = data;

	if (!strcmp(tracepoint->name, search->name))
		search->found = tracepoint;
}

struct tracepoint *tracepoint_by_name(const struct module *mod, const char *name)
{
	struct tracepoint_search search = { name };
	unsigned int i;

	if (!mod)
		for_each_kernel_tracepoint(match_tracepoint, &search);
	for (i = 0; mod && i < mod->num_tracepoints; i++)
		match_tracepoint(tracepoint_ptr_deref(&mod->tracepoints_ptrs[i]), &search);
	return search.found;
}
