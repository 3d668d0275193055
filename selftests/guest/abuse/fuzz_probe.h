/* SPDX-License-Identifier: GPL-2.0-only */
/* Random probes for fuzz_test.c: sound as they are built, and then sometimes spoilt. */
#ifndef SELFTESTS_FUZZ_PROBE_H
#define SELFTESTS_FUZZ_PROBE_H

#include <glib.h>
#include <sys/user.h>

#include "../request.h"

#define PAGE		4096
/* What probed calls point at: pages of pointers and of text, and then one that faults. */
#define POINTER_PAGES	1
#define ARENA_PAGES	4

static char *arena;
static unsigned int middle;	/* where ktrace_test_number() has an instruction */
static int last_probe, last_calls;	/* the newest ids that were given */
static __thread GRand *dice;

#define ONE_OF(...) ({							\
	const __u64 choices_[] = { __VA_ARGS__ };			\
									\
	choices_[below(G_N_ELEMENTS(choices_))];			\
})

static unsigned int below(unsigned int limit)
{
	return g_rand_int_range(dice, 0, (int)limit);
}

static bool one_in(unsigned int n)
{
	return !below(n);
}

/* Near a power of two or its negative, where checks go wrong; or any word at all. */
static __u64 extreme(void)
{
	__u64 edge = (1ULL << below(64)) + below(3) - 1;

	return ONE_OF(0, -1, edge, edge, -edge, below(300),
		      (__u64)g_rand_int(dice) << 32 | g_rand_int(dice));
}

static __u64 pointer(void)
{
	__u64 start = (uintptr_t)arena;

	return ONE_OF(start + 8 * below(PAGE / 8), start + 8 * below(64), start + PAGE,
		      start + below(ARENA_PAGES * PAGE), start + ARENA_PAGES * PAGE - below(16),
		      start + 2 * PAGE + below(PAGE));
}

/* Addresses that no fetch may trip over: guard pages, holes, vsyscall, the very end. */
static __u64 bad_pointer(void)
{
	return ONE_OF(0, 1ULL << 47, 1ULL << 56, 1ULL << 63, 0xffff800000000000,
		      0xffffffffff600000, -PAGE) + ONE_OF(0, -1, -8, PAGE - 1);
}

static void fill_arena(void)
{
	for (size_t i = 0; i < PAGE / sizeof(__u64); i++)
		((__u64 *)arena)[i] = one_in(8) ? bad_pointer() : pointer();
	/* Short strings, and then one that is too long and runs into the hole. */
	for (size_t i = POINTER_PAGES * PAGE; i < ARENA_PAGES * PAGE; i++)
		arena[i] = (char)(i < 2 * PAGE && one_in(12) ? 0 :
							       ONE_OF('a', 'b', 1 + below(255)));
}

/* Overwrite a few bytes of @data. */
static void spoil(void *data, size_t size)
{
	size_t width = 1 << below(4), at;
	__u64 value = extreme();

	if (size < width)
		return;
	at = below(size / width) * width;
	memcpy(data + at, &value, width);
}

enum kind { ENTRY, KPROBE, RETURN, OFFSET, TRACEPOINT, NR_KINDS };

static const struct place {
	enum kind kind;
	const char *module, *symbol;
	unsigned int argument;	/* the one that the workload chooses */
	bool busy;		/* the kernel hits it too, so a slow probe would stall the guest */
} places[] = {
	{ ENTRY, "", "mem_lseek", 1 },
	{ ENTRY, "ktrace_test", "ktrace_test_number", 0 },
	{ ENTRY, "ktrace_test", "ktrace_test_args", 7 },
	{ ENTRY, "", "hrtimer_interrupt", 0, true },
	{ KPROBE, "", "mem_lseek", 1 },
	{ RETURN, "", "mem_lseek", 1 },
	{ RETURN, "ktrace_test", "ktrace_test_args", 7 },
	{ OFFSET, "ktrace_test", "ktrace_test_number", 0 },
	{ OFFSET, "", "mem_lseek", 1 },
	{ TRACEPOINT, "", "task_rename", 1 },
	{ TRACEPOINT, "", "task_rename", 0 },
	{ TRACEPOINT, "", "local_timer_entry", 0, true },
};

