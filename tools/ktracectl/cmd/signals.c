// SPDX-License-Identifier: GPL-2.0-only
/* End a trace on a signal. */
#include <signal.h>
#include <stddef.h>

#include "signals.h"

static struct ktrace_trace *stoppable;
static volatile sig_atomic_t stopped;

static void stop(int signal)
{
	struct ktrace_trace *trace = __atomic_load_n(&stoppable, __ATOMIC_RELAXED);

	stopped = true;
	if (trace)
		ktrace_trace_stop(trace);
}

bool was_stopped(void)
{
	return stopped;
}

static const struct sigaction stop_action = {
	.sa_handler = stop,
	.sa_flags = SA_RESTART | SA_NOCLDSTOP,
};

static void ignore(int signal)
{
}

/* A command that we start would inherit SIG_IGN. */
void survive_size_limit(void)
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
