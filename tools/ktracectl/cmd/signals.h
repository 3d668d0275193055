/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACECTL_SIGNALS_H
#define KTRACECTL_SIGNALS_H

#include <libktrace/trace.h>

/* Have Ctrl-C and its like stop @trace. Call it with NULL before closing that. */
void stop_on_signals(struct ktrace_trace *trace);
bool was_stopped(void);

/* Have the exit of a child stop it too. */
void stop_on_child(void);

/* Make a limit on file size an error like a full disk, which leaves whole packets. */
void survive_size_limit(void);

#endif
