/* SPDX-License-Identifier: GPL-2.0-only */
/* The calls to ftrace at the starts of functions. Only this knows how to find them. */
#ifndef KTRACE_FTRACE_SITE_H
#define KTRACE_FTRACE_SITE_H

#include <linux/ftrace.h>

/* The site of a function that next to never runs. */
extern unsigned long ftrace_quiet_site;

int ftrace_sites_init(void);
bool ftrace_site_near(unsigned long address);
unsigned long ftrace_site_at(unsigned long entry);
bool ftrace_site_in_function(unsigned long start, unsigned long size);
int ftrace_hook_sites(struct ftrace_ops *ops, unsigned long *sites, unsigned int count);
void ftrace_unhook_sites(struct ftrace_ops *ops);
int ftrace_sites_by_name(const char * const *names, unsigned long *sites, unsigned int count);
bool ftrace_alive(void);

#endif
