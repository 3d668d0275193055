// SPDX-License-Identifier: GPL-2.0-only
/* The module's globs, judged by the C library's fnmatch() on seeded patterns and strings. */
#include <fnmatch.h>
#include <glib.h>
#include <kselftest_harness.h>
#include <libktrace/control.h>
#include <libktrace/info.h>

#include "../request.h"

#define NR_PATTERNS	60
#define NR_STRINGS	400

static void compose(GRand *dice, char *to, const char *const *parts, int nr_parts, int most)
{
	*to = '\0';
	for (int n = g_rand_int_range(dice, 0, most + 1); n--;)
		to = stpcpy(to, parts[g_rand_int_range(dice, 0, nr_parts)]);
}

FIXTURE(glob) {
};

FIXTURE_SETUP(glob)
{
	if (!in_guest())
		SKIP(return, NEEDS_GUEST);
}

/* The runner unloads the module, and all goes with it. */
FIXTURE_TEARDOWN(glob)
{
}

/* The harness's own 30 seconds are too few under KASAN. */
TEST_F_TIMEOUT(glob, globs_match_as_fnmatch_does, 300)
{
	static const char *const items[] = {
		"*", "*", "*", "?", "a", "b", "]", "-", "\\*", "\\[", "\\\\", "[ab]", "[!a]", "[a-c]",
		"[!b-c]", "[]a]", "[!]]", "[a-]", "[-b]", "[*]", "[a-\xff]",
	};
	static const char *const letters[] = { "a", "a", "b", "c", "]", "-", "*", "[", "\\",
					       "\xfe" };
	const struct fetch string = { "s", LSEEK_STRING };
	unsigned int wanted[NR_PATTERNS] = {}, matches = 0;
	char patterns[NR_PATTERNS][32], text[16];
	GRand *dice = g_rand_new_with_seed(1);
	struct ktrace_inventory *inventory;
	__u32 ids[NR_PATTERNS];
	struct nl_msg *msg;

	connect_module();
	for (int i = 0; i < NR_PATTERNS; i++) {
		compose(dice, patterns[i], items, ARRAY_SIZE(items), 4);
		/* A class that is never closed is a plain character. */
		if (i % 10 == 0)
			strcat(patterns[i], "[*");
		sprintf(text, "p%d", i);
		msg = with_glob(lseek_request("default", text, 0, &string, 1), patterns[i], 1);
		ASSERT_EQ(0, submit(msg)) TH_LOG("%s", answer.message);
		ids[i] = answer.probe;
	}
	msg = request(KTRACE_CMD_PROBE_ENABLE);
	nla_put(msg, KTRACE_A_IDS, sizeof(ids), ids);
	ASSERT_EQ(0, submit(msg));

	for (int n = 0; n < NR_STRINGS; n++) {
		compose(dice, text, letters, ARRAY_SIZE(letters), 5);
		lseek_to(text);
		for (int i = 0; i < NR_PATTERNS; i++)
			wanted[i] += !fnmatch(patterns[i], text, 0);
	}
	inventory = ktrace_control_inventory(ktrace_control_open());
	ASSERT_NE(NULL, inventory);
	for (int i = 0; i < NR_PATTERNS; i++) {
		const struct ktrace_probe_info *probe;

		probe = ktrace_inventory_probe(inventory, ids[i]);
		EXPECT_EQ(NR_STRINGS, probe->counters[KTRACE_COUNTER_HITS]);
		EXPECT_EQ(wanted[i], probe->counters[KTRACE_COUNTER_RECORDED])
			TH_LOG("%s", patterns[i]);
		matches += wanted[i];
	}
	EXPECT_LT(NR_STRINGS, matches);
}

TEST_HARNESS_MAIN
