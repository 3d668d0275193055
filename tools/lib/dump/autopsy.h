/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_AUTOPSY_H
#define KT_AUTOPSY_H

#include "memory.h"
#include "trace/source.h"

/*
 * Give @trace, whose inventory is loaded, the dump's symbols, the end of its log
 * and its CPUs' backtraces. What cannot be had costs a note and nothing else.
 */
void kt_autopsy(struct ktrace_trace *trace, struct kt_memory *memory);

#endif
