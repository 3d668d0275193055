// SPDX-License-Identifier: GPL-2.0-only
#include "dump.h"
#include "dump/file/folder.h"
#include "error.h"
#include "logs/read.h"
#include "remains.h"

/* Returns NULL, with an error set unless @folder has no log. */
static struct kt_state *read_logs_in(const struct ktrace_trace *trace, const char *folder)
{
	g_autoptr(GPtrArray) paths = kt_logs_in(folder);
	struct kt_input input = { 0 };
	struct kt_state *state = NULL;

	if (!paths->len)
		return NULL;
	g_ptr_array_add(paths, NULL);
	if (!kt_input_open(&input, (const char *const *)paths->pdata))
		state = kt_read_saved_log(&input, trace->boot);
	kt_input_close(&input);
	return state;
}

static int load_files(struct ktrace_trace *trace, const char *const *paths)
{
	struct kt_input input = { 0 };
	int err = kt_input_open(&input, paths);

	if (!err && !kt_input_is_text(&input))
		return kt_dump_load(trace, &input);
	if (!err && !trace->may_be_empty)
		err = kt_fail(EBADMSG, "%s is not a crash dump, but text; 'report' reads a kernel's log",
			      input.name);
	if (!err)
		trace->state = kt_read_saved_log(&input, trace->boot);
	err = err ?: trace->state ? 0 : kt_errno();
	kt_input_close(&input);
	return err;
}

/* kdump saves the log before the dump, so that is often whole when the dump is not. */
int kt_remains_load(struct ktrace_trace *trace, const char *const *paths)
{
	g_autoptr(GPtrArray) dumps = *paths ? kt_dumps_in(*paths) : NULL;
	int err = load_files(trace, paths);
	g_autofree char *why = g_strdup(err ? ktrace_error() : "its log cannot be read");
	struct kt_state *state;

	if (!trace->may_be_empty || !dumps || paths[1] ||
	    !g_file_test(*paths, G_FILE_TEST_IS_DIR) ||
	    (!err && ktrace_table_rows(kt_state_find(trace->state, "log"))))
		return err;
	state = read_logs_in(trace, *paths);
	if (!state && !dumps->len)
		return err ? kt_errno() : 0;
	if (!state)
		return err ? kt_fail(-err, "%s", why) : 0;
	if (dumps->len)
		kt_state_lacks(state, "all that only the dump would have: %s", why);
	g_clear_pointer(&trace->state, kt_state_unref);
	trace->state = state;
	if (trace->source)
		trace->source->state = NULL;
	return 0;
}
