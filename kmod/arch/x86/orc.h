/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_ORC_H
#define KTRACE_ORC_H

#include <linux/sched/task_stack.h>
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
void orc_learn(unsigned long key);
bool orc_frame_is_exact(const struct unwind_state *state);

#define CACHE_SIZE	4096

enum rule_kind {
	RULE_SP,	/* the caller's sp is sp + sp_offset */
	RULE_BP,	/* or bp + sp_offset */
	RULE_REGS,	/* a struct pt_regs is at sp + sp_offset */
	RULE_END,
	RULE_OTHER,	/* left to the kernel */
};

/* One word, which an NMI cannot tear. Kernel text is in the top 2 GiB. */
union rule {
	struct {
		s8 bp_words;	/* where bp was saved, from the caller's sp; 0 if it was not */
		u8 kind;
		s16 sp_offset;
		s32 key;
	};
	u64 word;
};

extern union rule __percpu *orc_cache;

static __always_inline union rule *cache_slot(union rule *rules, unsigned long key)
{
	return &rules[key % CACHE_SIZE];
}

static __always_inline bool cache_find(union rule *rules, unsigned long key, union rule *rule)
{
	/* A rule is one word with its key, so any that a race leaves is whole. */
	rule->word = data_race(cache_slot(rules, key)->word);
	/* So that it is read once. */
	OPTIMIZER_HIDE_VAR(rule->word);
	return (long)rule->key == key;
}

static inline bool orc_knows(unsigned long key)
{
	union rule rule;

	return cache_find(this_cpu_ptr(orc_cache), key, &rule);
}

static __always_inline bool chain_ends(union rule rule, unsigned long caller_sp)
{
	struct pt_regs *entry = task_pt_regs(current);

	return rule.kind == RULE_END ||
	       (rule.kind == RULE_REGS && caller_sp == (unsigned long)entry && user_mode(entry));
}

/*
 * Add the callers of @frame to @stack. Returns true if that is all of them;
 * otherwise @frame is the last one added.
 */
static __always_inline bool orc_walk(struct ktrace_stack *stack, struct frame *frame)
{
	unsigned long bottom = (unsigned long)task_stack_page(current);
	unsigned long top = bottom + THREAD_SIZE;
	unsigned long key = frame->key, sp = frame->sp, bp = frame->fp;
	u64 *to = stack->frames + stack->nr_frames;
	union rule *rules = this_cpu_ptr(orc_cache);
	union rule rule, next;
	bool done = false;

	if (sp - bottom >= THREAD_SIZE || !cache_find(rules, key, &rule))
		return false;

	while (to != stack->frames + KTRACE_MAX_FRAMES) {
		unsigned long caller_sp = sp + rule.sp_offset;
		unsigned long *words, address;

		if (unlikely(rule.kind != RULE_SP)) {
			if (rule.kind != RULE_BP) {
				done = chain_ends(rule, caller_sp);
				break;
			}
			caller_sp = bp + rule.sp_offset;
			if (caller_sp < sp + sizeof(long))
				break;
		}
		if (caller_sp > top)
			break;
		words = (unsigned long *)caller_sp;
		address = READ_ONCE_NOCHECK(words[-1]);
		if (!cache_find(rules, address, &next))
			break;
		if (rule.bp_words) {
			if ((unsigned long)&words[rule.bp_words] < bottom)
				break;
			bp = READ_ONCE_NOCHECK(words[rule.bp_words]);
		}
		*to++ = address;
		key = address;
		sp = caller_sp;
		rule = next;
	}
	stack->nr_frames = to - stack->frames;
	*frame = (struct frame) { key, sp, bp };
	return done;
}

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
