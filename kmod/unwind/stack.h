/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_STACK_H
#define KTRACE_STACK_H

#include <linux/module.h>
#include <linux/ptrace.h>
#include <ktrace/catalog.h>

#include "ktrace.h"

#define STACK_MAX_SIZE	(sizeof(struct ktrace_stack) + KTRACE_MAX_FRAMES * sizeof(u64))

/* What the function_graph tracer puts in place of return addresses, or 0. */
extern unsigned long stack_graph_trampoline;

/*
 * Save the call chain and return its size: from the instruction at @address;
 * from the function at @address, which has just returned; and from the return
 * address that @regs hold.
 */
size_t stack_save(struct ktrace_stack *stack, unsigned long address, const struct pt_regs *regs);
size_t stack_save_return(struct ktrace_stack *stack, unsigned long address,
			 const struct pt_regs *regs);
size_t stack_save_caller(struct ktrace_stack *stack, const struct pt_regs *regs);

/*
 * A frame's key is its return address, or its instruction's address plus one.
 * Either way the byte before the key is in the instruction that is under way.
 */
struct frame {
	unsigned long key, sp, fp;
};

struct unwind_state;

#ifdef CONFIG_UNWINDER_ORC

int orc_init(void);
void orc_exit(void);
int orc_set_tables(const u64 *addresses, struct netlink_ext_ack *extack);
void orc_describe_module(struct ktrace_module_entry *entry, const struct module *mod);
void orc_flush(void);
bool orc_knows(unsigned long key);
void orc_learn(unsigned long key);
bool orc_walk(struct ktrace_stack *stack, struct frame *frame);
bool orc_frame_is_exact(const struct unwind_state *state);

#else

static inline int orc_init(void) { return 0; }
static inline void orc_exit(void) {}
static inline int orc_set_tables(const u64 *addresses, struct netlink_ext_ack *extack)
{
	return refuse(extack, -EOPNOTSUPP, "this kernel does not use ORC");
}

static inline void orc_describe_module(struct ktrace_module_entry *entry,
				       const struct module *mod) {}
static inline void orc_flush(void) {}
static inline bool orc_knows(unsigned long key) { return false; }
static inline void orc_learn(unsigned long key) {}
static inline bool orc_walk(struct ktrace_stack *stack, struct frame *frame) { return false; }
static inline bool orc_frame_is_exact(const struct unwind_state *state) { return false; }

#endif

#endif
