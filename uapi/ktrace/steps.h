/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * How a value is worked out: a short list of steps over a small stack of 64-bit words. It has no
 * jumps, and writes only the record. A struct ktrace_fetch spells the commonest lists by itself.
 */
#ifndef _UAPI_KTRACE_STEPS_H
#define _UAPI_KTRACE_STEPS_H

#include <ktrace/extension.h>

#define KTRACE_MAX_STEPS	32
#define KTRACE_MAX_OPERANDS	8
/* Components and mounts that a path may have. */
#define KTRACE_MAX_PATH_DEPTH	128
#define KTRACE_MAX_ERRNO	4095

/**
 * enum ktrace_op - what a step does to the top of the stack, or to the two words there
 * @KTRACE_OP_SOURCE: push; size is an &enum ktrace_source, with its operand
 * @KTRACE_OP_LOAD: read size bytes at top + operand
 * @KTRACE_OP_OFFSET: add the operand
 * @KTRACE_OP_BITS: take size bits, from bit number operand
 * @KTRACE_OP_SWAP: reverse the low size bytes
 * @KTRACE_OP_WIDEN_ERRNO: extend the sign of a negative errno that fills just 32 bits
 * @KTRACE_OP_ADD: under + top. This and the next six pop a word
 * @KTRACE_OP_SUB: under - top
 * @KTRACE_OP_MUL: under * top
 * @KTRACE_OP_AND: under & top
 * @KTRACE_OP_OR: under | top
 * @KTRACE_OP_SHL: under << top
 * @KTRACE_OP_SHR: under >> top
 * @KTRACE_OP_VALUE: record the top. This and all later ones end a list
 * @KTRACE_OP_ARRAY: record the integers at top + operand
 * @KTRACE_OP_STRING: record the string there
 * @KTRACE_OP_STRINGS: record the strings that the pointers there lead to
 * @KTRACE_OP_HEX: record top bytes at under + operand, as a string of hex digits
 * @KTRACE_OP_PATH: record as a string the struct path at top, or with a size of 1 the dentry.
 *	The operand has the offsets of mnt, mnt_parent and mnt_mountpoint in struct mount,
 *	16 bits each, from the lowest
 */
enum ktrace_op {
	KTRACE_OP_SOURCE,
	KTRACE_OP_LOAD,
	KTRACE_OP_OFFSET,
	KTRACE_OP_BITS,
	KTRACE_OP_SWAP,
	KTRACE_OP_WIDEN_ERRNO,
	KTRACE_OP_ADD,
	KTRACE_OP_SUB,
	KTRACE_OP_MUL,
	KTRACE_OP_AND,
	KTRACE_OP_OR,
	KTRACE_OP_SHL,
	KTRACE_OP_SHR,
	KTRACE_OP_VALUE,
	KTRACE_OP_ARRAY,
	KTRACE_OP_STRING,
	KTRACE_OP_STRINGS,
	KTRACE_OP_HEX,
	KTRACE_OP_PATH,
};

#define KTRACE_STEP_USER		0x01	/* user memory only; else by the address */
#define KTRACE_STEP_USER_STRINGS	0x02	/* likewise the strings of KTRACE_OP_STRINGS */
#define KTRACE_STEP_SIGNED		0x04	/* KTRACE_OP_BITS or _SHR extends the sign */
#define KTRACE_STEP_SWAP		0x08	/* KTRACE_OP_ARRAY reverses each element */
#define KTRACE_STEP_FLAGS		0x0f

/**
 * struct ktrace_step - one step
 * @operand: see &enum ktrace_op
 * @op: &enum ktrace_op
 * @size: see &enum ktrace_op
 * @flags: KTRACE_STEP_*
 */
struct ktrace_step {
	__u64 operand;
	__u8 op;
	__u8 size;
	__u8 flags;
	/* private: must be zero */
	__u8 reserved[5];
};

/**
 * struct ktrace_steps_extension - the steps of one fetch
 * @extension: %KTRACE_EXT_STEPS
 * @fetch: its index. It then only describes the record: its source is a constant, and nr_derefs
 *	is 1 if there is a state byte, as there must be where memory is read
 * @steps: they fill the extension
 */
struct ktrace_steps_extension {
	struct ktrace_extension extension;
	__u64 fetch;
	struct ktrace_step steps[];
};

/**
 * ktrace_fetch_steps() - spell a fetch out
 * @fetch: one that has passed ktrace_fetch_check()
 * @steps: room for %KTRACE_MAX_STEPS
 *
 * Return: how many there are.
 */
static inline unsigned int ktrace_fetch_steps(const struct ktrace_fetch *fetch,
					      struct ktrace_step *steps)
{
	struct ktrace_step *step = steps;
	unsigned int i;

	__builtin_memset(steps, 0, KTRACE_MAX_STEPS * sizeof(*steps));
	step->size = fetch->source;
	step->operand = fetch->operand;
	for (i = 0; i < fetch->nr_derefs; i++) {
		(++step)->op = KTRACE_OP_LOAD;
		step->size = sizeof(__u64);
		step->operand = fetch->offsets[i];
		step->flags = fetch->user >> i & KTRACE_STEP_USER;
	}
	if (fetch->count || fetch->type == KTRACE_TYPE_STRING) {
		step->size = 0;
		step->op = fetch->size ? KTRACE_OP_ARRAY :
			   fetch->count ? KTRACE_OP_STRINGS : KTRACE_OP_STRING;
		if (step->op == KTRACE_OP_STRINGS && fetch->user >> i & 1)
			step->flags |= KTRACE_STEP_USER_STRINGS;
		return step - steps + 1;
	}
	if (i)
		step->size = fetch->size;
	if (fetch->bit_width) {
		(++step)->op = KTRACE_OP_BITS;
		step->size = fetch->bit_width;
		step->operand = fetch->bit_offset;
		step->flags = fetch->type == KTRACE_TYPE_SIGNED ? KTRACE_STEP_SIGNED : 0;
	}
	(++step)->op = KTRACE_OP_VALUE;
	return step - steps + 1;
}

