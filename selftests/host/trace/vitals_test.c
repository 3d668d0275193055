// SPDX-License-Identifier: GPL-2.0-only
/* Samples of the vital signs, and the trends that are found in them. */
#include "blackbox/sample.h"
#include "blackbox/series.h"
#include "../harness.h"

#define SECOND	1000000000ULL
#define RAM_KIB	(1 << 20)

static void add_slab(struct kt_vitals *vitals, unsigned int second, uint64_t kib)
{
	g_autoptr(GString) sample = g_string_new("version=1");

	kt_sample_add(sample, "total", NULL, RAM_KIB);
	kt_sample_add(sample, "slab", NULL, kib);
	kt_vitals_add(vitals, second * SECOND, false, sample->str);
}

TEST(version_1_is_read_and_a_later_one_is_not)
{
	struct kt_vitals vitals;

	kt_vitals_init(&vitals);
	kt_vitals_add(&vitals, 5, false, "version=1 total=2048 later=7 latency:vda=900 irq:24:eth0=6000");
	kt_vitals_add(&vitals, 6, false, "version=2 total=1");
	EXPECT_EQ(2048 * 1024, kt_last_point(kt_vitals_find(&vitals, "total", NULL))->value);
	EXPECT_EQ(900, kt_series_at(kt_vitals_find(&vitals, "latency", "vda"), 5, 0));
	EXPECT_EQ(6000, kt_series_at(kt_vitals_find(&vitals, "irq", "24:eth0"), 5, 0));
	EXPECT_EQ(2, vitals.unknown);
	kt_vitals_clear(&vitals);
}

TEST(a_name_cannot_forge_a_figure)
{
	g_autoptr(GString) sample = g_string_new("version=1");
	struct kt_vitals vitals;

	kt_vitals_init(&vitals);
	kt_sample_add(sample, "process", "a=1 steal=99\n", 4);
	kt_vitals_add(&vitals, 1, false, sample->str);
	EXPECT_EQ(1, vitals.series->len);
	EXPECT_EQ(4096, kt_series_at(kt_vitals_find(&vitals, "process", "a_1_steal_99_"), 1, 0));
	kt_vitals_clear(&vitals);
}

TEST(noise_is_no_trend_and_a_leak_is_dated_from_its_start)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int round = 0; round < 200; round++) {
		unsigned int start = g_rand_int_range(random, 2, 400), now = 1;
		unsigned int length = g_rand_int_range(random, 5, 200);
		uint64_t leaked = g_rand_int_range(random, RAM_KIB / 4, RAM_KIB / 2);
		struct kt_vitals vitals;
		struct kt_trend trend;

		kt_vitals_init(&vitals);
		for (; now <= start; now++)
			add_slab(&vitals, now, 50000 + g_rand_int_range(random, 0, 3000));
		ASSERT_FALSE(kt_series_trend(&vitals, kt_vitals_find(&vitals, "slab", NULL),
					     &trend));
		for (; now <= start + length; now++)
			add_slab(&vitals, now, 53000 + leaked * (now - start) / length);
		ASSERT_TRUE(kt_series_trend(&vitals, kt_vitals_find(&vitals, "slab", NULL),
					    &trend));
		ASSERT_GE(trend.since / SECOND, start);
		ASSERT_LE(trend.since / SECOND, start + length / 4);
		kt_vitals_clear(&vitals);
	}
}

TEST(samples_of_garbage_make_a_table)
{
	static const char *const words[] = {
		" total=", " available=", " slab=", " slab:", " latency:a=", " busy=", " irq:", "=", " ",
		"0", "7", "900000", "17592186044415", "18446744073709551615", "-1", "\xff", "stopped=1",
	};
	g_autoptr(GRand) random = g_rand_new_with_seed(2);
	size_t rows = 0;

	for (int round = 0; round < 300; round++) {
		struct ktrace_table *table;
		struct kt_vitals vitals;
		uint64_t time = 0;

		kt_vitals_init(&vitals);
		for (int i = 0; i < 30; i++) {
			g_autoptr(GString) sample = g_string_new("version=1 ");

			for (int k = 0; k < 20; k++)
				g_string_append(sample,
						words[g_rand_int(random) % G_N_ELEMENTS(words)]);
			time += 1ULL << g_rand_int_range(random, 0, round % 64 + 1);
			kt_vitals_add(&vitals, time, g_rand_boolean(random), sample->str);
		}
		table = kt_vitals_table(&vitals, time);
		rows += ktrace_table_rows(table);
		kt_table_free(table);
		kt_vitals_clear(&vitals);
	}
	EXPECT_GT(rows, 0);
}

TEST_HARNESS_MAIN
