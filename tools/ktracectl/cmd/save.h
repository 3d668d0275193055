/* SPDX-License-Identifier: GPL-2.0-only */
/* These return an exit status. */
#ifndef KTRACECTL_SAVE_H
#define KTRACECTL_SAVE_H

#include <libktrace/trace.h>

int save_trace(struct ktrace_trace *trace, const char *path, enum ktrace_form form);
int save_rings(const char *from, const char *to);
int run_writer(struct ktrace_writer *writer, const char *path);

#endif
