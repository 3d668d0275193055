// SPDX-License-Identifier: GPL-2.0-only
/* Reading only a part of a folder, and joining folders that overlap. */
#include <libktrace/select.h>

#include "../harness.h"
#include "fixture.h"

#define CPUS	2
#define EVENTS	60000
#define STEP_NS	1000000

FIXTURE(seek) {
	char *scratch;
};

FIXTURE_SETUP(seek)
{
	self->scratch = enter_scratch();
}

FIXTURE_TEARDOWN(seek)
{
	leave_scratch(self->scratch);
}

/* A snapshot after @count events, of rings of @subbufs. CPU 1 gets one event in eight. */
static int snapshot(const char *path, uint64_t count, unsigned int subbufs)
{
	struct ktrace_trace *trace = new_trace();
	struct rig rig;

	for (unsigned int cpu = 0; cpu < CPUS; cpu++) {
		rig_start(&rig, cpu, 4096, subbufs, KTRACE_MODE_OVERWRITE);
		for (uint64_t i = 0; i < count; i++)
			if ((i % 8 == 0) == cpu)
				write_number(&rig, i, (i + 1) * STEP_NS);
		g_assert_false(add_image(trace, cpu, rig.image, rig.size));
		rig_stop(&rig);
	}
	return save(trace, path, KTRACE_FORM_STREAMS);
}

static uint64_t bytes_read(void)
{
	g_autofree char *text = NULL;

	g_assert_true(g_file_get_contents("/proc/self/io", &text, NULL, NULL));
	return g_ascii_strtoull(text + strlen("rchar:"), NULL, 10);
}

/* Of the numbers from @from to @to, the @last must come. Returns the bytes that this read. */
static uint64_t check_part(uint64_t from, uint64_t to, uint64_t last)
{
	g_autofree char *since = g_strdup_printf("%.4f", (from + 0.6) / 1000);
	g_autofree char *until = g_strdup_printf("%.4f", (to + 1.4) / 1000);
	uint64_t next = last && last <= to - from ? to + 1 - last : from, before = bytes_read();
	struct ktrace_selection *selection = ktrace_selection_new();
	struct ktrace_trace *trace = ktrace_trace_open_folder("t", NULL);
	struct ktrace_item item;

	ktrace_select_last(selection, last);
	g_assert_false(ktrace_select_since(selection, since) ||
		       ktrace_select_until(selection, until) ||
		       ktrace_selection_start(selection, trace, 0));
	for (; ktrace_selection_next(selection, &item) > 0; next++) {
		g_assert_cmpint(item.type, ==, KTRACE_ITEM_EVENT);
		g_assert_cmpuint(item.event.values->number, ==, next);
	}
	g_assert_cmpuint(next, ==, to + 1);
	ktrace_selection_free(selection);
	ktrace_trace_close(trace);
	return bytes_read() - before;
}

static void check_parts(unsigned int rounds)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(rounds);

	while (rounds--) {
		int from = g_rand_int_range(random, 0, EVENTS),
		    span = 1 << g_rand_int_range(random, 0, 15);

		check_part(from, MIN(from + span, EVENTS - 1),
			   rounds % 2 ? g_rand_int_range(random, 1, 2 * span) : 0);
	}
}

TEST_F(seek, any_part_is_right_whatever_the_index_says)
{
	uint64_t whole;

	ASSERT_EQ(0, snapshot("t", EVENTS, 512));
	whole = check_part(0, EVENTS - 1, 0);
	EXPECT_LT(check_part(0, EVENTS - 1, 5), whole / 2);
	EXPECT_LT(check_part(30000, 30010, 0), whole / 2);
	check_parts(40);
	ASSERT_EQ(0, shell("perl -0777 -pi -e 'srand 1; for $i (0 .. 30) { vec($_, rand 8 * length, 1) ^= 1 }' t/.ktrace/*.index"));
	check_parts(21);
	ASSERT_EQ(0, shell("rm t/.ktrace/*.index"));
	check_parts(6);
}

TEST_F(seek, joined_snapshots_have_each_event_once_or_count_it)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct outcome got;

	for (int round = 0; round < 30; round++) {
		static const char * const paths[] = { "a", "b", "c", NULL };
		uint64_t most = 0;

		ASSERT_EQ(0, shell("rm -rf a b c"));
		for (int i = 0; paths[i]; i++) {
			uint64_t count = g_rand_int_range(random, 1, 3000);

			ASSERT_EQ(0, snapshot(paths[i], count, 4));
			most = MAX(most, count);
		}
		read_numbers(ktrace_trace_open_sources(paths, NULL, 0), &got);
		for (unsigned int i = 1; i < got.numbers->len; i++)
			ASSERT_GT(number_at(got, i), number_at(got, i - 1));
		ASSERT_EQ(most - 1, number_at(got, got.numbers->len - 1));
		ASSERT_EQ(most, got.numbers->len + got.lost.overwritten);
		ASSERT_EQ(0, got.lost.damaged);
	}
}

TEST_HARNESS_MAIN
