// SPDX-License-Identifier: GPL-2.0-only
#include "view.h"

/* Without a catalog nothing can be decoded, only moved into streams. */
static int recover_rings(const char *path, const char *output, const struct view *view)
{
	if (!output || view->buffer || view->form)
		usage_error("%s holds rings with no ktrace catalog; give just -o DIR, and read that with babeltrace2",
			    path);
	return save_rings(path, output);
}

static int run_recover(int argc, char **argv)
{
	const struct option own = OUTPUT_OPTION;
	struct ktrace_trace *trace;
	const char *output = NULL;
	struct view view = { .takes_raw = true };
	enum ktrace_folder_kind kind;
	int status;

	view_parse(&view, argc, argv, own, &output);
	if (argc - optind != 1)
		usage_error("recover needs one dump");
	if (output && (view.format || view.last || view.probes || view.cpus || view.tids))
		usage_error("-o saves whole buffers; give the other options to 'show' afterwards");
	if (view.form && !output)
		usage_error("--raw and --lttng need -o DIR");

	kind = ktrace_folder_kind(argv[optind]);
	if (kind == KTRACE_FOLDER_RINGS)
		return recover_rings(argv[optind], output, &view);
	if (kind == KTRACE_FOLDER_SAVED)
		trace = ktrace_trace_open_folder(argv[optind], view.buffer);
	else
		trace = ktrace_trace_open_dump(argv[optind], view.buffer);
	if (!trace)
		status = fail_library();
	else
		status = output ? save_trace(trace, output, view.form) : view_print(&view, trace);
	ktrace_trace_close(trace);
	view_clear(&view);
	return status;
}

const struct command cmd_recover = {
	.name = "recover",
	.summary = "get the events out of a crash dump",
	.help = "Usage: ktracectl recover DUMP [-o DIR] [OPTION...]\n"
		"\n"
		"Print the events in an ELF vmcore or in makedumpfile's compressed or flattened\n"
		"dump, and then the panic, the end of the kernel's log and each CPU's backtrace.\n"
		"This needs nothing but the dump.\n"
		"DUMP may also be a folder of ring images, from --raw or LTTng's --shm-path.\n"
		"\n"
		"  -o, --output DIR    save a CTF folder instead; it must be new or empty\n"
		RAW_HELP
		VIEW_HELP
		"\n"
		"Examples:\n"
		"  ktracectl recover /var/crash/202501011200/dump.202501011200 --last 50\n"
		"  ktracectl recover vmcore -o trace\n",
	.run = run_recover,
};
