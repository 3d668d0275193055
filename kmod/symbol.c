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
