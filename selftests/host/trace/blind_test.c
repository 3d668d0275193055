// SPDX-License-Identifier: GPL-2.0-only
/* Blind spans in a selection, and in what measures durations. Times here are microseconds. */
#include "../harness.h"
#include "fixture.h"

#define START_ID	3
#define END_ID		4
#define SWITCH_ID	5
#define CALL_ID		6
#define US		1000
#define SHOW		"$KTRACECTL show t "
#define STORY		" --format json | jq -j '.type // .probe, \"@\", .ts / 1000, \" \"'"
#define SLICES(cat) SHOW "--format perfetto | jq -j '.traceEvents[] | select(.cat == \"" cat \
	"\" and .dur and .pid != 33554432) | \"\\(.name) \\(.ts + 0)+\\(.dur + 0), \"'"

FIXTURE(blind) {
	char *scratch;
	struct ktrace_trace *trace;
	struct rig rig;
};

static void add(struct ktrace_trace *trace, uint32_t id, const char *name, uint64_t armed_at)
{
	const struct ktrace_fetch fetches[] = { { "prev_state", .size = 8 },
						{ "next_pid", .size = 8 } };
	struct ktrace_probe_entry *probe = new_probe(id, name,
						     KTRACE_PROBE_TRACEPOINT | WITH_ORIGIN,
						     fetches, ARRAY_SIZE(fetches));

	strcpy(probe->symbol, name);
	probe->armed_at = armed_at * US;
	add_probe(trace, probe);
}

FIXTURE_SETUP(blind)
{
	self->scratch = enter_scratch();
	self->trace = new_trace();
	add(self->trace, START_ID, "start", 1);
	add(self->trace, END_ID, "end", 5);
	add(self->trace, SWITCH_ID, "sched_switch", 1);
	add_call_probes(self->trace, CALL_ID, "f", true);
	rig_start(&self->rig, 0, 4096, 256, KTRACE_MODE_OVERWRITE);
}

FIXTURE_TEARDOWN(blind)
{
	leave_scratch(self->scratch);
}

static void hit(FIXTURE_DATA(blind) * self, uint32_t id, uint64_t time, uint32_t tid,
		uint64_t first, uint64_t second)
{
	const uint64_t values[] = { first, second, tid };
	struct hit hit = {
		id, time * US, tid, "t", values + (id == CALL_ID ? 2 : 0), id == CALL_ID ? 3 : 19,
	};

	g_assert_true(rig_write(&self->rig, &hit));
}

static void span(FIXTURE_DATA(blind) * self, enum ktrace_episode_kind kind, uint32_t probe,
		 uint64_t since, uint64_t until)
{
	add_episode(self->trace, kind, probe, since * US, until * US);
}

static void finish(FIXTURE_DATA(blind) * self)
{
	g_assert_false(add_image(self->trace, 0, self->rig.image, self->rig.size));
	rig_stop(&self->rig);
	g_assert_false(save(self->trace, "t", KTRACE_FORM_STREAMS));
}

TEST_F(blind, a_selection_has_the_spans_that_touch_it)
{
	for (uint64_t time = 10; time <= 50; time += 10)
		hit(self, START_ID, time, 1, 0, 0);
	span(self, KTRACE_EPISODE_FROZEN, 0, 12, 18);
	span(self, KTRACE_EPISODE_THROTTLED, END_ID, 22, 45);
	span(self, KTRACE_EPISODE_TROUBLE, 0, 33, 33);
	span(self, KTRACE_EPISODE_STOPPED, 0, 55, 0);
	finish(self);
	EXPECT_OUT("start@10 freeze@12 blind@12 start@20 blind@22 start@30 trouble@33 start@40 start@50 blind@55 ",
		   SHOW STORY);
	EXPECT_OUT("blind@22 start@40 ", SHOW "--since 35us --until 41us" STORY);
	EXPECT_OUT("blind@22 start@50 blind@55 ", SHOW "--last 1" STORY);
	EXPECT_OUT("start@30 trouble@33 ", SHOW "--probe start --since 25us --until 35us" STORY);
	EXPECT_OUT("[all] --- blind for 23.0 us: probe end throttled ---\n"
		   "[all] --- blind from here on: buffer default stopped ---\n",
		   SHOW "--since 44us | grep -o '.all.*'");
	EXPECT_OUT("3\n", "babeltrace2 t | grep -c ' blind: .*cause = '");
	EXPECT_OUT("3\n", SHOW "--summary --format json | grep -c '\"type\":\"blind\"'");
	EXPECT_EQ(0, shell(SHOW "--format folded"));
	EXPECT_NE(NULL, strstr(err, "3 blind spans"));
}

