/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACECTL_SAVE_H
#define KTRACECTL_SAVE_H

#include <libktrace/trace.h>

ktrace_progress_fn show_dump_progress;

/* These return an exit status. */
int save_trace(struct ktrace_trace *trace, const char *path, enum ktrace_form form);
int save_rings(const char *from, const char *to);
int run_writer(struct ktrace_writer *writer, const char *path);

#endif
