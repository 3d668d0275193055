// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "buffer_words.h"
#include "words.h"

/* Each verb takes those from some point on. */
static const struct option options[] = {
	{ "mode", required_argument, NULL, 'm' },
	{ "size", required_argument, NULL, 's' },
	{ "subbuf-size", required_argument, NULL, 'b' },
	{ "freeze-on", required_argument, NULL, 'f' },
	{}
};

static int parse_freeze_on(const char *text)
{
	static const char *const causes[] = {
		"none", [KTRACE_FREEZE_ON_WARN] = "warn", [KTRACE_FREEZE_ON_OOPS] = "oops", NULL,
	};
	g_auto(GStrv) list = g_strsplit(text, ",", -1);
	int freeze_on = 0, cause;

	for (char **word = list; *word; word++) {
		cause = kt_parse_choice("--freeze-on", *word, causes);
		if (cause < 0)
			return cause;
		freeze_on |= cause;
	}
	return freeze_on;
}

static int take_option(void *context, int option, const char *value)
{
	static const char *const modes[] = {
		[KTRACE_MODE_OVERWRITE] = "overwrite", [KTRACE_MODE_DISCARD] = "discard", NULL,
	};
	struct kt_buffer_words *words = context;
	int mode;

	switch (option) {
	case 'm':
		mode = kt_parse_choice("--mode", value, modes);
		words->mode = mode;
		return MIN(mode, 0);
	case 's':
		return kt_parse_size("--size", value, UINT64_MAX, &words->size);
	case 'b':
		return kt_parse_size("--subbuf-size", value, UINT32_MAX, &words->subbuf_size);
	default:
		words->freeze_on = parse_freeze_on(value);
		return MIN(words->freeze_on, 0);
	}
}

static int create(const struct kt_buffer_words *words, struct ktrace_control *control)
{
	return ktrace_buffer_create(control, words->name, words->mode, words->size,
				    words->subbuf_size, MAX(words->freeze_on, 0));
}

static int set(const struct kt_buffer_words *words, struct ktrace_control *control)
{
	return ktrace_buffer_freeze_on(control, words->name, words->freeze_on);
}

static int destroy(const struct kt_buffer_words *words, struct ktrace_control *control)
{
	return ktrace_buffer_destroy(control, words->name);
}

static const struct kt_buffer_verb {
	const char *name;
	const struct option *options;
	int (*apply)(const struct kt_buffer_words *words, struct ktrace_control *control);
} verbs[] = {
	{ "create", options, create },
	{ "set", options + 3, set },
	{ "destroy", options + 4, destroy },
};

int kt_buffer_words_parse(struct kt_buffer_words *words, char **argv)
{
	char **operands;
	int err;

	*words = (struct kt_buffer_words){ .mode = KTRACE_MODE_OVERWRITE, .freeze_on = -1 };
	for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++)
		if (!g_strcmp0(argv[0], verbs[i].name))
			words->verb = &verbs[i];
	if (!words->verb)
		return kt_fail(EINVAL, "unknown command '%s'", argv[0] ?: "");
	err = kt_parse_options(argv, words->verb->options, take_option, words, &operands) ?:
	      kt_check_operands(operands, 1, 1, "the buffer's name");
	if (err)
		return err;
	words->name = operands[0];
	if (words->verb->apply == set && words->freeze_on < 0)
		return kt_fail(EINVAL, "--freeze-on is missing");
	return 0;
}

int kt_buffer_words_apply(const struct kt_buffer_words *words, struct ktrace_control *control)
{
	return words->verb->apply(words, control);
}
