/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_TEXT_H
#define KTRACE_TEXT_H

#include <linux/module.h>

#include "arch.h"
#include "catalog.h"

/* A module's text, or its init text. */
struct text {
	struct list_head list;		/* ktrace_lock, or preemption off */
	struct module *module;		/* NULL once the text is gone */
	bool init;
	struct ktrace_module_entry *entry;
	struct ktrace_symbols_entry **symbols;
	unsigned int nr_symbols_entries;
};

int texts_init(void);
void texts_exit(void);

/* Needs ktrace_lock, or preemption off. */
const struct text *text_by_address(unsigned long address);

/* These need ktrace_lock. */
const struct text *text_by_name(const char *name);
unsigned long text_find_symbol(const struct module *mod, const char *name);
void texts_keep_history(void);

/* Is @address in vmlinux, or in text whose going we will hear of? */
static inline bool text_is_followed(unsigned long address)
{
	return !arch_in_module_space((void *)address) || text_by_address(address);
}

static inline bool text_contains(const struct text *text, unsigned long address)
{
	return address - text->entry->start < text->entry->size;
}

#endif
