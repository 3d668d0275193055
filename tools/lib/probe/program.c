// SPDX-License-Identifier: GPL-2.0-only
/* Put a probe's fetches together: defaults, $args, names, and the text that shows them. */
#include "program.h"

int kt_program_add_text(struct kt_program *program, const char *text)
{
	size_t size = strlen(text) + 1, at = program->text_size;

	if (size > sizeof(program->text) - at)
		return kt_fail(E2BIG, "the fetches and the filter have over %d characters",
			       KTRACE_MAX_TEXT);
	memcpy(program->text + at, text, size);
	program->text_size += size;
	return at;
}

static bool name_taken(const struct kt_program *program, const char *name)
{
	unsigned int i;

	for (i = 0; i < program->nr_fetches; i++)
		if (!strcmp(program->fetches[i].name, name))
			return true;
	return false;
}

static int add_fetch(struct kt_program *program, const char *text)
{
	struct ktrace_fetch *fetch = &program->fetches[program->nr_fetches];
	char base[KTRACE_FETCH_NAME_LEN];
	unsigned int copy;

	if (program->nr_fetches - program->on_return == KT_MAX_USER_FETCHES)
		return kt_fail(E2BIG, "a probe has at most %d fetches", KT_MAX_USER_FETCHES);
	if (kt_fetch_parse(program, text, fetch))
		return kt_fail(errno, "fetch '%s': %s", text, ktrace_error());
	if (strchr(text, '=') && name_taken(program, fetch->name))
		return kt_fail(EEXIST, "two fetches are named '%s'", fetch->name);

	g_strlcpy(base, fetch->name, sizeof(base) - strlen("_99"));
	for (copy = 2; name_taken(program, fetch->name); copy++)
		g_snprintf(fetch->name, sizeof(fetch->name), "%s_%u", base, copy);
	program->nr_fetches++;
	return 0;
}

static int add_all_arguments(struct kt_program *program)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	int err = kt_btf_argument_names(program, names);
	unsigned int i;

	if (err)
		kt_set_error(-err, "fetch '$args': %s", ktrace_error());
	for (i = 0; i < names->len && !err; i++)
		err = add_fetch(program, names->pdata[i]);
	return err;
}

/* Without fetches, a return has its value and a tracepoint its arguments. */
static const char *default_fetch(struct kt_program *program)
{
	const char *module = program->place->module, *rest = "";
	struct kt_value value = {};

	if (program->on_return)
		return kt_btf_retval(program, &rest, &value) == KT_BTF_VOID ? NULL : "$retval";
	return program->place->tracepoint && kt_kernel_btf(program->kernel, module) ?
	       "$args" : NULL;
}

int kt_program_compile(struct kt_program *program, const char *const *fetches, const char *filter)
{
	g_autoptr(GString) shown = g_string_new(NULL);
	const char *defaults[2] = {};
	int err = 0;

	program->nr_fetches = 0;
	program->nr_tests = 0;
	program->text_size = 0;
	if (program->on_return)
		program->fetches[program->nr_fetches++] = (struct ktrace_fetch) {
			.name = "duration_ns", .source = KTRACE_SRC_DURATION,
			.size = sizeof(uint64_t),
		};
	if (!fetches || !*fetches) {
		defaults[0] = default_fetch(program);
		fetches = defaults;
	}

	for (; *fetches && !err; fetches++) {
		g_autofree char *text = g_strstrip(g_strdup(*fetches));

		err = strcmp(text, "$args") && strcmp(text, "$arg*") ? add_fetch(program, text) :
								       add_all_arguments(program);
		g_string_append_printf(shown, "%s%s", shown->len ? " " : "", text);
	}
	if (!err && (kt_program_add_text(program, shown->str) < 0 ||
		     kt_program_add_text(program, filter ?: "") < 0))
		err = kt_errno();
	return err || !filter ? err : kt_filter_compile(program, filter);
}
