// SPDX-License-Identifier: GPL-2.0-only
/* Put one odd text in every place of a trace that holds text, and look at every output. */
#include "../harness.h"
#include "fixture.h"
#include "trace/names.h"

#define TEXT		0xffffffff81000000
#define MODULE		0xffffffffc0000000
#define ODD_PROBE	3
#define ODD_MODULE	10
#define ROUNDS		8
#define NR_BANNED	13

/* No output may hold the first NR_BANNED. */
static const char *const pieces[] = {
	"\x1b", "\r", "\b", "\a", "\x7f", "\xc2\x9b", "\xc2\x85", "\xe2\x80\xae", "\xe2\x81\xa6",
	"\xe2\x80\x8f", "\xe2\x80\xa8", "\xe2\x80\xa9", "\xf3\xa0\x80\x81",
	"\n", "\n ", "\t", "\"", "'", "\\", ";", " ", "%s", "*/", "};", "\xc3\xa9",
	/* Stray, cut short, overlong, a surrogate, and past the last character. */
	"\x9b", "\xff", "\xe2\x80", "\xc0\x9b", "\xed\xa0\x80", "\xf4\x90\x80\x80",
};

FIXTURE(text) {
	char *scratch;
	char odd[KTRACE_COMM_LEN];
};

FIXTURE_SETUP(text)
{
	self->scratch = enter_scratch();
}

FIXTURE_TEARDOWN(text)
{
	leave_scratch(self->scratch);
}

/* As long as a comm. The rounds deal out every piece, and the dice fill the rest. */
static void make_odd(char *odd, unsigned int round)
{
	GRand *dice = g_rand_new_with_seed(round);

	strcpy(odd, "x");
	for (size_t i = round; i < G_N_ELEMENTS(pieces); i += ROUNDS)
		g_assert_cmpuint(g_strlcat(odd, pieces[i], KTRACE_COMM_LEN), <, KTRACE_COMM_LEN);
	while (strlen(odd) < KTRACE_COMM_LEN - 1)
		g_strlcat(odd, pieces[g_rand_int_range(dice, 0, G_N_ELEMENTS(pieces))],
			  KTRACE_COMM_LEN);
	g_rand_free(dice);
	g_setenv("ODD", odd, true);
}

static void add_entry(struct ktrace_trace *trace, struct ktrace_entry *entry)
{
	entry->checksum = ktrace_entry_checksum(entry);
	g_assert_false(kt_inventory_add(trace->inventory, entry, entry->size));
}

static void add_names(struct ktrace_trace *trace, const char *odd)
{
	const struct kt_ksym vmlinux[] = {
		{ TEXT, "_stext", "" }, { TEXT + 0x100, odd, "" }, { TEXT + 0x200, "_end", "" },
	};
	struct ktrace_module_entry module = {
		ENTRY_HEAD(MODULE, ODD_MODULE, sizeof(module), offsetof(typeof(module), name)),
		.start = MODULE, .size = 0x100,
	};
	struct {
		struct ktrace_entry entry;
		uint32_t module, count;
		uint64_t address;
		uint32_t size;
		char name[20];
	} symbols = {
		ENTRY_HEAD(SYMBOLS, ODD_MODULE + 1, sizeof(symbols), sizeof(symbols.entry)),
		ODD_MODULE, 1, MODULE, 0x80,
	};

	strcpy(module.name, odd);
	strcpy(symbols.name, odd);
	add_entry(trace, &module.entry);
	add_entry(trace, &symbols.entry);
	kt_names_use_symtab(trace->names, kt_symtab_new(g_memdup2(vmlinux, sizeof(vmlinux)),
							G_N_ELEMENTS(vmlinux), NULL));
}

/* One event with a stack and one without, and then a gap. */
static void add_events(struct ktrace_trace *trace, const char *odd)
{
	static const struct ktrace_fetch fetches[] = {
		{ "where", .size = 8, .type = KTRACE_TYPE_SYMBOL },
		{ "letter", .size = 1, .type = KTRACE_TYPE_CHAR },
		{ "path", .type = KTRACE_TYPE_STRING, .has_state = 1 },
	};
	struct {
		uint32_t flags, nr_frames;
		uint64_t exact, frames[2], where;
		char letter, state, path[KTRACE_COMM_LEN];
	} __attribute__((packed)) payload = { 0, 2, 1, { TEXT + 0x108, MODULE + 8 }, MODULE,
					      odd[1] };
	struct hit hit = { ODD_PROBE, 100, 7, "", &payload, sizeof(payload) };
	struct rig rig;

	strcpy(payload.path, odd);
	strcpy(hit.comm, odd);
	add_probe(trace, new_probe(ODD_PROBE, odd, KTRACE_PROBE_STACK, fetches, 3));
	add_probe(trace, new_probe(ODD_PROBE + 1, odd, 0, NULL, 0));
	rig_start(&rig, 0, 1024, 2, KTRACE_MODE_DISCARD);
	g_assert_true(rig_write(&rig, &hit));
	hit.probe++;
	hit.size = 0;
	g_assert_true(rig_write(&rig, &hit));
	rig.image->discarded++;
	g_assert_false(add_image(trace, 0, rig.image, rig.size));
	rig_stop(&rig);
}

static struct ktrace_trace *odd_trace(const char *odd)
{
	g_autofree struct ktrace_buffer_entry *buffer = new_buffer();
	struct ktrace_catalog catalog = test_catalog;
	struct ktrace_trace *trace = kt_trace_new(NULL);

