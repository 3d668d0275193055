/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_BOOT_H
#define KT_BOOT_H

#include "blocks.h"
#include "trace/source.h"

/* Fill a new trace from the blocks of one boot. It needs them no more afterwards. */
int kt_boot_load(struct ktrace_trace *trace, struct kt_boot *boot);

#endif
