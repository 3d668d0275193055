// SPDX-License-Identifier: GPL-2.0-only
/*
 * Compile a filter into tests that jump forward.
 *
 *   or    = and { "||" and }
 *   and   = unary { "&&" unary }
 *   unary = "!" unary | "(" or ")" | NAME [ "&" NUMBER ] [ OPERATOR CONSTANT ]
 *
 * Each test is first written with jumps to ACCEPT and REJECT, which mean "the
 * expression that I am part of is true" and "false". An operator then rewrites
 * those of its left side to lead to its right side.
 */
#include "program.h"
#include "scan.h"

#define MAX_NESTING	64

enum operator { EQUAL, UNEQUAL, AT_MOST, AT_LEAST, LESS, GREATER, LIKE, UNLIKE, NO_OPERATOR };

struct parser {
	struct kt_program *program;
	const char *text, *at;
	unsigned int depth;
};

static int fail_here(const struct parser *parser, const char *format, ...) G_GNUC_PRINTF(2, 3);

static int fail_here(const struct parser *parser, const char *format, ...)
{
	g_autofree char *line = g_strdelimit(g_strdup(parser->text), "\t\r\n", ' '), *why = NULL;
	int column = g_utf8_strlen(parser->text, parser->at - parser->text);
	va_list args;

	va_start(args, format);
	why = g_strdup_vprintf(format, args);
	va_end(args);
	return kt_fail(EINVAL, "filter: %s\n  %s\n  %*s^", why, line, column, "");
}

static bool accept(struct parser *parser, const char *token)
{
	kt_skip_spaces(&parser->at);
	return kt_scan(&parser->at, token);
}

static void redirect(__u8 *jump, unsigned int on_true, unsigned int on_false)
{
	if (*jump == KTRACE_FILTER_ACCEPT)
		*jump = on_true;
	else if (*jump == KTRACE_FILTER_REJECT)
		*jump = on_false;
}

/* Say where the expression whose tests start at @first leads. */
static void lead(struct kt_program *program, unsigned int first, unsigned int on_true,
		 unsigned int on_false)
{
	for (; first < program->nr_tests; first++) {
		redirect(&program->tests[first].on_match, on_true, on_false);
		redirect(&program->tests[first].on_mismatch, on_true, on_false);
		redirect(&program->tests[first].on_fault, on_true, on_false);
	}
}

static int fail_unknown(const struct parser *parser, size_t length)
{
	g_autoptr(GString) names = g_string_new(NULL);
	const struct kt_program *program = parser->program;
	unsigned int i;

	for (i = 0; i < program->nr_fetches; i++)
		if (!program->fetches[i].hidden)
			g_string_append_printf(names, "%s, ", program->fetches[i].name);
	return fail_here(parser, "'%.*s' is not fetched; there are %spid, tid, comm and cpu",
			 (int)length, parser->at, names->str);
}

/* Returns the index of the fetch, adding a hidden one for what every task has. */
static int parse_name(struct parser *parser)
{
	static const struct ktrace_fetch builtins[] = {
		{ .name = "pid", .source = KTRACE_SRC_PID, .size = 4 },
		{ .name = "tid", .source = KTRACE_SRC_TID, .size = 4 },
		{ .name = "cpu", .source = KTRACE_SRC_CPU, .size = 4 },
		{ .name = "comm", .source = KTRACE_SRC_COMM, .type = KTRACE_TYPE_STRING,
		  .nr_derefs = 1, .max_length = KTRACE_COMM_LEN - 1 },
	};
	struct kt_program *program = parser->program;
	size_t i, length;

	/* $retval and %di are fetched as retval and di. */
	if (!accept(parser, "$"))
		accept(parser, "%");
	length = kt_identifier_length(parser->at);
	if (!length)
		return fail_here(parser, "expected a name, '!' or '('");
	for (i = 0; i < program->nr_fetches + G_N_ELEMENTS(builtins); i++) {
		const struct ktrace_fetch *fetch = i < program->nr_fetches ? &program->fetches[i] :
						   &builtins[i - program->nr_fetches];

		if (strncmp(fetch->name, parser->at, length) != 0 || fetch->name[length])
			continue;
		if (fetch->count)
			return fail_here(parser, "an array cannot be tested");
		if (i >= program->nr_fetches) {
			i = program->nr_fetches++;
			program->fetches[i] = *fetch;
			program->fetches[i].hidden = 1;
		}
		parser->at += length;
		return i;
	}
	return fail_unknown(parser, length);
}

