// SPDX-License-Identifier: GPL-2.0-only
/* The fetch parser, against a made-up kernel with one function. */
#include "fake_kernel.h"

#include "harness.h"

#define SEED		1977
#define MUTATIONS	50000

FIXTURE(parser) {
	struct kt_kernel kernel;
	struct kt_place place;
	struct kt_program program;
};

FIXTURE_SETUP(parser)
{
	make_kernel(&self->kernel);
	self->place = (struct kt_place) { .symbol = "function", .entry = true };
	self->program = (struct kt_program) {
		.kernel = &self->kernel, .place = &self->place, .on_return = true,
	};
}

FIXTURE_TEARDOWN(parser)
{
	kt_kernel_release(&self->kernel);
}

/* "NAME SOURCE OFFSET... TYPE", for g_free(). */
static char *describe(const struct ktrace_fetch *fetch)
{
	static const char *const sources[] = { "reg", "arg", "const", "retval", "time", "comm" };
	static const char *const types[] = { "u", "s", "x", "char", "symbol", "string" };
	GString *text = g_string_new(NULL);

	g_string_printf(text, "%s %s:%llx", fetch->name, sources[fetch->source], fetch->operand);
	for (int i = 0; i < fetch->nr_derefs; i++)
		g_string_append_printf(text, " %s%+d", fetch->user >> i & 1 ? "u" : "",
				       fetch->offsets[i]);
	g_string_append_printf(text, " %s%s%d", fetch->user >> fetch->nr_derefs ? "u" : "",
			       types[fetch->type],
			       fetch->size ? fetch->size * 8 : fetch->max_length);
	if (fetch->count)
		g_string_append_printf(text, "[%d]", fetch->count);
	if (fetch->bit_width)
		g_string_append_printf(text, " %d@%d", fetch->bit_width, fetch->bit_offset);
	return g_string_free(text, false);
}

static const char *const good[][2] = {
	{ "%di", "di reg:70 x64" },
	{ "%RDI:s16", "rdi reg:70 s16" },
	{ "%eax", "eax reg:50 x32" },
	{ "n = $arg12 : u8", "n arg:b u8" },
	{ "$stack", "stack reg:98 x64" },
	{ "$stack3:symbol", "stack3 reg:98 +24 symbol64" },
	{ "$stack1:string", "stack1 reg:98 +8 +0 string0" },
	{ "$comm", "comm comm:0 +0 string0" },
	{ "$retval", "retval retval:0 s32" },
	{ "$retval:x8", "retval retval:0 x8" },
	{ "\\-1:char", "value const:ffffffffffffffff char8" },
	{ "@variable-4:u32", "variable const:ffffffff82000000 -4 u32" },
	{ "@0xFFFF0", "value const:ffff0 +0 x64" },
	{ "p=-0X10( +u8($arg1) ):string", "p arg:0 u+8 -16 string0" },
	{ "+0($arg2):ustring", "arg2 arg:1 u+0 string0" },
	{ "$arg2:string", "arg2 arg:1 +0 string0" },
	{ "+0(%si):ustring[2]", "si reg:68 +0 ustring0[2]" },
	{ "+4(%si):x16[64]", "si reg:68 +4 x16[64]" },
	{ "+4(%si):b4@28/32", "si reg:68 +4 u32 4@28" },
	{ "path", "path arg:1 +0 string0" },
	{ "path:x64", "path arg:1 x64" },
	{ "path[2]:char", "path arg:1 +2 char8" },
	{ "node->next->next.id", "id arg:0 +16 +16 +0 s32" },
	{ "node->name", "name arg:0 +8 +0 string0" },
	{ "node->name:ustring", "name arg:0 +8 u+0 string0" },
	{ "node->sign", "sign arg:0 +4 s32 3@2" },
	{ "node->tag", "tag arg:0 +24 string4" },
	{ "node->pair", "pair arg:0 +28 s32[2]" },
	{ "node->pair[1]", "pair arg:0 +32 s32" },
	{ "node[1].id", "id arg:0 +40 s32" },
	{ "+4(node->next):u8", "next arg:0 +16 +4 u8" },
};

