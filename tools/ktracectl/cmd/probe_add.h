/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACECTL_PROBE_ADD_H
#define KTRACECTL_PROBE_ADD_H

#include <libktrace/probe.h>

/* Check @plan, then apply it or print it. Returns the exit status. */
int probe_carry_out(struct ktrace_plan *plan, bool dry_run);

#endif
