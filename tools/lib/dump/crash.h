/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_CRASH_H
#define KT_CRASH_H

#include "trace/source.h"
#include "virtual.h"

/*
 * Give @trace, whose inventory is loaded, the dump's symbols, the end of its log
 * and its CPUs' backtraces. What cannot be had costs a note and nothing else.
 */
void kt_read_crash(struct ktrace_trace *trace, struct kt_virtual *virtual);

/* A struct ktrace_module_info for each text that was not unloaded. */
GArray *kt_loaded_modules(const struct ktrace_inventory *inventory);

#endif
