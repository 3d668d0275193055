/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACECTL_PROBE_H
#define KTRACECTL_PROBE_H

#include <libktrace/probe.h>

#include "ktracectl.h"

extern const struct command cmd_probe_add, cmd_probe_load, cmd_probe_list;

/* The options of 'probe add', which a line of a probe file takes too. */
extern const struct option probe_options[];
#define OPTION_DRY_RUN	'd'

/* Apply one of them, but for --dry-run. Returns NULL, or what is wrong for g_free(). */
char *probe_option(struct ktrace_probe_spec *spec, int option, const char *value);

/* A line_fn that adds a line of a probe file to @plan. */
int probe_add_line(char *line, const char *origin, void *plan);

/* Check @plan, then apply it or print it. Returns the exit status. */
int probe_carry_out(struct ktrace_plan *plan, bool dry_run);

#endif