/**
 * ktrace_steps_check() - see that steps stay on their stack, and make what a fetch describes
 * @fetch: one that has passed ktrace_fetch_check()
 * @steps: its steps
 * @count: how many
 *
 * Return: what is wrong, or NULL. Sources are left to the caller.
 */
static inline const char *ktrace_steps_check(const struct ktrace_fetch *fetch,
					     const struct ktrace_step *steps, unsigned int count)
{
	unsigned int i, op = 0, depth = 0, size;

	for (i = 0; i < count && op < KTRACE_OP_VALUE; i++) {
		op = steps[i].op;
		size = steps[i].size;
		if (op > KTRACE_OP_PATH || steps[i].flags & ~KTRACE_STEP_FLAGS ||
		    __builtin_memcmp(steps[i].reserved, "\0\0\0\0", sizeof(steps[i].reserved)))
			return "a step is unknown";
		depth += op == KTRACE_OP_SOURCE;
		depth -= (op >= KTRACE_OP_ADD && op <= KTRACE_OP_SHR) || op == KTRACE_OP_HEX;
		if (depth - 1 >= KTRACE_MAX_OPERANDS)
			return "a step has too few or too many operands";
		if (op == KTRACE_OP_BITS ? !size || size > 64 || steps[i].operand > 64 - size :
					   (op == KTRACE_OP_LOAD || op == KTRACE_OP_SWAP) &&
						   (!size || size > 8 || size & (size - 1)))
			return "a step has an impossible size";
		if (op == KTRACE_OP_LOAD && !fetch->nr_derefs)
			return "a fetch that reads memory has no state";
	}
	if (i != count || op < KTRACE_OP_VALUE || depth != 1)
		return "the steps do not end in one value";
	if (!fetch->size != (op >= KTRACE_OP_STRING) ||
	    !fetch->count == (op == KTRACE_OP_ARRAY || op == KTRACE_OP_STRINGS))
		return "the last step does not suit the fetch's type";
	return (const char *)0;
}

/**
 * ktrace_probe_steps() - get the steps of one of a probe's fetches
 * @entry: whose parts fit its size
 * @index: of a fetch that has passed ktrace_fetch_check()
 * @steps: room for %KTRACE_MAX_STEPS
 *
 * Return: how many there are, for ktrace_steps_check().
 */
static inline unsigned int ktrace_probe_steps(const struct ktrace_probe_entry *entry,
					      unsigned int index, struct ktrace_step *steps)
{
	__u64 offset = ktrace_entry_body(&entry->entry);
	const struct ktrace_steps_extension *found;
	unsigned int count;

	while ((found = (const struct ktrace_steps_extension *)
			ktrace_extension_next(entry, entry->entry.size, &offset))) {
		if (found->extension.tag != KTRACE_EXT_STEPS ||
		    found->extension.size < sizeof(*found) || found->fetch != index)
			continue;
		count = (found->extension.size - sizeof(*found)) / sizeof(*steps);
		if (count > KTRACE_MAX_STEPS || entry->fetches[index].source != KTRACE_SRC_CONSTANT)
			return 0;
		__builtin_memcpy(steps, found->steps, count * sizeof(*steps));
		return count;
	}
	return ktrace_fetch_steps(&entry->fetches[index], steps);
}

/**
 * ktrace_step_apply() - carry out a step from %KTRACE_OP_OFFSET to %KTRACE_OP_SHR
 * @step: one that has passed ktrace_steps_check()
 * @under: the word that it pops, if it does
 * @top: the top of the stack
 *
 * Return: the new top.
 */
static inline __u64 ktrace_step_apply(const struct ktrace_step *step, __u64 under, __u64 top)
{
	switch (step->op) {
	case KTRACE_OP_OFFSET:
		return top + step->operand;
	case KTRACE_OP_BITS:
		top <<= 64 - step->operand - step->size;
		return step->flags & KTRACE_STEP_SIGNED ? (__u64)((__s64)top >> (64 - step->size)) :
							  top >> (64 - step->size);
	case KTRACE_OP_SWAP:
		return __builtin_bswap64(top) >> (64 - 8 * step->size);
	case KTRACE_OP_WIDEN_ERRNO:
		return top - (__u32)-KTRACE_MAX_ERRNO < KTRACE_MAX_ERRNO ? (__u64)(__s32)top : top;
	case KTRACE_OP_ADD:
		return under + top;
	case KTRACE_OP_SUB:
		return under - top;
	case KTRACE_OP_MUL:
		return under * top;
	case KTRACE_OP_AND:
		return under & top;
	case KTRACE_OP_OR:
		return under | top;
	case KTRACE_OP_SHL:
		return under << top % 64;
	default:
		return step->flags & KTRACE_STEP_SIGNED ? (__u64)((__s64)under >> top % 64) :
							  under >> top % 64;
	}
}

#endif
