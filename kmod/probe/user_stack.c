// SPDX-License-Identifier: GPL-2.0-only
/* Pick out the words that a reader needs to unwind current's user stack. */
#include <linux/sched/task_stack.h>

#include "mapping.h"
#include "peek.h"
#include "stack.h"
#include "user_stack.h"

#define KNOWN_RANGES	8
/* The stack is read in pieces of this size, which are aligned and so lie in one page. */
#define CHUNK		512

struct capture {
	struct ktrace_user_stack *stack;
	struct ktrace_user_word *next, *limit;
	unsigned long sp;
	/* This much of the stack lies above sp, and can be recorded. */
	unsigned long size;
	unsigned int max_files;
	unsigned int nr_looked_up;
	struct known_range {
		struct mapping mapping;
		u16 target;
	} ranges[KNOWN_RANGES], *last;
	const struct file *files[KTRACE_MAX_USER_FILES];
	u64 chunk[CHUNK / sizeof(u64)];
};

static_assert(STACK_MAX_SIZE + KTRACE_MAX_USER_STACK + sizeof(struct capture) <=
	      KTRACE_MAX_PAYLOAD);

static u16 target_of(struct capture *capture, const struct mapping *mapping)
{
	const struct file **files = capture->files;
	unsigned int count = capture->stack->nr_files, i;

	if (!mapping->file)
		return mapping->start == (unsigned long)current->mm->context.vdso ?
		       KTRACE_TARGET_VDSO : KTRACE_TARGET_OTHER;
	for (i = 0; i < count; i++)
		if (files[i] == mapping->file)
			return i;
	if (i == capture->max_files || mapping->offset + mapping->size > U32_MAX)
		return KTRACE_TARGET_OTHER;
	files[capture->stack->nr_files++] = mapping->file;
	return i;
}

static noinline struct known_range *look_up(struct capture *capture, struct known_range *range,
					    unsigned long address)
{
	mapping_find(&range->mapping, address);
	if (range->mapping.executable)
		range->target = target_of(capture, &range->mapping);
	return range;
}

static noinline struct known_range *find_range(struct capture *capture, unsigned long address)
{
	struct known_range *range = capture->ranges + min(capture->nr_looked_up, KNOWN_RANGES + 0U);

	while (range != capture->ranges) {
		range--;
		if (address - range->mapping.start < range->mapping.size)
			return range;
	}
	return look_up(capture, range + capture->nr_looked_up++ % KNOWN_RANGES, address);
}

/* Record @word if it points to code, or up the stack. Returns whether it does. */
static __always_inline bool add_word(struct capture *capture, u16 slot, unsigned long word)
{
	struct ktrace_user_word found = { word - capture->sp, slot, KTRACE_TARGET_STACK };
	struct known_range *range = capture->last;

	if (word - capture->sp >= capture->size) {
		word = arch_user_code_address(word);
		if (word - range->mapping.start >= range->mapping.size) {
			if (word < PAGE_SIZE || word >= TASK_SIZE_MAX)
				return false;
			range = find_range(capture, word);
			capture->last = range;
		}
		if (!range->mapping.executable)
			return false;
		found.offset = range->target < KTRACE_MAX_USER_FILES ?
			       word - range->mapping.start + range->mapping.offset : 0;
		found.target = range->target;
	} else if (slot < KTRACE_SLOT_REGISTER && found.offset <= slot * sizeof(u64)) {
		return false;
	}
	if (capture->next == capture->limit) {
		capture->stack->flags |= KTRACE_STACK_CUT;
		return false;
	}
	*capture->next++ = found;
	return true;
}

static noinline bool add_register(struct capture *capture, u16 slot, unsigned long word)
{
	return add_word(capture, slot, word);
}

/* A page that cannot be read is skipped. It is mostly an array that has not been touched. */
static void scan(struct capture *capture)
{
	unsigned long at, step, i;

	for (at = 0; at < min(capture->size, KTRACE_USER_SCAN + 0UL); at += step) {
		step = min(capture->size - at, CHUNK - (capture->sp + at) % CHUNK);
		if (!peek(capture->chunk, capture->sp + at, step, true)) {
			step = PAGE_SIZE - offset_in_page(capture->sp + at);
			continue;
		}
		for (i = 0; i < step / sizeof(u64); i++)
			if (capture->chunk[i])
				add_word(capture, at / sizeof(u64) + i, capture->chunk[i]);
		if (capture->stack->flags & KTRACE_STACK_CUT)
			return;
	}
	if (at < capture->size)
		capture->stack->flags |= KTRACE_STACK_CUT;
}

/* This is peek(), for two words of which the first is in the stack. */
static __always_inline bool read_pair(u64 *to, unsigned long address, bool quickly)
{
	bool done;

	if (!quickly)
		return peek(to, address, 2 * sizeof(u64), true);
	if (!user_access_begin((const void __user *)address, 2 * sizeof(u64)))
		return false;
	done = arch_peek_user(to, address) && arch_peek_user(to + 1, address + sizeof(u64));
	user_access_end();
	return done;
}

/*
 * This is the loop of follow_frame_pointers() for as long as each frame leads to the next, and
 * returns into the same range of a file as the last. It moves @at on.
 */