/* Whatever the spans, a pair that is given is one that the whole truth has too. */
TEST_F(blind, seeded_spans_never_make_a_pair_that_was_not)
{
	static const uint32_t victims[] = { 0, START_ID, END_ID };
	g_autoptr(GRand) dice = g_rand_new_with_seed(29);
	g_autoptr(GString) wanted = g_string_new(NULL);
	uint64_t open[8] = { 0 }, blind_until = 0, now = 10;
	uint32_t blind_probe = 0;

	for (int i = 0; i < 4000; i++, now += 10) {
		uint32_t key = g_rand_int_range(dice, 0, ARRAY_SIZE(open));
		uint32_t id = g_rand_boolean(dice) ? START_ID : END_ID;

		if (now > blind_until && !g_rand_int_range(dice, 0, 40)) {
			blind_probe = victims[g_rand_int_range(dice, 0, ARRAY_SIZE(victims))];
			blind_until = now + 10ULL * g_rand_int_range(dice, 0, 20) + 5;
			span(self, blind_probe ? KTRACE_EPISODE_THROTTLED : KTRACE_EPISODE_STOPPED,
			     blind_probe, now - 1, blind_until);
			memset(open, 0, sizeof(open));
		}
		if (now > blind_until || (blind_probe && blind_probe != id))
			hit(self, id, now, 1, key, 0);
		if (id == END_ID && open[key])
			g_string_append_printf(wanted, "%lu ", (now - open[key]) * US);
		open[key] = id == START_ID && now > blind_until ? now : 0;
	}
	finish(self);
	EXPECT_GT(wanted->len, 2000);
	EXPECT_OUT(wanted->str, SHOW "--pair start,end --key prev_state --format json | jq -j 'select(.probe) | .duration_ns, \" \"'");
}

TEST_F(blind, a_start_needs_its_end_to_be_armed_and_lasts_up_to_a_freeze)
{
	hit(self, START_ID, 2, 1, 1, 0);
	hit(self, END_ID, 10, 1, 1, 0);
	hit(self, START_ID, 20, 1, 2, 0);
	span(self, KTRACE_EPISODE_FROZEN, 0, 50, 0);
	finish(self);
	EXPECT_OUT("unended 30000 ", SHOW "--pair start,end --key prev_state --format json | jq -j 'select(.duration_ns) | .type, \" \", .duration_ns, \" \"'");
}

TEST_F(blind, no_call_is_measured_across_one)
{
	hit(self, CALL_ID, 10, 1, 0, 0);
	hit(self, CALL_ID, 11, 2, 0, 0);
	hit(self, CALL_ID, 12, 3, 0, 0);
	span(self, KTRACE_EPISODE_STOPPED, 0, 20, 80);
	/* The first is of a later call. The kernel has timed the second. */
	hit(self, CALL_ID + 1, 90, 1, 15ULL * US, 0);
	hit(self, CALL_ID + 1, 91, 2, 80ULL * US, 0);
	finish(self);
	EXPECT_OUT("f 10+10, exit 75+15, f 11+80, f 12+8, ", SLICES("probe"));
	EXPECT_OUT("f: its return is not in the trace\nf: its entry is not in the trace\n"
		   "f: spans a blind span\nf: its return may be in a blind span\n",
		   SHOW "--format tree | grep -o 'f: [a-z ]*[a-z]'");
}

TEST_F(blind, no_task_state_is_measured_across_one)
{
	hit(self, SWITCH_ID, 10, 0, 0, 11);
	hit(self, SWITCH_ID, 15, 11, 1, 0);
	span(self, KTRACE_EPISODE_THROTTLED, SWITCH_ID, 20, 80);
	hit(self, SWITCH_ID, 90, 0, 0, 11);
	hit(self, SWITCH_ID, 95, 11, 1, 0);
	finish(self);
	EXPECT_OUT("Running 10+5, Sleeping 15+5, Running 90+5, ", SLICES("sched"));
}

TEST_HARNESS_MAIN