TEST_F(parser, good_fetches)
{
	struct ktrace_fetch fetch;

	for (size_t i = 0; i < ARRAY_SIZE(good); i++) {
		char *got;

		ASSERT_EQ(0, kt_fetch_parse(&self->program, good[i][0], &fetch))
			TH_LOG("%s: %s", good[i][0], ktrace_error());
		got = describe(&fetch);
		EXPECT_STREQ(good[i][1], got);
		g_free(got);
	}
}

TEST_F(parser, bad_fetches)
{
	static const char *const cases[][2] = {
		{ "", "is missing" },
		{ "n=", "is missing" },
		{ "1n=%di", "C identifier" },
		{ "%xmm0", "unknown register" },
		{ "$arg0", "$arg1 to $arg12" },
		{ "$arg13", "$arg1 to $arg12" },
		{ "$what", "unknown variable" },
		{ "%di:u7", "unknown type" },
		{ "%di:", "unknown type" },
		{ "%di:u8 x", "expected the end" },
		{ "%di:u8[2]", "lies in memory" },
		{ "+0(%di):u8[65]", "from 1 to 64" },
		{ "+0(%di):b9@0/8", "does not fit" },
		{ "+0(%di", "')' is missing" },
		{ "+(%di)", "expected an offset" },
		{ "+0x80000000(%di)", "fit 32 bits" },
		{ "+0(+0(+0(+0(+0(+0(+0(+0(+0(%di)))))))))", "at most 8" },
		{ "@nothing", "unknown symbol" },
		{ "@per_cpu", "per-CPU" },
		{ "@movable", "would move" },
		{ "nod", "it has node, path" },
		{ "node->di", "it has id, sign, name, next, tag, pair" },
		{ "node->id->x", "has no members" },
		{ "node->id[0]", "no array or pointer" },
		{ "node->sign:string", "a bitfield" },
		{ "node[0]", "name a member" },
	};
	struct ktrace_fetch fetch;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPECT_TRUE(kt_fetch_parse(&self->program, cases[i][0], &fetch) < 0 &&
			    strstr(ktrace_error(), cases[i][1]))
			TH_LOG("%s: %s", cases[i][0], ktrace_error());
	}
}

/* What the module would refuse, with a vaguer message. */
static bool is_possible(const struct ktrace_fetch *fetch)
{
	bool string = fetch->type == KTRACE_TYPE_STRING;

	if (!*fetch->name || g_ascii_isdigit(*fetch->name) || fetch->nr_derefs > KTRACE_MAX_DEREFS)
		return false;
	if ((string || fetch->count) && (!fetch->nr_derefs || fetch->bit_width))
		return false;
	return string ? !fetch->size :
			fetch->size && fetch->bit_offset + fetch->bit_width <= fetch->size * 8;
}

TEST_F(parser, spliced_fetches_are_refused_or_possible)
{
	GRand *rand = g_rand_new_with_seed(SEED);
	struct ktrace_fetch fetch;
	int taken = 0;

	for (int n = 0; n < MUTATIONS; n++) {
		const char *head = good[g_rand_int_range(rand, 0, ARRAY_SIZE(good))][0];
		const char *tail = good[g_rand_int_range(rand, 0, ARRAY_SIZE(good))][0];
		int kept = g_rand_int_range(rand, 0, strlen(head) + 1);
		char *text = g_strdup_printf("%.*s%s", kept, head,
					     tail + g_rand_int_range(rand, 0, strlen(tail)));

		if (!kt_fetch_parse(&self->program, text, &fetch)) {
			ASSERT_TRUE(is_possible(&fetch))
				TH_LOG("%s", text);
			taken++;
		}
		g_free(text);
	}
	EXPECT_LT(MUTATIONS / 100, taken);
	g_rand_free(rand);
}

TEST_HARNESS_MAIN
