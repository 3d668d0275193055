// SPDX-License-Identifier: GPL-2.0-only
/* Made-up kallsyms tables, in each encoding, whole and damaged. */
#include <kselftest_harness.h>

#include "error.h"
#include "fake_space.h"
#include "symtab.h"

enum { COUNT = 0x1000, BASE = 0x1008, OFFSETS = 0x1010, INDEX = 0x1100, TOKENS = 0x1300 };
/* They straddle a page. */
#define NAMES	0x1fe0

enum encoding { ABSOLUTE_PERCPU, BASE_RELATIVE, PLACE_RELATIVE };

#define INFO \
	"SYMBOL(_stext)=ffffffff81000010\n" \
	"SYMBOL(kallsyms_num_syms)=ffffffff81001000\n" \
	"SYMBOL(kallsyms_offsets)=ffffffff81001010\n" \
	"SYMBOL(kallsyms_token_index)=ffffffff81001100\n" \
	"SYMBOL(kallsyms_token_table)=ffffffff81001300\n" \
	"SYMBOL(kallsyms_names)=ffffffff81001fe0\n"
#define BASE_INFO	"SYMBOL(kallsyms_relative_base)=ffffffff81001008"

static char long_name[301];

/* Token 1 is "vfs_", and each other is its own number. */
static struct kt_space build(enum encoding encoding)
{
	static const char *const names[] = { "Afirst", "T_stext", "T\1read", long_name };
	uint64_t addresses[] = { FAKE_BASE, FAKE_BASE + 0x10, FAKE_BASE + 0x40, FAKE_BASE + 0x7000 };
	size_t at = NAMES;

	memset(long_name, 't', sizeof(long_name) - 1);
	for (int i = 0; i < 256; i++) {
		store(INDEX + 2 * i, i == 1 ? 512 : 2 * i, 2);
		store(TOKENS + 2 * i, i, 2);
	}
	memcpy(fake_memory + TOKENS + 512, "vfs_", 5);
	store(COUNT, 4, 4);
	store(BASE, FAKE_BASE, 8);
	for (int i = 0; i < 4; i++) {
		uint64_t offset = addresses[i] - FAKE_BASE;
		size_t length = strlen(names[i]);

		if (encoding == ABSOLUTE_PERCPU)
			offset = i ? -1 - offset : 0x80;
		else if (encoding == PLACE_RELATIVE)
			offset -= OFFSETS + 4 * i;
		store(OFFSETS + 4 * i, offset, 4);
		if (length >= 0x80)
			store(at++, 0x80 | length, 1);
		store(at++, length >= 0x80 ? length >> 7 : length, 1);
		memcpy(fake_memory + at, names[i], length);
		at += length;
	}
	return fake_space(encoding == PLACE_RELATIVE ? INFO : INFO BASE_INFO);
}

TEST(every_encoding_gives_the_same_symbols)
{
	for (int encoding = 0; encoding <= PLACE_RELATIVE; encoding++) {
		struct kt_space space = build(encoding);
		struct kt_symtab *symtab = kt_kallsyms_decode(&space);

		ASSERT_NE(NULL, symtab);
		EXPECT_EQ(4, symtab->count);
		EXPECT_EQ(encoding ? FAKE_BASE : 0x80, kt_symtab_address(symtab, "first"));
		EXPECT_EQ(FAKE_BASE + 0x40, kt_symtab_address(symtab, "vfs_read"));
		EXPECT_EQ(FAKE_BASE + 0x7000, kt_symtab_address(symtab, long_name + 1));
		EXPECT_EQ('T', kt_symtab_at(symtab, FAKE_BASE + 0x41)->type);
		kt_symtab_free(symtab);
	}
}

TEST(refusals_name_their_cause)
{
	struct kt_space space = build(BASE_RELATIVE), old = fake_space("OSRELEASE=5.10.0\n");

	EXPECT_EQ(NULL, kt_kallsyms_decode(&old));
	EXPECT_STREQ("VMCOREINFO has no SYMBOL(kallsyms_names)", ktrace_error());
	store(OFFSETS + 8, 0x7100, 4);
	EXPECT_EQ(NULL, kt_kallsyms_decode(&space));
	EXPECT_STREQ("kallsyms_offsets is missing or damaged", ktrace_error());
	store(BASE, FAKE_BASE + 1, 8);
	EXPECT_EQ(NULL, kt_kallsyms_decode(&space));
	EXPECT_NE(NULL, strstr(ktrace_error(), "no known encoding"));
	store(COUNT, UINT32_MAX, 4);
	EXPECT_EQ(NULL, kt_kallsyms_decode(&space));
	EXPECT_STREQ("kallsyms_num_syms is missing or damaged", ktrace_error());
}

TEST(damage_is_refused_or_leaves_a_sorted_table)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	int refused = 0, rounds = 1000;

	for (int round = 0; round < rounds; round++) {
		struct kt_space space = build(round % 3);
		struct kt_symtab *symtab;

		scribble(random, round % 2 ? COUNT : NAMES, 32, 1);
		scribble(random, INDEX, 0x410, 4);
		symtab = kt_kallsyms_decode(&space);
		refused += !symtab;
		for (size_t i = 1; symtab && i < symtab->count; i++)
			ASSERT_LE(symtab->symbols[i - 1].address, symtab->symbols[i].address);
		kt_symtab_free(symtab);
	}
	EXPECT_GT(refused, 0);
	EXPECT_LT(refused, rounds);
}

TEST_HARNESS_MAIN
