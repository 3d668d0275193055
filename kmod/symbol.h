/* SPDX-License-Identifier: GPL-2.0-only */
/* kallsyms, as far as a module can reach it. */
#ifndef KTRACE_SYMBOL_H
#define KTRACE_SYMBOL_H

#include <linux/tracepoint.h>
#include <linux/types.h>

struct symbol {
	const char *name;	/* lasts until the next lookup */
	unsigned long start, size;
};

bool symbol_at(unsigned long address, struct symbol *symbol);
int symbols_resolve(const char * const *names, unsigned long *addresses, unsigned int count);

/* In @mod, or with NULL in vmlinux. */
struct tracepoint *tracepoint_by_name(const struct module *mod, const char *name);

#endif
