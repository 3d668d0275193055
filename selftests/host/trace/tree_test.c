// SPDX-License-Identifier: GPL-2.0-only
/* --format tree, --errors and Perfetto's slices, of calls that are made up. */
#include "../harness.h"
#include "fixture.h"

/* Function N has the probes ENTRY(N) and ENTRY(N) + 1. The last returns nothing. */
#define FUNCTIONS	4
#define ENTRY(n)	(10 + 2 * (n))
#define VOID		(FUNCTIONS - 1)
#define SHOW		"$KTRACECTL show t "
#define TREE		SHOW "--format tree | sed 's/^[^|]*| //'"

FIXTURE(tree) {
	char *scratch;
	struct ktrace_trace *trace;
	struct rig rig;
	uint64_t now;
	enum ktrace_context context;
};

FIXTURE_SETUP(tree)
{
	self->scratch = enter_scratch();
	self->trace = new_trace();
	self->now = 1000;
	for (unsigned int n = 0; n < FUNCTIONS; n++)
		add_call_probes(self->trace, ENTRY(n), (char[]){ 'a' + n, 0 }, n != VOID);
	rig_start(&self->rig, 0, 4096, 256, KTRACE_MODE_OVERWRITE);
}

FIXTURE_TEARDOWN(tree)
{
	leave_scratch(self->scratch);
}

static void hit(FIXTURE_DATA(tree) * self, uint32_t tid, unsigned int n, bool exit, int64_t result)
{
	const int64_t values[] = { 5, result, tid | self->context << KTRACE_ORIGIN_PID_BITS };
	struct hit hit = {
		ENTRY(n) + exit, self->now += 10, tid, "t", values + (exit ? 0 : 2), exit ? 19 : 3,
	};

	g_assert_true(rig_write(&self->rig, &hit));
}

/* A letter enters its function. A capital leaves it, with minus the digit that follows. */
static void play(FIXTURE_DATA(tree) * self, uint32_t tid, const char *script)
{
	for (; *script; script++)
		if (g_ascii_islower(*script))
			hit(self, tid, *script - 'a', false, 0);
		else if (g_ascii_isupper(*script))
			hit(self, tid, *script - 'A', true, '0' - script[1]);
}

static void finish(FIXTURE_DATA(tree) * self)
{
	g_assert_false(add_image(self->trace, 0, self->rig.image, self->rig.size));
	rig_stop(&self->rig);
	g_assert_false(save(self->trace, "t", KTRACE_FORM_STREAMS));
}

TEST_F(tree, seeded_tasks_that_take_turns_keep_their_own_depths)
{
	g_autoptr(GRand) dice = g_rand_new_with_seed(18);
	g_autoptr(GString) wanted = g_string_new(NULL);
	unsigned int stacks[5][16], depths[5] = { 0 };

	for (int i = 0; i < 4000; i++) {
		unsigned int task = g_rand_int_range(dice, 0, 5), *depth = &depths[task];

		if (*depth == 16 || (*depth && g_rand_boolean(dice))) {
			hit(self, task + 1, stacks[task][--*depth], true, 0);
			continue;
		}
		stacks[task][*depth] = g_rand_int_range(dice, 0, FUNCTIONS);
		hit(self, task + 1, stacks[task][*depth], false, 0);
		g_string_append_printf(wanted, "%u %u %c\n", task + 1, *depth,
				       'a' + stacks[task][*depth]);
		++*depth;
	}
	finish(self);
	EXPECT_OUT(wanted->str, SHOW "--format tree | awk '/^t / { tid = $2 + 0 } match($0, /\\| *[a-d]\\(/) { print $1, tid, (RLENGTH - 4) / 2, substr($0, RSTART + RLENGTH - 2, 1) }' | sort -n | cut -d ' ' -f 2-");
	/* Two slices of a thread are apart, or one is inside the other. */
	EXPECT_OUT("true\n", SHOW "--format perfetto | jq '[.traceEvents[] | select(.ph == \"X\" and .tid == 1) | [.ts, .ts + .dur] | map(. * 1000 | round)] | [.[] as $a | .[] | .[0] <= $a[0] or .[0] >= $a[1] or .[1] <= $a[1]] | all and length > 10000'");
}

TEST_F(tree, what_a_tree_lacks_is_said)
{
	play(self, 1, "bB0 A2 abc A0 a");
	self->context = KTRACE_CONTEXT_IRQ;
	play(self, 1, "cC0");
	finish(self);
	EXPECT_OUT("t 1:\nb() = 0\n} = -ENOENT /* a: its entry is not in the trace */\n"
		   "a() {\n  b() {\n    c() {\n    } /* c: its return is not in the trace */\n"
		   "  } /* b: its return is not in the trace */\n} = 0 /* a */\n"
		   "\nirq on CPU 0, in t 1:\nc() = 0\n"
		   "\nt 1:\na() {\n} /* a: has not returned */\n", TREE);
}

TEST_F(tree, a_gap_is_marked_in_each_call_that_spans_it)
{
	play(self, 1, "ab");
	self->rig.image->discarded += 3;
	ring_flush(self->rig.ring, self->now);
	play(self, 1, "B5 A5");
	finish(self);
	EXPECT_OUT("t 1:\na() {\n  b() {\n    /* a gap: calls may be missing here */\n"
		   "  } = -EIO /* b: spans a gap */\n} = -EIO /* a: spans a gap */\n", TREE " | tail -n +2");
	EXPECT_OUT("true\n", SHOW "--errors --format json | jq .incomplete");
}

TEST_F(tree, errors_are_followed_down_and_counted)
{
	/* Dealt with; made anew; from the last that had it; through one that returns nothing. */
	play(self, 1, "a bB2 A0");
	play(self, 1, "a bB2 A5");
	play(self, 2, "a cC2 b cC2 B2 cC1 A2");
	play(self, 3, "a cC2 b cC2 B2 A2");
	play(self, 1, "a b cC2 B0 A2");
	play(self, 1, "d bB1 cC4 D0");
	finish(self);
	EXPECT_OUT("2 ENOENT a,b,c\n1 EIO a\n1 ENOENT a\n1 EPERM d,b\n1 EINTR d,c\n",
		   SHOW "--errors --format json | jq -r '\"\\(.count) \\(.error) \\(.path | join(\",\"))\"'");
	EXPECT_OUT("2 times, last in t 3 at 0.000001260:\n  a() = -ENOENT\n    b() = -ENOENT\n      c() = -ENOENT\n",
		   SHOW "--errors | head -n 4");
}

TEST_F(tree, an_error_that_is_only_handed_back_is_from_the_call_before)
{
	play(self, 1, "a bB2 cC2 A2");
	play(self, 1, "a bB5 bB0 cC5 A5");
	play(self, 1, "a bB1 c bB1 C1 A1");
	finish(self);
	EXPECT_OUT("ENOENT a,b\nEIO a,c\nEPERM a,c,b\n",
		   SHOW "--errors --format json | jq -r '\"\\(.error) \\(.path | join(\",\"))\"'");
}

TEST_HARNESS_MAIN
