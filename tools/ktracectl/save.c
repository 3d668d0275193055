// SPDX-License-Identifier: GPL-2.0-only
/* Run a trace into a folder, and end one on a signal. */
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>

#include "terminal.h"
#include "view.h"

static struct ktrace_trace *stoppable;

static void stop(int signal G_GNUC_UNUSED)
{
	struct ktrace_trace *trace = __atomic_load_n(&stoppable, __ATOMIC_RELAXED);

	if (trace)
		ktrace_trace_stop(trace);
}

static const struct sigaction stop_action = {
	.sa_handler = stop,
	.sa_flags = SA_RESTART | SA_NOCLDSTOP,
};

static void ignore(int signal G_GNUC_UNUSED)
{
}

/*
 * Make a limit on file size an error like a full disk, which leaves whole packets.
 * A command that we start would inherit SIG_IGN.
 */
static void survive_size_limit(void)
{
	sigaction(SIGXFSZ, &(struct sigaction){ .sa_handler = ignore }, NULL);
}

void stop_on_signals(struct ktrace_trace *trace)
{
	struct sigaction hangup;

	__atomic_store_n(&stoppable, trace, __ATOMIC_SEQ_CST);
	survive_size_limit();
	sigaction(SIGINT, &stop_action, NULL);
	sigaction(SIGTERM, &stop_action, NULL);
	/* Not under nohup. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaction(SIGHUP, &stop_action, NULL);
}

void stop_on_child(void)
{
	sigaction(SIGCHLD, &stop_action, NULL);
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