struct program {
	const struct place *place;
	unsigned int nr_fetches, nr_steps, nr_tests, text_size, extensions_size;
	bool calls;
	__u64 extensions[8];
	struct ktrace_step steps[KTRACE_MAX_FETCHES * KTRACE_MAX_STEPS];
	/* One more than is allowed. */
	struct ktrace_fetch fetches[KTRACE_MAX_FETCHES + 1];
	struct ktrace_test tests[KTRACE_MAX_TESTS + 1];
	char text[KTRACE_MAX_TEXT + 1];
};

static void add_step(struct program *program, __u64 operand, __u8 op, __u8 size, __u8 flags)
{
	program->steps[program->nr_steps++] = (struct ktrace_step) { operand, op, size, flags };
}

static void add_source(struct program *program)
{
	const struct place *place = program->place;
	unsigned int source;
	__u64 operand;

	do
		source = one_in(3) ? KTRACE_SRC_ARGUMENT : below(KTRACE_SRC_CPU + 1);
	while (source == KTRACE_SRC_REGISTER ? place->kind == TRACEPOINT :
	       place->kind != RETURN &&
	       (source == KTRACE_SRC_RETVAL || source == KTRACE_SRC_DURATION));

	if (source == KTRACE_SRC_REGISTER)
		operand = below(NR_REGISTERS) * sizeof(__u64);
	else if (source == KTRACE_SRC_ARGUMENT)
		operand = one_in(3) ? below(KTRACE_MAX_ARGS) : place->argument;
	else
		operand = ONE_OF(pointer(), pointer(), bad_pointer(), extreme());
	add_step(program, operand, KTRACE_OP_SOURCE, source, 0);
}

static void pick_type(struct ktrace_fetch *fetch, const struct place *place, bool plain)
{
	fetch->type = below(KTRACE_TYPE_STRING);
	fetch->has_state = !plain && !one_in(3);
	if (fetch->has_state && one_in(3) && !place->busy)
		fetch->count = ONE_OF(1, 2, 1 + below(8), KTRACE_MAX_ARRAY);
	if (fetch->has_state && one_in(2)) {
		fetch->type = KTRACE_TYPE_STRING;
		fetch->max_length = ONE_OF(0, 0, 1, 127, 128, below(300), KTRACE_MAX_STRING);
	} else {
		fetch->size = fetch->type == KTRACE_TYPE_SYMBOL ? 8 : 1 << below(4);
	}
}

static __u8 last_op(const struct ktrace_fetch *fetch)
{
	return fetch->size ? KTRACE_OP_VALUE + !!fetch->count : KTRACE_OP_STRING + !!fetch->count;
}

/* The commonest steps: a source, pointers to follow, and perhaps some bits. */
static void add_chain(struct program *program, const struct ktrace_fetch *fetch, bool plain)
{
	unsigned int reads = fetch->has_state ? ONE_OF(1, 1, 1, 2, 1 + below(8)) : 0;
	bool user = one_in(4);
	unsigned int width;

	add_source(program);
	while (reads--) {
		bool ends = !reads && last_op(fetch) != KTRACE_OP_VALUE;

		add_step(program, ONE_OF(0, 0, 0, 8 * below(16), -8, extreme()),
			 ends ? last_op(fetch) : KTRACE_OP_LOAD, reads ? 8 : fetch->size,
			 user ? below(4) : 0);
		if (ends)
			return;
	}
	if (!plain && one_in(3)) {
		width = ONE_OF(1, 8 * fetch->size, 1 + below(8 * fetch->size));
		add_step(program, below(8 * fetch->size - width + 1), KTRACE_OP_BITS, width,
			 one_in(2) ? KTRACE_STEP_SIGNED : 0);
	}
	add_step(program, 0, KTRACE_OP_VALUE, 0, 0);
}

static unsigned int add_pattern(struct program *program)
{
	static const char letters[] = "****???[]!-\\ab\xff";
	size_t length = one_in(20) ? KTRACE_MAX_PATTERN : below(6), start = program->text_size;

	if (start + length + 1 > KTRACE_MAX_TEXT)
		return start - 1;
	for (size_t i = 0; i < length; i++)
		program->text[start + i] = letters[below(sizeof(letters) - 1)];
	program->text_size += length + 1;
	return start;
}

static __u8 make_jump(unsigned int from, unsigned int count)
{
	if (from + 1 < count && !one_in(4))
		return ONE_OF(from + 1, from + 1 + below(count - from - 1));
	return one_in(4) ? KTRACE_FILTER_REJECT : KTRACE_FILTER_ACCEPT;
}

