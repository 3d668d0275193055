/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_STACK_H
#define KTRACE_STACK_H

#include <linux/netlink.h>
#include <linux/ptrace.h>
#include <ktrace/catalog.h>

#define STACK_MAX_SIZE	(sizeof(struct ktrace_stack) + KTRACE_MAX_FRAMES * sizeof(u64))

/* What the registers of a hit point at. */
enum stack_start {
	STACK_NONE,
	STACK_AT_INSTRUCTION,	/* the one at the probe's address */
	STACK_AFTER_RETURN,	/* of the function at that address */
	STACK_AT_CALLER,	/* a return address in the caller of the handler */
};

int stacks_init(void);
void stacks_exit(void);
int stack_set_tables(const u64 *addresses, struct netlink_ext_ack *extack);

/* Save the call chain of a hit of the probe at @address, and return its size. */
size_t stack_save(struct ktrace_stack *stack, enum stack_start start, unsigned long address,
		  const struct pt_regs *regs);

#endif
