// SPDX-License-Identifier: GPL-2.0-only
/* The fetch parser, against a made-up kernel with one function. */
#include "fake_kernel.h"

#include "harness.h"

#define SEED		1977
#define MUTATIONS	50000

FIXTURE(parser) {
	struct kt_target target;
	struct kt_compiler *compiler;
};

FIXTURE_SETUP(parser)
{
	self->compiler = make_compiler(&self->target);
}

FIXTURE_TEARDOWN(parser)
{
	kt_compiler_free(self->compiler);
	kt_target_release(&self->target);
}

/* NULL if it is refused. */
static const struct kt_fetch *parse(struct kt_compiler *compiler, const char *text)
{
	return kt_compile(compiler, (const char *[]){ text, NULL }, NULL) ? NULL :
	       &compiler->program.fetches[compiler->program.nr_fetches - 1];
}

static void describe_steps(GString *text, const struct kt_value *value)
{
	static const char *const sources[] = {
		"reg", "arg", "const", "retval", "time", "comm", "tid", "pid", "cpu", "current", "percpu",
	};
	static const char *const names[] = {
		"source", "load",   "offset",  "bits", "swap", "widen", "add",
		"sub",	  "mul",    "and",     "or",   "shl",  "shr",	"value",
		"array",  "string", "strings", "hex",  "path",
	};

	for (const struct ktrace_step *step = value->steps; step < value->steps + value->nr_steps;
	     step++) {
		if (step->op == KTRACE_OP_SOURCE) {
			g_string_append_printf(text, " %s:%llx", sources[step->size],
					       step->operand);
			continue;
		}
		g_string_append_printf(text, " %s%s%s", step->flags & KTRACE_STEP_SIGNED ? "s" : "",
				       step->flags & (KTRACE_STEP_USER | KTRACE_STEP_USER_STRINGS) ?
					       "u" : "", names[step->op]);
		if (step->size || step->operand)
			g_string_append_printf(text, ":%u:%lld", step->size, step->operand);
	}
}

/* "NAME STEP... TYPE"; for g_free(). */
static char *describe(const struct kt_fetch *parsed)
{
	const struct ktrace_fetch *fetch = &parsed->record;
	static const char *const types[] = { "u", "s", "x", "char", "symbol", "string" };
	GString *text = g_string_new(NULL);

	g_string_append(text, fetch->name);
	describe_steps(text, &parsed->value);
	g_string_append_printf(text, " %s%d", types[fetch->type],
			       fetch->size ? fetch->size * 8 : fetch->max_length);
	if (fetch->count)
		g_string_append_printf(text, "[%d]", fetch->count);
	return g_string_free(text, false);
}