	catalog.panic = (struct ktrace_marker){ 300, KTRACE_CAUSE_PANIC };
	strcpy(catalog.panic.comm, odd);
	strcpy(catalog.hostname, odd);
	strcpy(catalog.release, odd);
	g_assert_false(kt_inventory_set_header(trace->inventory, &catalog, sizeof(catalog)));
	buffer->state = KTRACE_BUFFER_FROZEN;
	buffer->frozen = (struct ktrace_marker){ 200, KTRACE_CAUSE_PROBE, ODD_PROBE };
	strcpy(buffer->frozen.comm, odd);
	strcpy(buffer->name, odd);
	add_entry(trace, &buffer->entry);
	add_names(trace, odd);
	add_events(trace, odd);
	add_state(trace, 1, odd, 0, odd, odd);
	return trace;
}

/* Returns how many lines @text has, or -1 if it could steer a terminal. */
static int harmless_lines(const char *text)
{
	int lines = 0;

	for (int i = 0; i < NR_BANNED; i++)
		if (strstr(text, pieces[i]))
			return -1;
	for (const char *at = text; *at; at++)
		lines += *at == '\n';
	return g_utf8_validate(text, -1, NULL) ? lines : -1;
}

static int occurrences(const char *text, const char *part)
{
	int count = 0;

	for (; (text = strstr(text, part)); text += strlen(part))
		count++;
	return count;
}

#define EXPECT_LINES(lines, text) do {			\
	int found = harmless_lines(text);		\
							\
	EXPECT_EQ(lines, found) TH_LOG("%s", text);	\
} while (0)

/* Save this round's trace in the folder t. */
static void save_odd(char *odd, unsigned int round, enum ktrace_form form)
{
	make_odd(odd, round);
	shell("rm -rf t");
	g_assert_false(save(odd_trace(odd), "t", form));
}

TEST_F(text, text_and_folded_keep_their_lines)
{
	for (unsigned int round = 0; round < ROUNDS; round++) {
		save_odd(self->odd, round, KTRACE_FORM_STREAMS);
		ASSERT_EQ(0, shell("$KTRACECTL show t")) TH_LOG("%s", err);
		/* Events 2, frames 2, gap, blind, freeze, panic, log 2 and backtrace 3. */
		EXPECT_LINES(13, out);
		ASSERT_EQ(0, shell("$KTRACECTL show t --format folded"));
		EXPECT_LINES(2, out);
		EXPECT_EQ(3, occurrences(out, ";")) TH_LOG("%s", out);
		EXPECT_EQ(2, occurrences(out, " 1\n"));
		ASSERT_EQ(0, shell("$KTRACECTL show t --summary"));
		/* Totals 6, probes 4, buffers 3, spans 3, tasks 3 and the stack 4. */
		EXPECT_LINES(23, out);
	}
}

/* What the manual says that a reader of the JSON gets. */
static char *as_read_from_json(const char *odd)
{
	GString *text = g_string_new(NULL);
	const char *end;

	while (!g_utf8_validate(odd, -1, &end)) {
		g_string_append_printf(text, "%.*s\\x%02x", (int)(end - odd), odd, (uint8_t)*end);
		odd = end + 1;
	}
	return g_string_free(g_string_append(text, odd), false);
}

TEST_F(text, jq_gets_the_text_back)
{
	for (unsigned int round = 0; round < ROUNDS; round++) {
		g_autofree char *wanted = NULL;

		save_odd(self->odd, round, KTRACE_FORM_STREAMS);
		wanted = as_read_from_json(self->odd);
		ASSERT_EQ(0, shell("$KTRACECTL show t --format json | tee json"));
		EXPECT_LINES(8, out);
		ASSERT_EQ(0, shell("jq -j '.. | strings | ., \"|\"' json")) TH_LOG("%s", err);
		/* Events 8 and 2, gap 1, blind 1, freeze 3, panic 1, log 1 and backtrace 2. */
		EXPECT_EQ(19, occurrences(out, wanted)) TH_LOG("%s", out);
		ASSERT_EQ(0, shell("$KTRACECTL show t --format perfetto | tee json"));
		EXPECT_LINES(13, out);
		ASSERT_EQ(0, shell("jq -j '.. | strings | ., \"|\"' json")) TH_LOG("%s", err);
		/* And the machine 2 and the track 1. */
		EXPECT_EQ(22, occurrences(out, wanted)) TH_LOG("%s", out);
	}
}

TEST_F(text, babeltrace_reads_the_metadata)
{
	for (unsigned int round = 0; round < ROUNDS; round++) {
		save_odd(self->odd, round, KTRACE_FORM_STREAMS);
		ASSERT_EQ(0, shell("cat t/metadata"));
		EXPECT_LT(0, harmless_lines(out));
		EXPECT_TRUE(g_str_is_ascii(out));
		/* The names as it has unquoted them, without the events' own data. */
		ASSERT_EQ(0, shell("babeltrace2 t -c sink.text.details -p with-data=no"))
			TH_LOG("%s", err);
		EXPECT_LT(0, harmless_lines(out));
		EXPECT_EQ(2, occurrences(out, "Event class `x"));
		ASSERT_EQ(0, shell("babeltrace2 t"));
		EXPECT_EQ(2, occurrences(out, "tid = 7"));
	}
}

TEST_F(text, notes_and_errors_are_one_line_each)
{
	for (unsigned int round = 0; round < ROUNDS; round++) {
		save_odd(self->odd, round, KTRACE_FORM_RAW);
		/* The note on coverage names the buffer. */
		ASSERT_EQ(0, shell("$KTRACECTL recover t"));
		EXPECT_LINES(13, out);
		EXPECT_LINES(1, err);
		EXPECT_EQ(1, shell("$KTRACECTL show \"$ODD\""));
		EXPECT_LINES(1, err);
		EXPECT_EQ(2, shell("$KTRACECTL show --format \"$ODD\" t"));
		EXPECT_LINES(2, err);
	}
}

TEST_HARNESS_MAIN
