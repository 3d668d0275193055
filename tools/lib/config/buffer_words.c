// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <unistd.h>
#include <libktrace/info.h>

#include "buffer_words.h"
#include "control/netlink.h"
#include "region/persist.h"
#include "words.h"

/* Of the region, --try-persist leaves so much for probes and for the symbols of modules. */
#define SPARE_ROOM	((uint64_t)1 << 20)
/* The first persistent buffer also brings the kernel's symbols and the log. */
#define FIRST_ROOM	((uint64_t)3 << 20)

/* Each verb takes those from some point on. */
static const struct option options[] = {
	{ "persist", no_argument, NULL, 'p' },
	{ "try-persist", no_argument, NULL, 't' },
	{ "marks-only", no_argument, NULL, 'o' },
	{ "mode", required_argument, NULL, 'm' },
	{ "size", required_argument, NULL, 's' },
	{ "subbuf-size", required_argument, NULL, 'b' },
	{ "freeze-on", required_argument, NULL, 'f' },
	{ "save-on", required_argument, NULL, 'v' },
	{}
};

/* From bit 0 of KTRACE_FREEZE_ON_* on, after the word for no bit. */
static const char *const causes[] = {
	"none", "warn", "oops", "hung-task", "lockup", "rcu-stall", "oom", NULL,
};

static int parse_causes(const char *option, const char *text)
{
	g_auto(GStrv) list = g_strsplit(text, ",", -1);
	int freeze_on = 0, cause;

	for (char **word = list; *word; word++) {
		cause = ktrace_parse_choice(option, g_strdelimit(*word, "_", '-'), causes);
		if (cause < 0)
			return cause;
		freeze_on |= 1 << cause >> 1;
	}
	return freeze_on;
}

int ktrace_buffer_words_run(char **argv, bool *is_usage)
{
	struct ktrace_control *control;
	struct kt_buffer_words words;
	int err = kt_buffer_words_parse(&words, argv);

	*is_usage = err;
	if (err)
		return err;
	control = ktrace_control_open();
	err = control ? kt_buffer_words_apply(&words, control) : kt_errno();
	ktrace_control_close(control);
	return err;
}

char *ktrace_causes_text(uint64_t freeze_on)
{
	GString *text = g_string_new(NULL);

	for (int i = 1; causes[i]; i++)
		if (freeze_on & 1 << i >> 1)
			g_string_append_printf(text, "%s%s", text->len ? "," : "", causes[i]);
	return g_string_free(text->len ? text : g_string_append(text, causes[0]), false);
}

static int take_option(void *context, int option, const char *value)
{
	static const char *const modes[] = {
		[KTRACE_MODE_OVERWRITE] = "overwrite", [KTRACE_MODE_DISCARD] = "discard", NULL,
	};
	struct kt_buffer_words *words = context;
	int mode;

	switch (option) {
	case 'p':
		words->state |= KTRACE_BUFFER_PERSISTENT;
		return 0;
	case 't':
		words->try_persist = true;
		return 0;
	case 'o':
		words->state |= KTRACE_BUFFER_MARKS_ONLY;
		return 0;
	case 'm':
		mode = ktrace_parse_choice("--mode", value, modes);
		words->mode = mode;
		return MIN(mode, 0);
	case 's':
		return ktrace_parse_size("--size", value, UINT64_MAX, &words->size);
	case 'b':
		return ktrace_parse_size("--subbuf-size", value, UINT32_MAX, &words->subbuf_size);
	case 'v':
		words->save_on = parse_causes("--save-on", value);
		return MIN(words->save_on, 0);
	default:
		words->freeze_on = parse_causes("--freeze-on", value);
		return MIN(words->freeze_on, 0);
	}
}

static int set_save_on(const struct kt_buffer_words *words, struct ktrace_control *control)
{
	return words->save_on < 0 ? 0 : ktrace_buffer_save_on(control, words->name, words->save_on);
}

static bool fits_region(const struct kt_buffer_words *words, struct ktrace_control *control)
{
	uint64_t rings =
		words->state & KTRACE_BUFFER_MARKS_ONLY ? 1 : sysconf(_SC_NPROCESSORS_ONLN);
	struct ktrace_region region;

	if (ktrace_control_region(control, &region) || !region.size)
		return false;
	if (rings * words->size + (region.nr_kallsyms ? SPARE_ROOM : FIRST_ROOM) <= region.room)
		return true;
	kt_note("buffer %s will not outlast a reset, as the region has no room for it",
		words->name);
	return false;
}

static int create_with(const struct kt_buffer_words *words, struct ktrace_control *control,
		       bool persistent)
{
	return (persistent ? kt_buffer_create_in_region : kt_buffer_create)
		(control, words->name, words->mode, words->size, words->subbuf_size,
		 MAX(words->freeze_on, 0), words->state) ?: set_save_on(words, control);
}

static int create(const struct kt_buffer_words *words, struct ktrace_control *control)
{
	if (words->try_persist && fits_region(words, control)) {
		int err = create_with(words, control, true);

		if (err != -ENOMEM)
			return err;
		kt_note("%s; so it will not outlast a reset", ktrace_error());
	}
	return create_with(words, control, words->state & KTRACE_BUFFER_PERSISTENT);
}

static int set(const struct kt_buffer_words *words, struct ktrace_control *control)
{
	if (words->freeze_on >= 0 &&
	    ktrace_buffer_freeze_on(control, words->name, words->freeze_on))
		return kt_errno();
	return set_save_on(words, control);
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
	{ "set", options + 6, set },
	{ "destroy", options + 8, destroy },
};

int kt_buffer_words_parse(struct kt_buffer_words *words, char **argv)
{
	char **operands;
	int err;

	*words = (struct kt_buffer_words){
		.mode = KTRACE_MODE_OVERWRITE, .freeze_on = -1, .save_on = -1,
	};
	for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++)
		if (!g_strcmp0(argv[0], verbs[i].name))
			words->verb = &verbs[i];
	if (!words->verb)
		return kt_fail(EINVAL, "unknown command '%s'", argv[0] ?: "");
	err = kt_parse_options(argv, words->verb->options, take_option, words, &operands) ?:
	      ktrace_check_operands(operands, 1, 1, "the buffer's name");
	if (err)
		return err;
	words->name = operands[0];
	if (words->verb->apply == set && words->freeze_on < 0 && words->save_on < 0)
		return kt_fail(EINVAL, "--save-on or --freeze-on is missing");
	return 0;
}

int kt_buffer_words_apply(const struct kt_buffer_words *words, struct ktrace_control *control)
{
	return words->verb->apply(words, control);
}

bool kt_buffer_words_hold(const struct kt_buffer_words *words, struct ktrace_control *control)
{
	struct ktrace_inventory *inventory = ktrace_control_inventory(control);
	const struct ktrace_buffer_info *buffer;
	bool found = false;

	if (!inventory)
		return false;
	ktrace_for_each_buffer(buffer, inventory)
		found |= words->verb->apply == create && !strcmp(buffer->name, words->name) &&
			 buffer->mode == words->mode &&
			 (buffer->state & words->state) == words->state &&
			 (!words->size || buffer->size == words->size) &&
			 (!words->subbuf_size || buffer->subbuf_size == words->subbuf_size) &&
			 (words->freeze_on < 0 ||
			  buffer->freeze_on == (uint64_t)words->freeze_on) &&
			 (words->save_on < 0 || buffer->save_on == (uint64_t)words->save_on);
	ktrace_inventory_free(inventory);
	return found;
}
