// SPDX-License-Identifier: GPL-2.0-only
#include <libktrace/words.h>

#include "probe/place/location.h"
#include "words.h"

/* An option that just sets a bit has it in its value. */
#define FLAG(bit)	(0x10000 | (bit))
#define OPTION(bit)	(0x20000 | (bit))

#define MAX_DEPTH	16

static const struct option options[] = {
	{ "name", required_argument, NULL, 'n' },
	{ "buffer", required_argument, NULL, 'b' },
	{ "filter", required_argument, NULL, 'f' },
	{ "max-active", required_argument, NULL, 'm' },
	{ "rate", required_argument, NULL, 'r' },
	{ "sample", required_argument, NULL, 's' },
	{ "cgroup", required_argument, NULL, 'c' },
	{ "tree", required_argument, NULL, 't' },
	{ "under", required_argument, NULL, 'u' },
	{ "depth", required_argument, NULL, 'D' },
	{ "calls", no_argument, NULL, OPTION(KTRACE_SPEC_CALLS) },
	{ "return", no_argument, NULL, FLAG(KTRACE_PROBE_RETURN) },
	{ "stack", no_argument, NULL, FLAG(KTRACE_PROBE_STACK) },
	{ "interrupted-stack", no_argument, NULL,
	  FLAG(KTRACE_PROBE_STACK | KTRACE_PROBE_INTERRUPTED) },
	{ "user-stack", optional_argument, NULL, 'U' },
	{ "freeze", no_argument, NULL, FLAG(KTRACE_PROBE_FREEZE) },
	{ "pending", no_argument, NULL, FLAG(KTRACE_PROBE_PENDING) },
	{ "kprobe", no_argument, NULL, FLAG(KTRACE_PROBE_KPROBE) },
	{ "exact", no_argument, NULL, OPTION(KTRACE_SPEC_EXACT) },
	{ "all", no_argument, NULL, OPTION(KTRACE_SPEC_ALL) },
	{ "inlined", no_argument, NULL, OPTION(KTRACE_SPEC_INLINED) },
	{ "optional", no_argument, NULL, OPTION(KTRACE_SPEC_OPTIONAL) },
	{ "dry-run", no_argument, NULL, 'd' },
	{}
};

static int take_count(const char *option, const char *value, uint32_t max, uint32_t *count)
{
	uint64_t number = 0;
	int err = ktrace_parse_number(option, value, 1, max, &number);

	*count = number;
	return err;
}

static int take_option(void *context, int option, const char *value)
{
	struct ktrace_probe_words *words = context;
	struct ktrace_probe_spec *spec = &words->spec;

	if (option & FLAG(0)) {
		spec->flags |= option & ~FLAG(0);
	} else if (option & OPTION(0)) {
		spec->options |= option & ~OPTION(0);
	} else if (option == 'n') {
		spec->name = value;
	} else if (option == 'b') {
		spec->buffer = value;
	} else if (option == 'f') {
		if (spec->filter)
			return kt_fail(EINVAL, "--filter comes once: join the conditions with &&");
		spec->filter = value;
	} else if (option == 'm') {
		return take_count("--max-active", value, KTRACE_MAX_ACTIVE, &spec->max_active);
	} else if (option == 'r') {
		return take_count("--rate", value, INT32_MAX, &spec->rate);
	} else if (option == 's') {
		return take_count("--sample", value, INT32_MAX, &spec->sample);
	} else if (option == 'c') {
		spec->cgroup = value;
	} else if (option == 'u') {
		if (spec->under)
			return kt_fail(EINVAL, "--under comes once");
		spec->under = value;
	} else if (option == 't') {
		return take_count("--tree", value, INT32_MAX, &spec->tree);
	} else if (option == 'D') {
		return take_count("--depth", value, MAX_DEPTH, &spec->depth);
	} else if (option == 'U') {
		if (value && strcmp(value, "fp") != 0)
			return kt_fail(EINVAL,
				       "--user-stack takes '=fp' or nothing, not '%s'", value);
		spec->flags |= KTRACE_PROBE_USER_STACK | (value ? KTRACE_PROBE_USER_FP : 0);
	} else if (option == 'd') {
		words->dry_run = true;
	}
	return 0;
}

/* A frame that was pasted with no quotes is several words. Returns how many. */
static unsigned int count_location_words(char **words)
{
	unsigned int count = 0;

	while (words[count] && !kt_has_frame(words[count]))
		count++;
	if (!words[count++])
		return 1 + (count > 2 && (!strcmp(*words, "?") || !strcmp(*words, "=>")));
	/* "[module]", "[module BUILD_ID]", arm64's "(P)", or ftrace's "<ADDRESS>". */
	while (words[count] && (strchr("[<", *words[count]) || !strcmp(words[count], "(P)") ||
				(*words[count - 1] == '[' && !strchr(words[count - 1], ']'))))
		count++;
	return count;
}

int ktrace_probe_words_parse(struct ktrace_probe_words *words, char **argv)
{
	g_autoptr(GString) location = g_string_new(NULL);
	char **operands;
	int err;

	*words = (struct ktrace_probe_words){ 0 };
	err = kt_parse_options(argv, options, take_option, words, &operands) ?:
	      ktrace_check_operands(operands, 1, UINT_MAX, "the location");
	if (err)
		return err;
	for (unsigned int left = count_location_words(operands); left; left--)
		g_string_append_printf(location, "%s%s", *operands++, left > 1 ? " " : "");
	words->location = ktrace_location_parse(location->str);
	words->spec.location = words->location;
	words->spec.fetches = (const char *const *)operands;
	return words->location ? 0 : kt_errno();
}
