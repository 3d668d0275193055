/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_MODULES_H
#define KTRACE_MODULES_H

#include <linux/module.h>
#include <linux/notifier.h>

#include "arch.h"
#include "catalog.h"

/* A module's text, or its init text. */
struct code_range {
	struct list_head list;		/* ktrace_lock, or preemption off */
	struct module *module;		/* NULL once the code is gone */
	bool init;
	struct ktrace_module_entry *entry;
	struct ktrace_symbols_entry **symbols;
	unsigned int nr_symbols_entries;
};

/* Notifiers run under ktrace_lock. */
enum code_event {
	CODE_COMING,	/* of the struct module, which has not run yet */
	CODE_GOING,	/* of the struct code_range, which is still mapped and listed */
	CODE_GONE,	/* no hit can find it any more. Only after modules_keep_history() */
};

int modules_init(void);
void modules_exit(void);
void code_notifier_register(struct notifier_block *block);
void code_notifier_unregister(struct notifier_block *block);

/* Needs ktrace_lock, or preemption off. */
const struct code_range *code_by_address(unsigned long address);

/* These need ktrace_lock. */
const struct code_range *code_by_module(const char *name);
unsigned long code_find_symbol(const struct module *mod, const char *name);
void modules_keep_history(void);

/* Is @address in vmlinux, or in code whose going we will hear of? */
static inline bool code_is_tracked(unsigned long address)
{
	return !arch_in_module_space((void *)address) || code_by_address(address);
}

#endif