static enum operator parse_operator(struct parser *parser)
{
	static const char *const tokens[] = { "==", "!=", "<=", ">=", "<", ">", "~", "!~" };
	enum operator operator;

	for (operator = EQUAL; operator < NO_OPERATOR; operator++)
		if (accept(parser, tokens[operator]))
			break;
	return operator;
}

/* Such as a word processor or a chat program puts in. */
static bool starts_with_typographic_quote(const char *text)
{
	gunichar first = g_utf8_get_char_validated(text, -1);

	return (first >= 0x2018 && first <= 0x201f) || first == 0xab || first == 0xbb;
}

/* Quoted, where a backslash escapes the quote, or a bare word. */
static int parse_string(struct parser *parser, GString *string, bool glob)
{
	const char *at, *special = glob ? "" : "*?[\\";
	char quote = 0;

	kt_skip_spaces(&parser->at);
	at = parser->at;
	if (*at == '"' || *at == '\'')
		quote = *at++;
	else if (starts_with_typographic_quote(at))
		return fail_here(parser, "that is a typographic quote: write \" or '");
	for (; *at && (quote ? *at != quote : !strchr(" \t\r\n()&|", *at)); at++) {
		if (*at == '\\' && (at[1] == quote || (at[1] == '\\' && !glob)) && at[1])
			at++;
		if (strchr(special, *at))
			g_string_append_c(string, '\\');
		g_string_append_c(string, *at);
	}
	if (quote ? !*at : !string->len)
		return fail_here(parser, quote ? "the string does not end" : "expected a string");
	if (string->len > KTRACE_MAX_PATTERN)
		return fail_here(parser, "a pattern has at most %d characters", KTRACE_MAX_PATTERN);
	parser->at = at + !!quote;
	return 0;
}

static void negate(struct ktrace_test *test)
{
	test->on_match = KTRACE_FILTER_REJECT;
	test->on_mismatch = KTRACE_FILTER_ACCEPT;
}

static int parse_string_test(struct parser *parser, struct ktrace_test *test)
{
	g_autoptr(GString) pattern = g_string_new(NULL);
	const char *before = parser->at;
	enum operator operator = parse_operator(parser);
	int at;

	if (operator != EQUAL && operator != UNEQUAL && operator != LIKE && operator != UNLIKE) {
		parser->at = before;
		kt_skip_spaces(&parser->at);
		return fail_here(parser, "a string takes ==, !=, ~ or !~");
	}
	at = parse_string(parser, pattern, operator == LIKE || operator == UNLIKE) ?:
	     kt_program_add_text(parser->program, pattern->str);
	if (at < 0)
		return at;
	test->pattern = at;
	if (operator == UNEQUAL || operator == UNLIKE)
		negate(test);
	return 0;
}

/* Hex may spell any bits; a negative number means its two's complement. */
static int parse_constant(struct parser *parser, const struct ktrace_fetch *fetch, bool ordered,
			  uint64_t *value)
{
	uint64_t mask = UINT64_MAX >> (64 - 8 * fetch->size), largest = mask;
	const char *at;
	bool negative;

	kt_skip_spaces(&parser->at);
	at = parser->at;
	if (at[0] == '\'' && at[1] && at[2] == '\'') {
		*value = (unsigned char)at[1];
		parser->at += 3;
		return 0;
	}
	negative = kt_scan(&at, "-");
	if (negative)
		largest = mask / 2 + 1;
	else if (fetch->type == KTRACE_TYPE_SIGNED && !kt_has_hex_prefix(at))
		largest = mask / 2;
	if (!kt_scan_number(&at, value) || g_ascii_isalnum(*at))
		return fail_here(parser, "expected a decimal or 0x number of up to 64 bits");
	if (*value > largest)
		return fail_here(parser, "that does not fit the %u bits of '%s'", 8 * fetch->size,
				 fetch->name);
	if (negative && ordered && fetch->type != KTRACE_TYPE_SIGNED)
		return fail_here(parser, "'%s' is unsigned: fetch it as :s%u", fetch->name,
				 8 * fetch->size);
	*value = (negative ? -*value : *value) & mask;
	parser->at = at;
	return 0;
}

/* NAME & BITS, which may be compared with 0 or with BITS. */
static int parse_bit_test(struct parser *parser, const struct ktrace_fetch *fetch,
			  struct ktrace_test *test)
{
	enum operator operator;
	uint64_t bits = 0, value = 0;

