// SPDX-License-Identifier: GPL-2.0-only
/* Parse one fetch: [NAME=]VALUE[:TYPE], as in tracefs's kprobe_events. */
#include "arch/choose.h"
#include "program.h"
#include "scan.h"

static int fail_at(const char *rest, const char *expected)
{
	if (!*rest)
		return kt_fail(EINVAL, "%s is missing at the end", expected);
	return kt_fail(EINVAL, "expected %s at '%s'", expected, rest);
}

/* Go on from @value to the memory at @offset from it. */
int kt_value_follow(struct kt_value *value, int64_t offset, bool user)
{
	struct ktrace_fetch *fetch = &value->fetch;

	if (fetch->nr_derefs == KTRACE_MAX_DEREFS)
		return kt_fail(E2BIG, "a fetch follows at most %d pointers", KTRACE_MAX_DEREFS);
	if (offset < INT32_MIN || offset > INT32_MAX)
		return kt_fail(ERANGE, "an offset must fit 32 bits");
	if (fetch->bit_width)
		return kt_fail(EINVAL, "a bitfield is no pointer");
	fetch->user |= user << fetch->nr_derefs;
	fetch->offsets[fetch->nr_derefs++] = offset;
	fetch->type = KTRACE_TYPE_HEX;
	fetch->size = sizeof(uint64_t);
	fetch->count = 0;
	fetch->max_length = 0;
	value->in_place = true;
	value->points_to_string = false;
	value->aggregate = false;
	return 0;
}

int kt_need_entry(const struct kt_program *program, const char *what)
{
	g_autofree char *names = NULL;

	if (program->place->entry)
		return 0;
	names = kt_native_arch->code->register_names(true);
	return kt_fail(EINVAL,
		       "%s is known only at a function's entry; further in, the compiler may have moved it. Fetch a register: at entry the arguments are in %s",
		       what, names);
}

