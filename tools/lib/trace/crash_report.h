/* SPDX-License-Identifier: GPL-2.0-only */
/* What follows the events of a machine that died: lines of its log, and backtraces. */
#ifndef KT_CRASH_REPORT_H
#define KT_CRASH_REPORT_H

#include <glib.h>
#include <libktrace/trace.h>

struct kt_crash_report;

struct kt_crash_report *kt_crash_report_new(void);
void kt_crash_report_free(struct kt_crash_report *report);

void kt_crash_report_add_line(struct kt_crash_report *report, uint64_t time, const char *text);
/* A NULL ends @frames. @note may be NULL. */
void kt_crash_report_add_backtrace(struct kt_crash_report *report, uint32_t cpu,
				   const char *const *frames, const char *note);

/* Step through its items, in the order that they were added. */
bool kt_crash_report_next(struct kt_crash_report *report, struct ktrace_item *item);
void kt_crash_report_rewind(struct kt_crash_report *report);
bool kt_crash_report_is_empty(const struct kt_crash_report *report);

/* Its file in a saved folder, or NULL if it has no items. */
GString *kt_crash_report_pack(const struct kt_crash_report *report);
/* Take the items of such a file, which is untrusted. */
int kt_crash_report_unpack(struct kt_crash_report *report, const void *file, size_t size);

#endif
