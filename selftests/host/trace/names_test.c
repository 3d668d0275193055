// SPDX-License-Identifier: GPL-2.0-only
/* Names by address and time, and what of them a saved folder keeps. */
#include "../harness.h"
#include "fixture.h"
#include "trace/names.h"

#define TEXT	0xffffffff81000000
#define MODULE	0xffffffffc0000000
#define STACKED	3

FIXTURE(names) {
	char *scratch;
	struct ktrace_trace *trace;
};

static void add_entry(struct ktrace_trace *trace, struct ktrace_entry *entry)
{
	entry->checksum = ktrace_entry_checksum(entry);
	g_assert_false(kt_inventory_add(trace->inventory, entry, entry->size));
}

/* With one function, of its own name, that fills half of it. */
static void add_module(struct ktrace_trace *trace, uint32_t id, char name, uint64_t since,
		       uint64_t until)
{
	struct ktrace_module_entry module = {
		ENTRY_HEAD(MODULE, id, sizeof(module), offsetof(typeof(module), name)),
		until, { name }, since, MODULE, 0x100,
	};
	struct {
		struct ktrace_entry entry;
		uint32_t module, count;
		uint64_t address;
		uint32_t size;
		char name[4];
	} symbols = {
		ENTRY_HEAD(SYMBOLS, id + 1, sizeof(symbols), sizeof(symbols.entry)),
		id, 1, MODULE, 0x80, { name },
	};

	add_entry(trace, &module.entry);
	add_entry(trace, &symbols.entry);
}

static void add_events(struct ktrace_trace *trace)
{
	struct {
		uint32_t flags, nr_frames;
		uint64_t exact, frames[3];
	} stack = { 0, 3, 1, { TEXT + 0x100, MODULE + 8, TEXT + 0x200 } };
	struct hit hit = { STACKED, 0, 7, "a;b", &stack, sizeof(stack) };
	struct rig rig;

	rig_start(&rig, 0, 4096, 2, KTRACE_MODE_OVERWRITE);
	for (hit.time = 150; hit.time < 500; hit.time += 100) {
		stack.flags = hit.time == 150 ? KTRACE_STACK_CUT : hit.time == 250 ?
			      KTRACE_STACK_DOUBTFUL : 0;
		g_assert_true(rig_write(&rig, &hit));
	}
	g_assert_false(add_image(trace, 0, rig.image, rig.size));
	rig_stop(&rig);
}

FIXTURE_SETUP(names)
{
	static const char text[] = "usual\0alias";
	static const struct kt_ksym symbols[] = {
		{ 0x40, "percpu", "" }, { TEXT, "_stext", "" },
		{ TEXT + 0x100, text, "" }, { TEXT + 0x100, text + 6, "" },
		{ TEXT + 0x200, "unneeded", "" }, { TEXT + 0x300, "_end", "" },
	};
	struct ktrace_probe_entry *probe = new_probe(STACKED, "p", KTRACE_PROBE_STACK, NULL, 0);

	self->scratch = enter_scratch();
	self->trace = new_trace();
	g_strlcpy(probe->symbol, "alias", sizeof(probe->symbol));
	probe->entry.checksum = ktrace_entry_checksum(&probe->entry);
	add_probe(self->trace, probe);
	add_module(self->trace, 10, 'a', 100, 200);
	add_module(self->trace, 20, 'b', 300, 0);
	kt_names_use_symtab(self->trace->names, kt_symtab_new(g_memdup2(symbols, sizeof(symbols)),
							      G_N_ELEMENTS(symbols), NULL));
	add_events(self->trace);
}

FIXTURE_TEARDOWN(names)
{
	ktrace_trace_close(self->trace);
	leave_scratch(self->scratch);
}

#define EXPECT_NAME(name, address, time, exact) \
	EXPECT_STREQ(name, ktrace_trace_name(self->trace, address, time, exact))

TEST_F(names, a_module_names_only_its_own_time)
{
	/* The cache must not mind the order. */
	for (int round = 0; round < 2; round++) {
		EXPECT_NAME("0xffffffffc0000008", MODULE + 8, 99, true);
		EXPECT_NAME("a+0x8 [a]", MODULE + 8, 100, true);
		EXPECT_NAME("0xffffffffc0000008", MODULE + 8, 201, true);
		EXPECT_NAME("b+0x8 [b]", MODULE + 8, 300, true);
		EXPECT_NAME("a+0x8 [a]", MODULE + 8, 200, true);
	}
}

TEST_F(names, a_symbol_ends_where_it_ends)
{
	EXPECT_NAME("usual+0x100", TEXT + 0x200, 0, false);
	EXPECT_NAME("unneeded+0x0", TEXT + 0x200, 0, true);
	EXPECT_NAME("b+0x80 [b]", MODULE + 0x80, 300, false);
	EXPECT_NAME("0xffffffffc0000080", MODULE + 0x80, 300, true);
	EXPECT_NAME("0xffffffff81000301", TEXT + 0x301, 0, true);
	EXPECT_NAME("0x41", 0x41, 0, true);
	EXPECT_NAME("0x0", 0, 0, false);
}

