// SPDX-License-Identifier: GPL-2.0-only
/* Run a trace into a folder. */
#include <inttypes.h>
#include <stdlib.h>

#include "format/format.h"
#include "format/terminal.h"
#include "messages.h"
#include "save.h"
#include "signals.h"

void show_dump_progress(const char *what, uint64_t done, uint64_t total, void *context)
{
	if (!what)
		progress_end();
	else if (total)
		progress("%s: %" PRIu64 " of %" PRIu64 " MiB", what, MIN(done, total) >> 20,
			 total >> 20);
	else
		progress("%s: %" PRIu64 " MiB", what, done >> 20);
}

int run_writer(struct ktrace_writer *writer, const char *path)
{
	g_autofree char *losses = NULL;
	struct ktrace_totals totals;
	int ret;

	while ((ret = ktrace_writer_step(writer, &totals)) > 0)
		progress("%" PRIu64 " events, %" PRIu64 " lost", totals.events,
			 totals.lost.overwritten + totals.lost.discarded + totals.lost.damaged);
	if (ret)
		fail_library();
	losses = gap_text(&totals.lost);
	note("saved %" PRIu64 " events in %s%s%s", totals.events, path, losses ? "; lost: " : "",
	     losses ?: "");
	return ret ? EXIT_FAILURE : EXIT_SUCCESS;
}

int save_trace(struct ktrace_trace *trace, const char *path, enum ktrace_form form)
{
	struct ktrace_writer *writer;
	int status;

	survive_size_limit();
	writer = ktrace_writer_open(trace, path, form);
	status = writer ? run_writer(writer, path) : fail_library();
	ktrace_writer_close(writer);
	return status;
}

int save_rings(const char *from, const char *to)
{
	struct ktrace_extracted got;

	survive_size_limit();
	if (ktrace_extract(from, to, &got))
		return fail_library();
	note("saved %" PRIu64 " packets of %" PRIu64 " rings in %s, for a CTF reader such as babeltrace2",
	     got.packets, got.rings, to);
	if (got.lost_rings || got.lost_packets)
		note("lost: %" PRIu64 " rings, and %" PRIu64 " packets of the others",
		     got.lost_rings, got.lost_packets);
	return EXIT_SUCCESS;
}
