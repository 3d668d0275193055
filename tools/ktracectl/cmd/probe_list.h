/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACECTL_PROBE_LIST_H
#define KTRACECTL_PROBE_LIST_H

#include <libktrace/info.h>

#define KPROBES_SWITCH	"/sys/kernel/debug/kprobes/enabled"

bool probe_is_disarmed(const struct ktrace_probe_info *probe);
void warn_of_disarmed_kprobes(void);
void warn_if_kprobes_disarmed(void);
void warn_if_probe_failed(const struct ktrace_probe_info *probe);

#endif
