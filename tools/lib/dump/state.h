/* SPDX-License-Identifier: GPL-2.0-only */
/* Gather what a report needs from a dump: see trace/state_file.h. */
#ifndef KT_DUMP_STATE_H
#define KT_DUMP_STATE_H

#include "trace/source.h"
#include "virtual.h"

GVariant *kt_state_gather(struct ktrace_trace *trace, struct kt_virtual *virtual);

#endif
