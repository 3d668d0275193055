/* SPDX-License-Identifier: GPL-2.0-only */
/* Find a report's cause in its log, and the tasks that are part of it. */
#ifndef KT_REPORT_CAUSE_H
#define KT_REPORT_CAUSE_H

#include "parts.h"

void kt_report_find_taints(struct kt_report *r);
/* Find which lines of the log are the cause, which go with @verdict, and which came earlier. */
void kt_report_find_lines(struct kt_report *r, const struct kt_finding *verdict);
/* This needs the cause. */
void kt_report_find_involved(struct kt_report *r);

#endif