TEST_F(names, a_folder_has_just_the_symbols_that_it_needs)
{
	ASSERT_EQ(0, save(g_steal_pointer(&self->trace), "saved", false));
	EXPECT_EQ(0, shell(KTRACECTL " show saved --last 1 --format json"));
	EXPECT_NE(NULL, strstr(out, "[\"alias+0x0\",\"b+0x8 [b]\",\"usual+0x100\"]"));
	EXPECT_EQ(1, shell("grep -q unneeded saved/.ktrace/catalog"));
	self->trace = ktrace_trace_open_folder("saved", NULL);
	EXPECT_NAME("0xffffffff81000200", TEXT + 0x200, 0, true);
}

/* Each of the events after the first points back to a stack, by the next of @distances. */
static int save_repeats(const char *path, const uint64_t *distances, size_t count)
{
	const uint64_t whole[] = { 2ULL << 32, 1, TEXT, TEXT + 0x100 };
	struct hit hit = { STACKED, 100, 7, "a", whole, sizeof(whole) };
	struct ktrace_trace *trace = new_trace();
	struct rig rig;

	add_probe(trace, new_probe(STACKED, "p", KTRACE_PROBE_STACK, NULL, 0));
	rig_start(&rig, 0, 4096, 2, KTRACE_MODE_OVERWRITE);
	g_assert_true(rig_write(&rig, &hit));
	/* The first record of a packet is long, and the second has the comm. */
	g_assert_true(rig_write(&rig, &hit));
	for (size_t i = 0; i < count; i++) {
		const uint64_t same[] = { KTRACE_STACK_SAME | KTRACE_STACK_DOUBTFUL, distances[i] };

		g_assert_true(rig_write(&rig,
					&(struct hit){ STACKED, 101, 7, "a", same, sizeof(same) }));
	}
	g_assert_false(add_image(trace, 0, rig.image, rig.size));
	rig_stop(&rig);
	return save(trace, path, *path == 'r' ? KTRACE_FORM_RAW : KTRACE_FORM_STREAMS);
}

TEST_F(names, a_stack_that_points_back_is_that_one_or_damage)
{
	/* To a repeat, to itself, into a header, and before the packet. */
	static const uint64_t wrong[] = { 28, 0, 50, 4000, UINT64_MAX };

	ASSERT_EQ(0, save_repeats("raw", (uint64_t[]){ 44, 72 }, 2));
	ASSERT_EQ(0, save_repeats("saved", (uint64_t[]){ 44, 72 }, 2));
	EXPECT_OUT("8\n", "for t in raw saved; do $KTRACECTL show $t --format json; done | grep -c '\"0x[0-9a-f]*\",\"0x[0-9a-f]*100\"]}'");
	EXPECT_OUT("4\n", "babeltrace2 saved | grep -c 'flags = 0x0, depth = 2, exact = 0x1'");
	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++) {
		ASSERT_EQ(0, shell("rm -r raw"));
		ASSERT_EQ(0, save_repeats("raw", (uint64_t[]){ 44, wrong[i] }, 2));
		EXPECT_OUT("p p p 1 ", "$KTRACECTL show raw --format json | jq -j '(.probe // .damaged), \" \"'");
	}
}

TEST_F(names, folded_stacks_are_counted_and_marked)
{
	ASSERT_EQ(0, save(g_steal_pointer(&self->trace), "saved", true));
	EXPECT_EQ(0, shell(KTRACECTL " show saved --format folded"));
	EXPECT_STREQ("a\\x3bb;[cut];usual;a [a];alias 1\n"
		     "a\\x3bb;[doubtful];usual;0xffffffffc0000008;alias 1\n"
		     "a\\x3bb;usual;b [b];alias 2\n", out);
	EXPECT_EQ(0, shell(KTRACECTL " show saved --format folded --last 1"));
	EXPECT_STREQ("a\\x3bb;usual;b [b];alias 1\n", out);
}

TEST_F(names, a_folder_keeps_the_log_and_the_backtraces)
{
	add_state(self->trace, 1500000000, "last\x1b", 3, "f", "why");
	ASSERT_EQ(0, save(g_steal_pointer(&self->trace), "saved", false));
	EXPECT_EQ(0, shell(KTRACECTL " show saved --cpu 3"));
	EXPECT_STREQ("--- last lines of the kernel log ---\n[    1.500000] last\\x1b\n"
		     "--- backtrace of CPU 3 ---\n\t=> f+0x0\n\t(why)\n", out);
	EXPECT_EQ(0, shell(KTRACECTL " show saved --cpu 3 --format json"));
	EXPECT_STREQ("{\"type\":\"log\",\"log_ts\":1500000000,\"text\":\"last\\u001b\"}\n"
		     "{\"type\":\"backtrace\",\"cpu\":3,\"stack\":[\"f+0x0\"],\"note\":\"why\"}\n",
		     out);

	EXPECT_EQ(0, shell("truncate -s -1 saved/.ktrace/state; " KTRACECTL " show saved"));
	EXPECT_NE(NULL, strstr(err, "state: it is damaged"));
	EXPECT_NE(NULL, strstr(out, "=> alias+0x0"));
	EXPECT_EQ(NULL, strstr(out, "kernel log"));
}

TEST_HARNESS_MAIN
