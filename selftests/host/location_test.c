// SPDX-License-Identifier: GPL-2.0-only
/* The public location API. */
#include <glib.h>
#include <ktrace/catalog.h>
#include <libktrace/error.h>
#include <libktrace/location.h>

#include "harness.h"

TEST(a_symbol_keeps_its_own_copy_of_the_name)
{
	char name[] = "ext4:ext4_iget";
	struct ktrace_location *location = ktrace_location_symbol_create(name, UINT64_MAX);
	uint64_t value = 0;

	name[0] = 'X';
	EXPECT_EQ(KTRACE_LOCATION_SYMBOL, ktrace_location_get_kind(location));
	EXPECT_STREQ("ext4:ext4_iget", ktrace_location_get_name(location));
	EXPECT_EQ(-1, ktrace_location_get_address(location, &value));
	EXPECT_EQ(0, value);
	EXPECT_EQ(0, ktrace_location_get_offset(location, &value));
	EXPECT_EQ(UINT64_MAX, value);
	EXPECT_EQ(-1, ktrace_location_get_offset(location, NULL));
	ktrace_location_destroy(location);
}

TEST(an_address_has_no_name_or_offset)
{
	struct ktrace_location *location = ktrace_location_address_create(0xffffffff81000010);
	uint64_t value;

	EXPECT_EQ(KTRACE_LOCATION_ADDRESS, ktrace_location_get_kind(location));
	EXPECT_EQ(NULL, ktrace_location_get_name(location));
	EXPECT_EQ(-1, ktrace_location_get_offset(location, &value));
	EXPECT_EQ(0, ktrace_location_get_address(location, &value));
	EXPECT_EQ(0xffffffff81000010, value);
	ktrace_location_destroy(location);
}

TEST(null_is_an_error_everywhere)
{
	uint64_t value;

	EXPECT_EQ(NULL, ktrace_location_symbol_create(NULL, 0));
	EXPECT_EQ(NULL, ktrace_location_parse(NULL));
	EXPECT_EQ(NULL, ktrace_location_format(NULL));
	EXPECT_EQ(NULL, ktrace_location_get_name(NULL));
	EXPECT_EQ(KTRACE_LOCATION_UNKNOWN, ktrace_location_get_kind(NULL));
	EXPECT_EQ(-1, ktrace_location_get_offset(NULL, &value));
	EXPECT_EQ(-1, ktrace_location_get_address(NULL, &value));
	ktrace_location_destroy(NULL);
}

static char *normalise(const char *text)
{
	struct ktrace_location *location = ktrace_location_parse(text);
	char *formatted = location ? ktrace_location_format(location) : strdup(ktrace_error());

	ktrace_location_destroy(location);
	return formatted;
}

TEST(spellings_have_one_form_that_parses_again)
{
	static const char *const cases[][2] = {
		{ "do_sys_open", "do_sys_open" },
		{ "do_sys_open+0", "do_sys_open" },
		{ "do_sys_open+16", "do_sys_open+0x10" },
		{ "do_sys_open+016", "do_sys_open+0x10" },
		{ " do_sys_open + 0XaB\r\n", "do_sys_open+0xab" },
		{ "f.isra.0+0x10/0x90 [ext4]", "ext4:f.isra.0+0x10" },
		{ "? vfs_read+0x5/0x360", "vfs_read+0x5" },
		{ "[   12.345678][  T123]  ? vfs_read+0x5/0x360\r\n", "vfs_read+0x5" },
		{ "Dec 29 11:02:03 db1 kernel: RIP: 0010:f+0x1F/0x90 [ext4]", "ext4:f+0x1f" },
		{ "[<ffffffff81000010>] f+0x10/0x90 [ext4 0123abcd]", "ext4:f+0x10" },
		{ "[<0>] f.cold+0x10/0x90", "f.cold+0x10" },
		{ "WARNING: CPU: 0 PID: 1 at fs/open.c:12 f+0x1/0x2 [xfs]", "xfs:f+0x1" },
		{ "pc : f+0x10/0x90 (P)", "f+0x10" },
		{ " => vfs_read", "vfs_read" },
		{ "ext4:f+0x10/0x90", "ext4:f+0x10" },
		{ "ext4:ext4_[rw]*", "ext4:ext4_[rw]*" },
		{ "tracepoint:sched_switch", "tracepoint:sched_switch" },
		{ "0XFFFFFFFF81000010 ", "0xffffffff81000010" },
		{ "ffffffff81000010", "0xffffffff81000010" },
		{ "add", "add" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char *once = normalise(cases[i][0]), *twice = normalise(once);

		EXPECT_STREQ(cases[i][1], once);
		EXPECT_STREQ(cases[i][1], twice);
		free(once);
		free(twice);
	}
}

TEST(nonsense_is_refused)
{
	static const char *const cases[] = {
		"", " ", "+4", "f+", "f+x", "f+-1", "f+0x", "f+1+2", "f+4z", "f g", ":f", "m:",
		"f+1/", "f [m", "f+18446744073709551616", "0x", "0xg", "0x10+4",
		"0x10000000000000000", "f\033", "ffffffff81000000+0x1/0x9",
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPECT_EQ(NULL, ktrace_location_parse(cases[i]))
			TH_LOG("took '%s'", cases[i]);
	}
}

TEST(the_longest_name)
{
	char *name = g_strnfill(KTRACE_SYMBOL_LEN, 'x');
	struct ktrace_location *location = ktrace_location_parse(name + 1);

	EXPECT_NE(NULL, location);
	EXPECT_EQ(NULL, ktrace_location_parse(name));
	EXPECT_NE(NULL, strstr(ktrace_error(), "at most 255"));
	ktrace_location_destroy(location);
	g_free(name);
}

TEST_HARNESS_MAIN