static noinline void follow_usual_frames(struct capture *capture, unsigned long *at)
{
	const struct known_range *range = capture->last;
	unsigned long start = range->mapping.start, size = range->mapping.size;
	unsigned long sp = capture->sp, end = capture->size, here = *at, slot;
	struct ktrace_user_word *next = capture->next, *last = capture->limit - 1;
	u64 up, pc;

	if (!size || !range->mapping.executable || range->target >= KTRACE_MAX_USER_FILES ||
	    !user_access_begin((const void __user *)sp, end + 2 * sizeof(u64)))
		return;
	while (next < last && arch_peek_user(&up, sp + here) &&
	       arch_peek_user(&pc, sp + here + sizeof(u64))) {
		up -= sp;
		pc = arch_user_code_address(pc) - start;
		if (pc >= size || up >= end || up <= here + sizeof(u64) ||
		    !IS_ALIGNED(up, sizeof(u64)))
			break;
		slot = here / sizeof(u64);
		*next++ = (struct ktrace_user_word) { up, slot++, KTRACE_TARGET_STACK };
		*next++ = (struct ktrace_user_word) { pc + range->mapping.offset, slot++,
						      range->target };
		here = up;
	}
	user_access_end();
	capture->next = next;
	*at = here;
}

/* The top word is recorded too, as it is the return address of a function that has no frame. */
static void follow_frame_pointers(struct capture *capture, unsigned long fp)
{
	bool quickly = in_task() && arch_user_is_current();
	unsigned long at = fp - capture->sp, least = 0;
	u64 *record = capture->chunk;

	if (at && read_pair(record, capture->sp, quickly))
		add_register(capture, 0, record[0]);
	while (at >= least && at < capture->size && IS_ALIGNED(at, sizeof(u64)) &&
	       read_pair(record, capture->sp + at, quickly)) {
		if (record[0] - capture->sp < capture->size)
			add_word(capture, at / sizeof(u64), record[0]);
		if (!add_word(capture, at / sizeof(u64) + 1, record[1]))
			break;
		least = at + 2 * sizeof(u64);
		at = record[0] - capture->sp;
		if (quickly && at >= least && at < capture->size && IS_ALIGNED(at, sizeof(u64)))
			follow_usual_frames(capture, &at);
	}
}

/*
 * The first thread's stack ends below its arguments. Any other ends with its mapping at the latest.
 */
static unsigned long size_above(unsigned long sp)
{
	const unsigned long most = (KTRACE_SLOT_REGISTER - 2) * sizeof(u64);
	unsigned long size = current->mm->start_stack - sp;
	struct mapping mapping;

	if (size <= most)
		return round_down(size, sizeof(u64));
	mapping_find(&mapping, sp);
	return mapping.size ? min(mapping.start + mapping.size - sp, most) : 0;
}

static void add_words(struct capture *capture, struct pt_regs *regs, bool by_frame_pointers)
{
	unsigned int i, count = by_frame_pointers ? ARCH_USER_FRAME_REGISTERS :
						    ARRAY_SIZE(arch_user_registers);

	if (!add_register(capture, KTRACE_SLOT_PC, instruction_pointer(regs))) {
		capture->stack->flags |= KTRACE_STACK_DOUBTFUL;
		return;
	}
	if (!arch_user_is_64bit(regs) || !IS_ALIGNED(capture->sp, sizeof(u64))) {
		capture->stack->flags |= KTRACE_STACK_CUT;
		return;
	}
	capture->size = size_above(capture->sp);
	for (i = 0; i < count; i++)
		add_register(capture, KTRACE_SLOT_REGISTER + arch_user_registers[i].number,
			     *(unsigned long *)((void *)regs + arch_user_registers[i].offset));
	if (by_frame_pointers)
		follow_frame_pointers(capture, frame_pointer(regs));
	else
		scan(capture);
}

/* While execve() fills the new address space, the registers are still those of the old one. */
static bool has_user_space(const struct pt_regs *regs)
{
	const struct task_struct *task = current;

	return task->mm && !(task->flags & PF_KTHREAD) &&
	       instruction_pointer((struct pt_regs *)regs) &&
	       (!task->in_execve || task->mm->end_code);
}

size_t user_stack_save(struct ktrace_user_stack *stack, size_t room, bool by_frame_pointers)
{
	struct capture *capture = (void *)stack + room;
	struct pt_regs *regs = task_pt_regs(current);
	void *to;
	unsigned int i;

	*stack = (struct ktrace_user_stack) { .size = sizeof(*stack) };
	if (!has_user_space(regs))
		return stack->size;

	/* The words may take half of the room. */
	capture->stack = stack;
	capture->next = stack->words;
	capture->limit = stack->words + room / 2 / sizeof(*stack->words) - 1;
	capture->max_files = min(room / 2 / MAPPING_LEAST_ROOM, KTRACE_MAX_USER_FILES + 0UL);
	capture->sp = user_stack_pointer(regs);
	capture->size = 0;
	capture->nr_looked_up = 0;
	capture->last = capture->ranges;
	capture->last->mapping.size = 0;

	pagefault_disable();
	add_words(capture, regs, by_frame_pointers);
	to = capture->next;
	for (i = 0; i < stack->nr_files; i++)
		to += mapping_describe(to, (void *)capture - to -
					   (stack->nr_files - 1 - i) * MAPPING_LEAST_ROOM,
				       capture->files[i]);
	pagefault_enable();
	stack->nr_words = capture->next - stack->words;
	stack->size = to - (void *)stack;
	return stack->size;
}
