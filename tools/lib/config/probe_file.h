/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_PROBE_FILE_H
#define KT_PROBE_FILE_H

#include <libktrace/probe.h>

#include "lines.h"

/* Add a line of a probe file. The error starts with its origin. */
int kt_plan_add_line(struct ktrace_plan *plan, const struct kt_line *line, uint32_t options);

#endif