static const char *const good[][2] = {
	{ "%di", "di reg:70 value x64" },
	{ "%RDI:s16", "rdi reg:70 value s16" },
	{ "%eax", "eax reg:50 value x32" },
	{ "n = $arg2 : u8", "n arg:1 value u8" },
	{ "$stack", "stack reg:98 value x64" },
	{ "$stack3:symbol", "stack3 reg:98 load:8:24 value symbol64" },
	{ "$stack1:string", "stack1 reg:98 load:8:8 string string0" },
	{ "$comm", "comm comm:0 string string0" },
	{ "$retval", "retval retval:0 value s32" },
	{ "$retval:x8", "retval retval:0 value x8" },
	{ "\\-1:char", "value const:ffffffffffffffff value char8" },
	{ "@variable-4:u32", "variable const:ffffffff82000000 load:4:-4 value u32" },
	{ "@0xFFFF0", "value const:ffff0 load:8:0 value x64" },
	{ "p=-0X10( +u8($arg1) ):string", "p arg:0 uload:8:8 string:0:-16 string0" },
	{ "+0($arg2):ustring", "arg2 arg:1 ustring string0" },
	{ "$arg2:string", "arg2 arg:1 string string0" },
	{ "+0(%si):ustring[2]", "si reg:68 ustrings string0[2]" },
	{ "+4(%si):x16[64]", "si reg:68 array:0:4 x16[64]" },
	{ "+4(%si):b4@28/32", "si reg:68 load:4:4 bits:4:28 value u32" },
	{ "path", "path arg:1 string string0" },
	{ "path:x64", "path arg:1 value x64" },
	{ "path[2]:char", "path arg:1 load:1:2 value char8" },
	{ "node->next->next.id", "id arg:0 load:8:16 load:8:16 load:4:0 value s32" },
	{ "node->name", "name arg:0 load:8:8 string string0" },
	{ "node->name:ustring", "name arg:0 load:8:8 ustring string0" },
	{ "node->sign", "sign arg:0 load:4:4 sbits:3:2 value s32" },
	{ "node->tag", "tag arg:0 string:0:24 string4" },
	{ "node->pair", "pair arg:0 array:0:28 s32[2]" },
	{ "node->pair[1]", "pair arg:0 load:4:32 value s32" },
	{ "node[1].id", "id arg:0 load:4:40 value s32" },
	{ "+4(node->next):u8", "next arg:0 load:8:16 load:1:4 value u8" },
	{ "$arg1->next->id", "id arg:0 load:8:16 load:4:0 value s32" },
	{ "((struct node *)%si)->next[1].id", "id reg:68 load:8:16 load:4:40 value s32" },
	{ "( (const struct node*) (path + 2 * 4) ) -> id", "id arg:1 load:4:8 value s32" },
	{ "(node)$arg2->id", "id arg:1 load:4:0 value s32" },
	{ "(node,next)%si->id", "id reg:68 load:4:-16 value s32" },
	{ "*(unsigned short *)(path + sizeof(struct node))", "path arg:1 load:2:40 value u16" },
	{ "*path", "path arg:1 load:1:0 value u8" },
	{ "((u8[2][4])node->pair)[1][2]", "pair arg:0 load:1:34 value u8" },
	{ "((int (*)[3])path)[1][2]", "path arg:1 load:4:20 value s32" },
	{ "(int)@variable", "variable const:ffffffff82000000 load:4:0 value s32" },
	{ "((struct node)@variable).name", "name const:ffffffff82000000 load:8:8 string string0" },
	{ "@small.0", "small_0 const:ffffffff82000010 load:4:0 value x32" },
	{ "path:mac", "path arg:1 array x8[6]" },
	{ "path:u16[2]", "path arg:1 array u16[2]" },
	{ "node->id:u8", "id arg:0 load:1:0 value u8" },
	{ "node->id:enum(GREEN)", "id arg:0 load:4:0 value s32" },
	{ "1 + 2 * 3 << 1 | GREEN & ~1", "value const:e value s32" },
	{ "node->id:s64", "id arg:0 load:4:0 sbits:32:0 value s64" },
	{ "$retval:s64", "retval retval:0 sbits:32:0 value s64" },
	{ "&node->next", "next arg:0 offset:0:16 value x64" },
	{ "node->id:be32", "id arg:0 load:4:0 swap:4:0 value u32" },
	{ "path:ipv4", "path arg:1 load:4:0 swap:4:0 value u32" },
	{ "path[node->id]", "path arg:1 arg:0 load:4:0 sbits:32:0 add load:1:0 value u8" },
	{ "node->tag:bytes[3]", "tag arg:0 const:3 hex:0:24 string0" },
	{ "@per_cpu:u32", "per_cpu percpu:1000 load:4:0 value u32" },
	{ "this_cpu_read(@per_cpu):u32", "per_cpu percpu:1000 load:4:0 value u32" },
	{ "this_cpu_ptr(node)->id", "id arg:0 percpu:0 add load:4:0 value s32" },
	{ "$current", "current current:0 value x64" },
	{ "%di:errno", "di reg:70 widen value s64" },
	{ "+0x80000000(%di)", "di reg:70 load:8:2147483648 value x64" },
};

