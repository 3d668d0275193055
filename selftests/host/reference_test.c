// SPDX-License-Identifier: GPL-2.0-only
/* A reference to a function that the search missed would cause a false warning. */
#include "arch/x86/code.h"

#include "harness.h"

#define SEED	386
#define ROUNDS	3000
#define SIZE	20000
#define TEXT	0xffffffff81000000

struct wanted {
	uint64_t from, to;
	bool found;
};

static void on_found(void *context, uint64_t from, uint64_t to)
{
	struct wanted *wanted = context;

	wanted->found |= from == wanted->from && to == wanted->to;
}

TEST(a_planted_reference_is_found_at_any_place_and_distance)
{
	GRand *rand = g_rand_new_with_seed(SEED);
	uint8_t *bytes = g_malloc0(SIZE);

	for (int n = 0; n < ROUNDS; n++) {
		uint64_t address = TEXT + 4 * g_rand_int_range(rand, 0, 1 << 16);
		size_t at = n % 7 ? g_rand_int_range(rand, 0, SIZE - 3) : n % 2 * (SIZE - 4);
		struct wanted wanted = { .to = TEXT + g_rand_int_range(rand, 0, 0x20000 << n % 9) };
		uint64_t reach = n % 5 ? 0 : g_rand_int_range(rand, 0, 8192);
		struct kt_reference_search search = { on_found, &wanted };
		bool in_data = n % 3 == 1 || n % 6 == 2;
		uint32_t value;

		kt_x86_code.look_for(&search, wanted.to);
		kt_x86_code.look_for(&search, wanted.to - reach);
		kt_x86_code.look_for(&search, wanted.to + reach);
		/* A call, an entry of a table of offsets, or an address in either place. */
		at -= in_data ? at % 4 : 0;
		wanted.from = address + at;
		value = wanted.to - (n % 3 == 0 ? wanted.from + 4 : n % 3 == 1 ? wanted.from : 0);
		memcpy(bytes + at, &value, sizeof(value));
		(in_data ? kt_x86_code.search_tables : kt_x86_code.search_code)(&search, bytes,
										SIZE, address);
		ASSERT_TRUE(wanted.found)
			TH_LOG("round %d", n);
		memset(bytes + at, 0, sizeof(value));
	}
	g_free(bytes);
	g_rand_free(rand);
}

/* Where the kernel is loaded would then decide whether a warning is given. */
TEST(the_middle_of_a_pointer_is_no_reference)
{
	const uint64_t pointer = 0xffffffff9a123400, address = 0xffffffff9b800000;
	struct wanted wanted = { address + 1, address + 5 + (int32_t)(pointer >> 8) };
	struct kt_reference_search search = { on_found, &wanted };

	kt_x86_code.look_for(&search, wanted.to);
	kt_x86_code.search_tables(&search, (const void *)&pointer, sizeof(pointer), address);
	EXPECT_FALSE(wanted.found);
	kt_x86_code.search_code(&search, (const void *)&pointer, sizeof(pointer), address);
	EXPECT_TRUE(wanted.found);
}

TEST_HARNESS_MAIN