static void make_filter(struct program *program, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		struct ktrace_test *test = &program->tests[i];
		struct ktrace_fetch *fetch;

		test->fetch = below(program->nr_fetches);
		fetch = &program->fetches[test->fetch];
		test->base = extreme();
		test->span = extreme();
		if (fetch->size)
			test->mask = extreme() & ~0ULL >> (64 - 8 * fetch->size);
		else
			test->pattern = add_pattern(program);
		test->on_match = make_jump(i, count);
		test->on_mismatch = make_jump(i, count);
		test->on_fault = make_jump(i, count);
	}
	program->nr_tests = count;
}

/* Mostly sound: a pointer of the workload's, some arithmetic and loads, and an end that suits. */
static void add_arithmetic(struct program *program, struct ktrace_fetch *fetch)
{
	unsigned int end = last_op(fetch) != KTRACE_OP_STRING ? last_op(fetch) :
			   ONE_OF(KTRACE_OP_STRING, KTRACE_OP_HEX, KTRACE_OP_PATH);

	add_step(program, program->place->argument, KTRACE_OP_SOURCE, KTRACE_SRC_ARGUMENT, 0);
	for (unsigned int left = below(5); left; left--) {
		unsigned int op = one_in(2) ? KTRACE_OP_LOAD : 1 + below(KTRACE_OP_SHR);

		if (op >= KTRACE_OP_ADD)
			add_step(program, below(16), KTRACE_OP_SOURCE, KTRACE_SRC_CONSTANT, 0);
		add_step(program, 8 * below(4), op, ONE_OF(8, 8, 1 << below(4)), below(16));
	}
	if (end == KTRACE_OP_HEX)
		add_step(program, ONE_OF(below(40), extreme()), KTRACE_OP_SOURCE,
			 KTRACE_SRC_CONSTANT, 0);
	add_step(program, ONE_OF(0, 8 * below(4), extreme()), end, below(2), below(16));
	fetch->has_state = 1;
}

static void add_fetch(struct program *program, unsigned int index, bool plain, bool arrays)
{
	struct ktrace_fetch *fetch = &program->fetches[index];
	unsigned int first = program->nr_steps;

	pick_type(fetch, program->place, plain);
	fetch->count *= arrays;
	/* The short cut for returns wants a duration first. */
	if (!index && program->place->kind == RETURN && one_in(2)) {
		*fetch = (struct ktrace_fetch) { .size = 8 };
		add_step(program, 0, KTRACE_OP_SOURCE, KTRACE_SRC_DURATION, 0);
		add_step(program, 0, KTRACE_OP_VALUE, 0, 0);
	} else if (!plain && index < 8 && one_in(3)) {
		add_arithmetic(program, fetch);
	} else {
		add_chain(program, fetch, plain);
	}
	fetch->nr_steps = program->nr_steps - first;
	sprintf(fetch->name, "f%u", index);
}

static void add_value(struct program *program, __u32 tag, __u64 value)
{
	struct ktrace_value_extension *added = (void *)program->extensions +
					       program->extensions_size;

	*added = (struct ktrace_value_extension) { { tag, sizeof(*added) }, value };
	program->extensions_size += sizeof(*added);
}

/* Make it a half of a call, or put it under one. The other may be any probe, or gone. */
static void add_relations(struct program *program)
{
	__u64 other = g_atomic_int_get(one_in(4) ? &last_probe : &last_calls);
	enum kind kind = program->place->kind;

	program->calls = kind == ENTRY ? one_in(3) : one_in(40);
	if (program->calls)
		add_value(program, KTRACE_EXT_CALLS, 1);
	if (kind == RETURN ? one_in(2) : one_in(40))
		add_value(program, KTRACE_EXT_EXITS, other);
	if (program->nr_fetches && one_in(8)) {
		add_value(program, KTRACE_EXT_UNDER, other);
		program->steps->size = KTRACE_SRC_UNDER;
	}
}

static void make_program(struct program *program, const struct place *place)
{
	unsigned int most = place->busy ? 2 : KTRACE_MAX_FETCHES, shown;
	bool plain = one_in(4), filtered = one_in(2);

	*program = (struct program) { .place = place, .text_size = 2 };
	program->nr_fetches = one_in(12) ? most : below(MIN(most, 6) + 1);
	shown = one_in(4) ? below(program->nr_fetches + 1) : program->nr_fetches;
	for (unsigned int i = 0; i < program->nr_fetches; i++) {
		add_fetch(program, i, plain, !filtered || one_in(4));
		program->fetches[i].hidden = i >= shown;
	}
	if (program->nr_fetches && filtered)
		make_filter(program, !place->busy && one_in(10) ? KTRACE_MAX_TESTS : 1 + below(4));
	add_relations(program);
	if (one_in(20))
		program->text_size = KTRACE_MAX_TEXT;
}