static void set_name(struct kt_value *value, const char *name, size_t length)
{
	g_strlcpy(value->fetch.name, name, MIN(length + 1, sizeof(value->fetch.name)));
	g_strcanon(value->fetch.name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
}

static int parse_register(struct kt_program *program, const char **text, struct kt_value *value)
{
	g_autofree char *names = NULL;
	size_t length = kt_identifier_length(*text);
	unsigned int size;
	int offset = kt_native_arch->code->find_register(*text, length, &size);
	size_t i;

	if (program->place->tracepoint)
		return kt_fail(EINVAL, "a tracepoint has arguments, not registers");
	if (offset < 0) {
		names = kt_native_arch->code->register_names(false);
		return kt_fail(EINVAL, "unknown register; there are %s", names);
	}
	value->fetch.source = KTRACE_SRC_REGISTER;
	value->fetch.operand = offset;
	value->fetch.size = size;
	set_name(value, *text, length);
	for (i = 0; value->fetch.name[i]; i++)
		value->fetch.name[i] = g_ascii_tolower(value->fetch.name[i]);
	*text += length;
	return 0;
}

static int parse_stack(struct kt_program *program, const char **text, struct kt_value *value)
{
	uint64_t slot;

	if (program->place->tracepoint)
		return kt_fail(EINVAL, "a tracepoint has arguments, not a stack pointer");
	value->fetch.source = KTRACE_SRC_REGISTER;
	value->fetch.operand = kt_native_arch->code->stack_register();
	if (!kt_scan_number(text, &slot))
		return 0;
	if (kt_value_follow(value, MIN(slot, INT32_MAX) * sizeof(uint64_t), false))
		return kt_errno();
	value->in_place = false;
	return 0;
}

static int parse_variable(struct kt_program *program, const char **text, struct kt_value *value)
{
	struct ktrace_fetch *fetch = &value->fetch;
	uint64_t number;

	set_name(value, *text, kt_identifier_length(*text));
	if (kt_scan(text, "arg")) {
		if (!kt_scan_number(text, &number) || !number || number > KTRACE_MAX_ARGS)
			return kt_fail(EINVAL, "arguments go from $arg1 to $arg%d",
				       KTRACE_MAX_ARGS);
		fetch->source = KTRACE_SRC_ARGUMENT;
		fetch->operand = number - 1;
		return kt_need_entry(program, "an argument");
	}
	if (kt_scan(text, "retval")) {
		if (!program->on_return)
			return kt_fail(EINVAL, "$retval needs --return");
		fetch->source = KTRACE_SRC_RETVAL;
		return MIN(kt_btf_retval(program, text, value), 0);
	}
	if (kt_scan(text, "comm") || kt_scan(text, "COMM")) {
		fetch->source = KTRACE_SRC_COMM;
		value->points_to_string = true;
		return 0;
	}
	if (kt_scan(text, "stack"))
		return parse_stack(program, text, value);
	return kt_fail(EINVAL,
		       "unknown variable; there are $argN, $args, $retval, $stack, $stackN and $comm");
}

/* An optional sign, then a number. */
static bool scan_signed(const char **text, int64_t *value)
{
	bool negative = kt_scan(text, "-");
	uint64_t magnitude;

	if (!negative)
		kt_scan(text, "+");
	if (!kt_scan_number(text, &magnitude))
		return false;
	*value = negative ? -magnitude : magnitude;
	return true;
}

/* @ADDRESS, or @SYMBOL with an optional offset. */
static int parse_memory(struct kt_program *program, const char **text, struct kt_value *value)
{
	g_autofree char *name = NULL;
	size_t length = strspn(*text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.");
	const struct kt_symtab *symtab;
	const struct kt_ksym *symbol;
	int64_t offset = 0;
	uint64_t address;

	value->fetch.source = KTRACE_SRC_CONSTANT;
	if (kt_scan_number(text, &address)) {
		value->fetch.operand = address;
		return kt_value_follow(value, 0, false);
	}
	symtab = kt_kernel_symtab(program->kernel);
	if (!symtab)
		return kt_errno();
	name = g_strndup(*text, length);
	symbol = kt_symtab_find(symtab, program->place->module, name) ?:
		 kt_symtab_find(symtab, NULL, name);
	if (!symbol)
		return kt_fail(ENOENT, "unknown symbol '%.*s'", (int)length, *text);
	if (kt_ksym_is_percpu(symtab, symbol))
		return kt_fail(EINVAL, "%s is a per-CPU variable, which has no one address",
			       symbol->name);
	if (*symbol->module && (program->pending || strcmp(symbol->module, program->place->module)))
		return kt_fail(EINVAL, "%s would move if module %s were loaded again", symbol->name,
			       symbol->module);
	set_name(value, *text, length);
	*text += length;
	if ((**text == '+' || **text == '-') && !scan_signed(text, &offset))
		return fail_at(*text, "an offset");
	value->fetch.operand = symbol->address;
	return kt_value_follow(value, offset, false);
}

static int parse_start(struct kt_program *program, const char **text, struct kt_value *value)
{
	int64_t constant;

	if (kt_scan(text, "%"))
		return parse_register(program, text, value);
	if (kt_scan(text, "$"))
		return parse_variable(program, text, value);
	if (kt_scan(text, "@"))
		return parse_memory(program, text, value);
	if (kt_scan(text, "\\")) {
		if (!scan_signed(text, &constant))
			return fail_at(*text, "a number");
		value->fetch.source = KTRACE_SRC_CONSTANT;
		value->fetch.operand = constant;
		return 0;
	}
	if (kt_identifier_length(*text))
		return kt_btf_argument(program, text, value);
	return fail_at(*text,
		       "%register, $variable, @symbol, +offset(...) or a name (quote a $ from the shell)");
}

/* Any number of +OFFSET( before the start, and as many ) after it. */
static int parse_value(struct kt_program *program, const char **text, struct kt_value *value)
{
	int64_t offsets[KTRACE_MAX_DEREFS];
	bool user[KTRACE_MAX_DEREFS];
	unsigned int depth = 0;
	uint64_t magnitude;

	for (kt_skip_spaces(text); **text == '+' || **text == '-'; kt_skip_spaces(text)) {
		bool negative = *(*text)++ == '-';

		if (depth == KTRACE_MAX_DEREFS)
			return kt_fail(E2BIG, "a fetch follows at most %d pointers",
				       KTRACE_MAX_DEREFS);
		user[depth] = kt_scan(text, "u");
		if (!kt_scan_number(text, &magnitude))
			return fail_at(*text, "an offset");
		magnitude = MIN(magnitude, UINT32_MAX);
		offsets[depth++] = negative ? -magnitude : magnitude;
		if (!kt_scan(text, "("))
			return fail_at(*text, "'('");
	}
	if (parse_start(program, text, value))
		return kt_errno();
	while (depth--) {
		kt_skip_spaces(text);
		if (!kt_scan(text, ")"))
			return fail_at(*text, "')'");
		if (kt_value_follow(value, offsets[depth], user[depth]))
			return kt_errno();
	}
	kt_skip_spaces(text);
	return 0;
}

static bool scan_size(const char **text, struct ktrace_fetch *fetch)
{
	uint64_t bits;

	if (!kt_scan_number(text, &bits) || (bits != 8 && bits != 16 && bits != 32 && bits != 64))
		return false;
	fetch->size = bits / 8;
	return true;
}

/* bWIDTH@OFFSET/CONTAINER */
static int parse_bitfield(const char **text, struct ktrace_fetch *fetch)
{
	uint64_t width, offset;

	if (!kt_scan_number(text, &width) || !kt_scan(text, "@") ||
	    !kt_scan_number(text, &offset) ||
	    !kt_scan(text, "/") || !scan_size(text, fetch))
		return kt_fail(EINVAL,
			       "a bitfield is bWIDTH@OFFSET/SIZE, with a size of 8, 16, 32 or 64");
	if (!width || width > 64 || offset > 64 || width + offset > fetch->size * 8U)
		return kt_fail(EINVAL, "the bitfield does not fit its %u bits", fetch->size * 8);
	fetch->type = KTRACE_TYPE_UNSIGNED;
	fetch->bit_width = width;
	fetch->bit_offset = offset;
	return 0;
}

static int make_string(struct kt_value *value, bool user)
{
	struct ktrace_fetch *fetch = &value->fetch;

	if (!value->in_place && kt_value_follow(value, 0, false))
		return kt_errno();
	fetch->type = KTRACE_TYPE_STRING;
	fetch->size = 0;
	fetch->user |= user << (fetch->nr_derefs - !fetch->count);
	return 0;
}

static int parse_scalar_type(const char **text, struct ktrace_fetch *fetch)
{
	static const char letters[] = {
		[KTRACE_TYPE_UNSIGNED] = 'u', [KTRACE_TYPE_SIGNED] = 's', [KTRACE_TYPE_HEX] = 'x',
	};
	const char *letter = memchr(letters, **text, sizeof(letters));
	unsigned int container = fetch->size;

	if (kt_scan(text, "b"))
		return parse_bitfield(text, fetch);
	if (kt_scan(text, "symbol") || kt_scan(text, "symstr")) {
		fetch->type = KTRACE_TYPE_SYMBOL;
		fetch->size = sizeof(uint64_t);
	} else if (kt_scan(text, "char")) {
		fetch->type = KTRACE_TYPE_CHAR;
		fetch->size = 1;
	} else {
		*text += !!letter;
		if (!letter || !scan_size(text, fetch))
			return kt_fail(EINVAL,
				       "unknown type; there are u8 to u64, s8 to s64, x8 to x64, char, string, ustring, symbol, bitfields and arrays");
		fetch->type = letter - letters;
	}
	/* A member that is a bitfield keeps the word that holds it. */
	if (fetch->bit_width)
		fetch->size = container;
	return 0;
}

static int parse_type(const char **text, struct kt_value *value)
{
	struct ktrace_fetch *fetch = &value->fetch;
	bool user = kt_scan(text, "ustring"), string = user || kt_scan(text, "string");
	uint64_t count = 0;

	if (!string && parse_scalar_type(text, fetch))
		return kt_errno();
	if (kt_scan(text, "[") && (!kt_scan_number(text, &count) || !kt_scan(text, "]") || !count ||
				   count > KTRACE_MAX_ARRAY))
		return kt_fail(EINVAL, "an array is TYPE[N], with N from 1 to %d",
			       KTRACE_MAX_ARRAY);
	if (count && !value->in_place)
		return kt_fail(EINVAL, "an array lies in memory: write +0(...)");
	if (fetch->bit_width && (count || string || fetch->type == KTRACE_TYPE_SYMBOL))
		return kt_fail(EINVAL, "a bitfield is no array, string or symbol");
	fetch->count = count;
	if (!string || count)
		fetch->max_length = 0;
	return string ? make_string(value, user) : 0;
}

int kt_fetch_parse(struct kt_program *program, const char *text, struct ktrace_fetch *fetch)
{
	struct kt_value value = {
		.fetch = { .name = "value", .type = KTRACE_TYPE_HEX, .size = sizeof(uint64_t) },
	};
	size_t length = kt_identifier_length(text);
	const char *name = NULL;
	int err = 0;

	if (strchr(text, '=')) {
		name = text;
		text += length;
		kt_skip_spaces(&text);
		if (!length || length >= KTRACE_FETCH_NAME_LEN || !kt_scan(&text, "="))
			return kt_fail(EINVAL, "a name is a C identifier of up to %d characters",
				       KTRACE_FETCH_NAME_LEN - 1);
	}
	if (parse_value(program, &text, &value))
		return kt_errno();
	if (name)
		set_name(&value, name, length);

	if (kt_scan(&text, ":")) {
		kt_skip_spaces(&text);
		err = parse_type(&text, &value);
	} else if (value.points_to_string) {
		err = make_string(&value, false);
	} else if (value.aggregate) {
		err = kt_fail(EINVAL,
			      "it is a struct or a long array: name a member, or give a type");
	}
	if (!err && *text)
		err = fail_at(text, "the end or ':TYPE'");
	*fetch = value.fetch;
	return err;
}
