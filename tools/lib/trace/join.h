/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_JOIN_H
#define KT_JOIN_H

#include "source.h"

/* Make one stream of those that several sources have for one ring, and sort the streams. */
void kt_join_streams(struct ktrace_trace *trace);

#endif