TEST_F(parser, good_fetches)
{
	for (size_t i = 0; i < ARRAY_SIZE(good); i++) {
		const struct kt_fetch *fetch = parse(self->compiler, good[i][0]);
		char *got;

		ASSERT_NE(NULL, fetch)
			TH_LOG("%s: %s", good[i][0], ktrace_error());
		got = describe(fetch);
		EXPECT_EQ(0, self->compiler->scope.base.warnings->len)
			TH_LOG("%s", good[i][0]);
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
		{ "$arg0", "$arg1 to $arg64" },
		{ "$arg65", "$arg1 to $arg64" },
		{ "$what", "unknown variable" },
		{ "%di:u7", "unknown type" },
		{ "%di:", "unknown type" },
		{ "%di:u8 x", "expected the end" },
		{ "%di:u8[2]", "lies in memory" },
		{ "+0(%di):u8[65]", "from 1 to 64" },
		{ "+0(%di):b9@0/8", "does not fit" },
		{ "+0(%di", "')' is missing" },
		{ "+(%di)", "expected an offset" },
		{ "****************************************path", "nests at most" },
		{ "%di+%di+%di+%di+%di+%di+%di+%di+%di+%di+%di+%di+%di+%di+%di+%di+%di",
		  "32 steps" },
		{ "%di+(%di+(%di+(%di+(%di+(%di+(%di+(%di+%di)))))))", "8 operands" },
		{ "(struct nod *)%di", "no struct, union or enum 'nod'" },
		{ "(nod_t)%di", "no type 'nod_t'" },
		{ "node->next - node", "power of 2" },
		{ "&node", "no address" },
		{ "node->pair[1][0]", "several dimensions" },
		{ "node->id:enum(BLUE)", "no enum or enumerator 'BLUE'" },
		{ "path:bytes[2049]", "from 1 to 2048" },
		{ "path:bytes[node]", "is a pointer" },
		{ "node:%pd", "no struct dentry" },
		{ "count", "the variable is @count" },
		{ "\\\"text", "does not end" },
		{ "@nothing", "unknown symbol" },
		{ "@movable", "would move" },
		{ "nod", "it has node, path" },
		{ "node->zz", "it has id, sign, name, next, tag, pair" },
		{ "node->id->x", "has no members" },
		{ "node->id[0]", "no array or pointer" },
		{ "node->sign:string", "a bitfield" },
		{ "node[0]", "name a member" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPECT_TRUE(!parse(self->compiler, cases[i][0]) &&
			    strstr(ktrace_error(), cases[i][1]))
		TH_LOG("%s: %s", cases[i][0], ktrace_error());
	}
}

TEST_F(parser, doubtful_fetches_and_filters_get_a_warning)
{
	static const char *const cases[][3] = {
		{ "node->pair[2]", NULL, "outside the 2 elements" },
		{ "node->pair[-1]", NULL, "pair[-1] is outside" },
		{ "$arg12", NULL, "past the 2 arguments" },
		{ "node->tag:x64", NULL, "has 4 bytes" },
		{ "n=%di:u32", "n < 0", "never true: n is unsigned" },
		{ "n=%di:u8", "n <= 255", "always true" },
		{ "n=%di:u8", "n == 1 && n == 2", "never true" },
		{ "n=%di:u8", "n != 1 || n != 2", "always true" },
		{ "n=%di:u8", "n > 5 && cpu == 1 && n < 6", "never true" },
		{ "n=%di:u8", "n & 0", "never true" },
		{ "node->sign", "sign > 3", "with 3 bits" },
		{ "node->tag", "tag == longer", "at most 4 characters" },
		{ "path", "path == a && path ~ 'b*'", "never true" },
		{ "path", "path ~ *", "always true" },
		{ "path", "retval == EINVAL", "an error is -EINVAL" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const GPtrArray *warnings = self->compiler->scope.base.warnings;

		ASSERT_EQ(0, kt_compile(self->compiler,
						(const char *[]){ cases[i][0], NULL }, cases[i][1]))
		TH_LOG("%s", ktrace_error());
		ASSERT_EQ(1, warnings->len) TH_LOG("%s", cases[i][2]);
		EXPECT_TRUE(strstr(warnings->pdata[0], cases[i][2]))
			TH_LOG("%s: %s", cases[i][2], (char *)warnings->pdata[0]);
	}
}

TEST_F(parser, filters_take_names_units_and_addresses)
{
	static const char *const fetches[] = {
		"n=%di:u64", "e=node->id:enum(color)", "a=path:ipv4", "path", NULL,
	};
	static const struct { const char *filter; uint64_t base, mask;
	} cases[] = {
		{ "n == 1ms", 1000000, -1 },
		{ "n == 1.5 us", 1500, -1 },
		{ "n == 4K", 4096, -1 },
		{ "n == 2GiB", 2ULL << 30, -1 },
		{ "n == GREEN", 5, -1 },
		{ "e == GREEN", 5, ~0U },
		{ "retval == -EINVAL", -22U, ~0U },
		{ "retval == -erestartsys", -512U, ~0U },
		{ "a == 10.1.2.3", 0x0a010203, ~0U },
		{ "a == 10.1.2.3/12", 0x0a000000, 0xfff00000 },
		{ "path == NULL", 0, -1 },
		{ "node->next->id == -2", -2U, ~0U },
		{ "n & (1 | GREEN)", 0, 5 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct ktrace_test *test = self->compiler->program.filter.tests;

		ASSERT_EQ(0, kt_compile(self->compiler, fetches, cases[i].filter))
			TH_LOG("%s", ktrace_error());
			EXPECT_TRUE(test->base == cases[i].base && test->mask == cases[i].mask &&
				    !test->span && !self->compiler->scope.base.warnings->len)
			TH_LOG("%s: %llx & %llx", cases[i].filter, test->base, test->mask);
	}
}

/* What the module would refuse, with a vaguer message. */
static bool is_possible(const struct kt_fetch *fetch)
{
	return !ktrace_fetch_check(&fetch->record, 0) &&
	       !ktrace_steps_check(&fetch->record, fetch->value.steps);
}

TEST_F(parser, spliced_fetches_are_refused_or_possible)
{
	GRand *rand = g_rand_new_with_seed(SEED);
	const struct kt_fetch *fetch;
	int taken = 0;

	for (int n = 0; n < MUTATIONS; n++) {
		const char *head = good[g_rand_int_range(rand, 0, ARRAY_SIZE(good))][0];
		const char *tail = good[g_rand_int_range(rand, 0, ARRAY_SIZE(good))][0];
		int kept = g_rand_int_range(rand, 0, strlen(head) + 1);
		char *text = g_strdup_printf("%.*s%s", kept, head,
					     tail + g_rand_int_range(rand, 0, strlen(tail)));

		fetch = parse(self->compiler, text);
		if (fetch) {
			ASSERT_TRUE(is_possible(fetch))
				TH_LOG("%s", text);
			taken++;
		}
		g_free(text);
	}
	EXPECT_LT(MUTATIONS / 100, taken);
	g_rand_free(rand);
}

TEST_HARNESS_MAIN
