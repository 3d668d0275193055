// SPDX-License-Identifier: GPL-2.0-only
/* The parts of ../../released that no command opens without a module. */
#include <libktrace/words.h>

#include "../harness.h"
#include "config/buffer_words.h"
#include "config/lines.h"
#include "config/words.h"
#include "fixture.h"
#include "region/boot.h"
#include "trace/store/folder.h"

#define REGION_ADDRESS	0x18000000
#define RELEASED	"\"$KTRACE_TOP\"/selftests/released/"

FIXTURE(released) {
	char *scratch;
};

FIXTURE_SETUP(released)
{
	self->scratch = enter_scratch();
	g_assert_false(shell("ln -s " RELEASED "* ."));
}

FIXTURE_TEARDOWN(released)
{
	leave_scratch(self->scratch);
}

static struct ktrace_trace *open_region(void)
{
	struct ktrace_trace *trace = kt_trace_new(NULL);
	g_autoptr(GPtrArray) boots = NULL;
	g_autofree char *bytes = NULL;
	size_t size;

	g_assert_false(shell("zstd -dc 09893ab/region.zst > region"));
	g_assert_true(g_file_get_contents("region", &bytes, &size, NULL));
	boots = kt_boots_scan((uint8_t *)bytes, size, REGION_ADDRESS);
	g_assert_true(boots->len == 1 && !kt_boot_load(trace, boots->pdata[0]));
	return trace;
}

TEST_F(released, the_region_opens_whole)
{
	ASSERT_EQ(0, save(open_region(), "saved", KTRACE_FORM_STREAMS));
	EXPECT_EQ(NULL, strstr(notes, "damaged"));
	EXPECT_OUT("", "$KTRACECTL show saved --format json > got && bash -c 'fail() { echo \"$*\"; };"
		   ". ./lib.sh; keeps_keys got 09893ab/expected/region.show.json'");
}

/* "HITS RECORDED FILTERED THROTTLED" of a probe. Closes @trace. */
static const char *counters_of(struct ktrace_trace *trace, const char *name)
{
	const struct ktrace_probe_info *probe;
	static char text[100];

	*text = 0;
	ktrace_for_each_probe(probe, trace->inventory)
		if (!strcmp(probe->name, name))
			g_snprintf(text, sizeof(text), "%lu %lu %lu %lu",
				   probe->counters[KTRACE_COUNTER_HITS],
				   probe->counters[KTRACE_COUNTER_RECORDED],
				   probe->counters[KTRACE_COUNTER_FILTERED],
				   probe->counters[KTRACE_COUNTER_THROTTLED]);
	ktrace_trace_close(trace);
	return text;
}

/* Each of two CPUs made 3,000 calls before the snapshot, and the later release 21 more. */
TEST_F(released, counters_are_the_calls_that_were_made)
{
	EXPECT_STREQ("6000 3000 0 3000",
		     counters_of(ktrace_trace_open_folder("09893ab/snapshot", NULL), "numbered"));
	EXPECT_STREQ("6042 3022 0 3020",
		     counters_of(ktrace_trace_open_dump("09893ab/vmcore.xz", NULL), "numbered"));
	EXPECT_STREQ("6042 3022 0 3020", counters_of(open_region(), "numbered"));
	EXPECT_STREQ("6000 3 5997 0",
		     counters_of(ktrace_trace_open_folder("b3c984a/snapshot", NULL), "stack"));
	EXPECT_STREQ("6018 6 6012 0",
		     counters_of(ktrace_trace_open_dump("b3c984a/vmcore.xz", NULL), "stack"));
}

static int parse_line(const char *text)
{
	g_autofree char *line = g_strconcat("add ", text, NULL);
	g_auto(GStrv) argv = kt_split_line(line);
	struct kt_buffer_words buffer;
	struct ktrace_probe_words probe;
	int err;

	if (!argv)
		return kt_errno();
	if (!strcmp(argv[1], "buffer"))
		return kt_buffer_words_parse(&buffer, argv + 2);
	if (!strcmp(argv[1], "budget"))
		return MIN(ktrace_parse_budget(argv[2]), 0);
	err = ktrace_probe_words_parse(&probe, argv);
	ktrace_location_destroy(probe.location);
	return err;
}

/* guest/released_test.sh has a kernel take them. */
TEST_F(released, each_line_of_the_presets_parses)
{
	g_autoptr(GArray) lines = kt_lines_new();

	ASSERT_EQ(0, shell("cat */presets/*.conf > all"));
	ASSERT_EQ(0, kt_lines_read(lines, "all"));
	EXPECT_GT(lines->len, 50);
	for (unsigned int i = 0; i < lines->len; i++) {
		const char *text = g_array_index(lines, struct kt_line, i).text;

		EXPECT_EQ(0, parse_line(text)) TH_LOG("%s: %s", text, ktrace_error());
	}
}

/* Under the sanitizers, whatever is taken has been converted without a stray access. */
TEST_F(released, a_forged_probe_of_version_1_is_refused_or_harmless)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	unsigned int refused = 0, taken = 0;
	const struct ktrace_entry *entry;
	g_autofree char *file = NULL;
	size_t size;

	ASSERT_TRUE(g_file_get_contents("09893ab/snapshot/" KT_FOLDER_CATALOG, &file, &size, NULL));
	for (size_t at = sizeof(struct kt_folder_header); at < size; at += entry->size) {
		entry = (const void *)(file + at);
		for (int i = 0; i < 1000 && entry->type == KTRACE_ENTRY_PROBE; i++) {
			g_autofree struct ktrace_entry *forged = g_memdup2(entry, entry->size);
			struct ktrace_inventory *inventory = kt_inventory_new();

			for (int k = 0; k < 6; k++)
				((uint8_t *)forged)[g_rand_int_range(random, 560, entry->size)] =
					g_rand_int(random) >> g_rand_int_range(random, 24, 32);
			forged->checksum = ktrace_entry_checksum(forged);
			*(kt_inventory_add(inventory, forged, entry->size) ?
			  &refused : &taken) += 1;
			ktrace_inventory_free(inventory);
		}
	}
	EXPECT_GT(refused, 500);
	EXPECT_GT(taken, 500);
}

TEST_HARNESS_MAIN