static void spoil_program(struct program *program)
{
	struct ktrace_fetch *fetch = &program->fetches[below(program->nr_fetches ?: 1)];
	const size_t types = offsetof(struct ktrace_fetch, max_length);

	switch (below(12)) {
	case 9 ... 11:
		spoil(program->steps, program->nr_steps * sizeof(*program->steps));
		break;
	case 8:
		spoil(program->extensions, program->extensions_size);
		break;
	case 0:
		spoil(fetch, sizeof(*fetch));
		break;
	case 1:
	case 2:
		spoil(program->tests, program->nr_tests * sizeof(*program->tests));
		break;
	case 3:
		spoil(program->text, program->text_size);
		break;
	case 4:
		program->nr_fetches = ONE_OF(program->nr_fetches, 0, KTRACE_MAX_FETCHES + 1);
		program->nr_tests = ONE_OF(program->nr_tests, 1, KTRACE_MAX_TESTS + 1);
		program->text_size = ONE_OF(program->text_size, 0, KTRACE_MAX_TEXT + 1);
		break;
	default:
		((__u8 *)fetch)[types + below(sizeof(*fetch) - types)] = ONE_OF(below(10),
										extreme());
	}
}

static __u32 make_flags(const struct place *place)
{
	static const __u32 of_kind[NR_KINDS] = {
		[KPROBE] = KTRACE_PROBE_KPROBE,
		[RETURN] = KTRACE_PROBE_RETURN,
		[TRACEPOINT] = KTRACE_PROBE_TRACEPOINT,
	};

	return of_kind[place->kind] | (one_in(3) ? KTRACE_PROBE_STACK : 0) |
	       (one_in(8) ? KTRACE_PROBE_USER_STACK | (one_in(2) ? KTRACE_PROBE_USER_FP : 0) : 0) |
	       (!place->busy && one_in(100) ? KTRACE_PROBE_FREEZE : 0) |
	       (one_in(2) ? KTRACE_PROBE_KRETPROBE : 0) |
	       (*place->module && one_in(8) ? KTRACE_PROBE_PENDING : 0);
}

static struct nl_msg *random_probe(const char *buffer, const char *name, bool *calls)
{
	const struct place *place = &places[below(G_N_ELEMENTS(places))];
	struct nl_msg *msg = request(KTRACE_CMD_PROBE_ADD);
	struct program program;

	make_program(&program, place);
	*calls = program.calls;
	if (one_in(4))
		spoil_program(&program);
	nla_put_string(msg, KTRACE_A_BUFFER, buffer);
	nla_put_string(msg, KTRACE_A_NAME, name);
	nla_put_string(msg, KTRACE_A_MODULE, one_in(50) ? "absent" : place->module);
	nla_put_string(msg, KTRACE_A_SYMBOL, one_in(50) ? "ktrace_test_forbidden" : place->symbol);
	nla_put_u32(msg, KTRACE_A_FLAGS, make_flags(place) ^ (one_in(30) ? 1 << below(7) : 0));
	if (place->kind == OFFSET)
		nla_put_u32(msg, KTRACE_A_OFFSET,
			    *place->module ? middle + ONE_OF(0, 0, 5, 1) : 5 + below(12));
	else if (one_in(40))
		nla_put_u32(msg, KTRACE_A_OFFSET, extreme() | 1U << 31);
	if (one_in(40))
		nla_put_u64(msg, KTRACE_A_ADDRESS, ONE_OF(bad_pointer(), pointer()));
	if (!one_in(8))
		nla_put_u32(msg, KTRACE_A_MAX_ACTIVE, one_in(20) ? extreme() : 1 + below(8));
	nla_put(msg, KTRACE_A_FETCHES, (int)(program.nr_fetches * sizeof(*program.fetches)),
		program.fetches);
	nla_put(msg, KTRACE_A_STEPS, (int)(program.nr_steps * sizeof(*program.steps)),
		program.steps);
	nla_put(msg, KTRACE_A_TESTS, (int)(program.nr_tests * sizeof(*program.tests)),
		program.tests);
	nla_put(msg, KTRACE_A_TEXT, (int)program.text_size, program.text);
	nla_put(msg, KTRACE_A_EXTENSIONS, (int)program.extensions_size, program.extensions);
	return msg;
}

#endif
