/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_ORC_H
#define KTRACE_ORC_H

#include <ktrace/catalog.h>
#include <asm/unwind.h>

#include "error.h"

/*
 * A frame's key is its return address, or its instruction's address plus one.
 * Either way the byte before the key is in the instruction that is under way.
 */
struct frame {
	unsigned long key, sp, fp;
};

#ifdef CONFIG_UNWINDER_ORC

int orc_init(void);
void orc_exit(void);
int orc_set_tables(const u64 *addresses, struct netlink_ext_ack *extack);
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

static inline bool orc_knows(unsigned long key) { return false; }
static inline void orc_learn(unsigned long key) {}
static inline bool orc_walk(struct ktrace_stack *stack, struct frame *frame) { return false; }
static inline bool orc_frame_is_exact(const struct unwind_state *state) { return state->regs; }

#endif

#endif
