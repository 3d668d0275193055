// SPDX-License-Identifier: GPL-2.0-only
/* What a catalog's entries carry from a dump into a folder, and which are refused. */
#include <elf.h>

#include "../harness.h"
#include "fake_dump.h"

#define OTHER_ID	3

FIXTURE(catalog) {
	char *scratch;
};

FIXTURE_SETUP(catalog)
{
	self->scratch = enter_scratch();
}

FIXTURE_TEARDOWN(catalog)
{
	leave_scratch(self->scratch);
}

static struct ktrace_trace *with_event(struct ktrace_probe_entry *probe, const void *payload,
				       size_t size)
{
	struct ktrace_trace *trace = new_trace();
	struct rig rig;

	add_probe(trace, probe);
	rig_start(&rig, 0, 4096, 2, KTRACE_MODE_OVERWRITE);
	write_number(&rig, 1, 1000);
	rig_write(&rig, &(struct hit){ OTHER_ID, 2000, 7, "first", payload, size });
	g_assert_false(add_image(trace, 0, rig.image, rig.size));
	rig_stop(&rig);
	return trace;
}

TEST_F(catalog, unknown_names_and_tags_cost_no_event)
{
	const struct ktrace_fetch fetches[] = {
		{ "a", .size = 2, .type = KTRACE_TYPE_HEX },
		{ "b", .type = KTRACE_TYPE_STRING, .has_state = 1 },
	};
	struct ktrace_probe_entry *probe = new_probe(OTHER_ID, "other", 0, fetches, 2);
	const struct ktrace_probe_info *info;
	struct ktrace_trace *trace;

	probe->state = 200;
	probe->attach = 201;
	probe = extend(probe, 12345, "keep me", 8);
	ASSERT_EQ(0, save(with_event(probe, "\x34\x12\0hi", 6), "t", KTRACE_FORM_STREAMS));
	ASSERT_EQ(0,
		  shell("$KTRACECTL show t --probe other && grep -c 'keep me' t/.ktrace/catalog"));
	EXPECT_TRUE(g_str_has_suffix(out, " other a=0x1234 b=\"hi\"\n1\n")) TH_LOG("%s", out);
	EXPECT_EQ(0, shell("babeltrace2 t | grep 'a = 0x1234'"));

	trace = ktrace_trace_open_folder("t", NULL);
	info = ktrace_inventory_probe(trace->inventory, OTHER_ID);
	EXPECT_EQ(200, info->state);
	ktrace_trace_close(trace);
}

TEST_F(catalog, an_entry_of_a_later_version_is_refused)
{
	g_autofree struct ktrace_probe_entry *probe = new_probe(OTHER_ID, "other", 0, NULL, 0);
	struct ktrace_trace *trace = new_trace();

	probe->entry.version++;
	probe->entry.checksum = ktrace_entry_checksum(&probe->entry);
	EXPECT_EQ(-EBADMSG, kt_inventory_add(trace->inventory, probe, probe->entry.size));
	EXPECT_TRUE(strstr(ktrace_error(), "unknown version"));
	ktrace_trace_close(trace);
}

TEST_F(catalog, the_most_fetches_are_saved)
{
	struct ktrace_fetch fetches[KTRACE_MAX_FETCHES] = {};
	uint8_t payload[G_N_ELEMENTS(fetches)];

	for (size_t i = 0; i < G_N_ELEMENTS(fetches); i++) {
		g_snprintf(fetches[i].name, sizeof(fetches[i].name), "v%zu", i);
		fetches[i].size = 1;
		payload[i] = i;
	}
	ASSERT_EQ(0, save(with_event(new_probe(OTHER_ID, "other", 0, fetches,
					       G_N_ELEMENTS(fetches)),
				     payload, sizeof(payload)), "t", KTRACE_FORM_STREAMS));
	ASSERT_EQ(0, shell("$KTRACECTL show t --last 1"));
	EXPECT_TRUE(g_str_has_suffix(out, " v142=142 v143=143\n"));
}

TEST_F(catalog, the_rows_of_counters_are_summed)
{
	const struct {
		struct ktrace_counters counters;
		uint64_t others[7];
	} rows[2] = {
		{ { .full = 1, .throttled = 10 }, { 999 } },
		{ { .missed = 2, .throttled = 30 }, { 999 } },
	};
	struct ktrace_probe_entry *probe = new_numbered_probe();
	const struct ktrace_probe_info *info;
	struct ktrace_trace *trace;
	struct machine machine;

	probe->counters.throttled = 100;
	start_machine(&machine, 5);
	machine.free_pages = (machine.probe - RAM) / PAGE + 1;
	ASSERT_EQ(machine.probe, place_entry(&machine, &probe->entry, rows, sizeof(*rows)));
	ASSERT_TRUE(g_file_set_contents("vmcore", (char *)machine.file, ELF_SIZE, NULL));
	g_free(machine.file);
	ASSERT_EQ(0, save(ktrace_trace_open_dump("vmcore", NULL), "t", KTRACE_FORM_STREAMS));

	trace = ktrace_trace_open_folder("t", NULL);
	info = ktrace_inventory_probe(trace->inventory, PROBE_ID);
	EXPECT_EQ(140, info->counters[KTRACE_COUNTER_THROTTLED]);
	EXPECT_EQ(2, info->counters[KTRACE_COUNTER_MISSED]);
	EXPECT_EQ(143, info->dropped);
	ktrace_trace_close(trace);
}

TEST_F(catalog, the_architecture_travels_with_the_trace)
{
	struct ktrace_machine_entry entry = {
		.entry = ENTRY_HEAD(MACHINE, 9, sizeof(entry),
				    offsetof(typeof(entry), architecture)),
		.architecture = EM_AARCH64,
	};
	struct ktrace_trace *trace = new_trace();

	EXPECT_EQ(EM_X86_64, ktrace_inventory_machine(trace->inventory)->architecture);
	entry.entry.checksum = ktrace_entry_checksum(&entry.entry);
	ASSERT_EQ(0, kt_inventory_add(trace->inventory, &entry, sizeof(entry)));
	ASSERT_EQ(0, save(trace, "t", KTRACE_FORM_STREAMS));
	trace = ktrace_trace_open_folder("t", NULL);
	EXPECT_EQ(EM_AARCH64, ktrace_inventory_machine(trace->inventory)->architecture);
	ktrace_trace_close(trace);
}

TEST_HARNESS_MAIN
