/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_WRITER_H
#define KT_WRITER_H

#include "source.h"

/* Save the trace's log and backtraces again, as more have been added. */
int kt_writer_save_crash_report(struct ktrace_writer *writer);

#endif