	if (parse_constant(parser, fetch, false, &bits))
		return -EINVAL;
	operator = parse_operator(parser);
	if (operator != EQUAL && operator != UNEQUAL && operator != NO_OPERATOR)
		return fail_here(parser, "masked bits take == or !=");
	if (operator != NO_OPERATOR && parse_constant(parser, fetch, false, &value))
		return -EINVAL;
	if (value & ~bits)
		return fail_here(parser, "that value has bits outside the mask");
	/* With the value's bits all inside the mask, the subtraction borrows only on a mismatch. */
	test->base = value;
	test->mask = bits;
	if (operator != EQUAL)
		negate(test);
	return 0;
}

static int parse_integer_test(struct parser *parser, const struct ktrace_fetch *fetch,
			      struct ktrace_test *test)
{
	uint64_t value = 0, least;
	enum operator operator;

	test->mask = UINT64_MAX >> (64 - 8 * fetch->size);
	least = fetch->type == KTRACE_TYPE_SIGNED ? test->mask / 2 + 1 : 0;
	kt_skip_spaces(&parser->at);
	if (parser->at[0] == '&' && parser->at[1] != '&' && accept(parser, "&"))
		return parse_bit_test(parser, fetch, test);
	if (g_str_has_prefix(parser->at, "~") || g_str_has_prefix(parser->at, "!~"))
		return fail_here(parser, "'%s' is a number, and only strings match a glob",
				 fetch->name);

	/* A name alone is true unless it is 0. */
	operator = parse_operator(parser);
	if (operator != NO_OPERATOR && parse_constant(parser, fetch, operator > UNEQUAL, &value))
		return -EINVAL;
	if (operator == AT_MOST || operator == GREATER) {
		test->base = least;
		test->span = (value - least) & test->mask;
	} else {
		test->base = value;
		if (operator == AT_LEAST || operator == LESS)
			test->span = (least - 1 - value) & test->mask;
	}
	if (operator != EQUAL && operator != AT_MOST && operator != AT_LEAST)
		negate(test);
	return 0;
}

static int parse_test(struct parser *parser)
{
	struct kt_program *program = parser->program;
	struct ktrace_test *test = &program->tests[program->nr_tests];
	const struct ktrace_fetch *fetch;
	int index;

	if (program->nr_tests == KTRACE_MAX_TESTS)
		return fail_here(parser, "a filter has at most %d comparisons", KTRACE_MAX_TESTS);
	index = parse_name(parser);
	if (index < 0)
		return index;
	fetch = &program->fetches[index];
	program->nr_tests++;
	/* Any comparison with a value that could not be read is false. */
	*test = (struct ktrace_test) {
		.fetch = index,
		.on_match = KTRACE_FILTER_ACCEPT,
		.on_mismatch = KTRACE_FILTER_REJECT,
		.on_fault = KTRACE_FILTER_REJECT,
	};
	return fetch->type == KTRACE_TYPE_STRING ? parse_string_test(parser, test) :
						   parse_integer_test(parser, fetch, test);
}

static int parse_or(struct parser *parser);

static int parse_unary(struct parser *parser)
{
	unsigned int first = parser->program->nr_tests;
	int err;

	if (++parser->depth > MAX_NESTING)
		return fail_here(parser, "a filter nests at most %d deep", MAX_NESTING);
	if (accept(parser, "!")) {
		err = parse_unary(parser);
		lead(parser->program, first, KTRACE_FILTER_REJECT, KTRACE_FILTER_ACCEPT);
	} else if (accept(parser, "(")) {
		err = parse_or(parser);
		if (!err && !accept(parser, ")"))
			err = fail_here(parser, "expected ')'");
	} else {
		err = parse_test(parser);
	}
	parser->depth--;
	return err;
}

static int parse_and(struct parser *parser)
{
	unsigned int first = parser->program->nr_tests;
	int err = parse_unary(parser);

	while (!err && accept(parser, "&&")) {
		lead(parser->program, first, parser->program->nr_tests, KTRACE_FILTER_REJECT);
		err = parse_unary(parser);
	}
	return err;
}

static int parse_or(struct parser *parser)
{
	unsigned int first = parser->program->nr_tests;
	int err = parse_and(parser);

	while (!err && accept(parser, "||")) {
		lead(parser->program, first, KTRACE_FILTER_ACCEPT, parser->program->nr_tests);
		err = parse_and(parser);
	}
	return err;
}

int kt_filter_compile(struct kt_program *program, const char *text)
{
	struct parser parser = { .program = program, .text = text, .at = text };
	int err = parse_or(&parser);

	kt_skip_spaces(&parser.at);
	if (err || !*parser.at)
		return err;
	return fail_here(&parser, *parser.at == '=' ? "compare with '=='" :
			 "expected '&&', '||' or the end");
}
