/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_DUMP_H
#define KT_DUMP_H

#include "trace/source.h"

/* Fill a new trace from a dump's @paths, which end with NULL. The dump stays open with it. */
int kt_dump_load(struct ktrace_trace *trace, const char *const *paths);

#endif
