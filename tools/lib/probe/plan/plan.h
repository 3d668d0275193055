/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_PLAN_H
#define KT_PLAN_H

#include <libktrace/probe.h>

#include "probe/place/place.h"

/*
 * tracefs's "-:[GROUP/]NAME": drop that event from the plan, or delete it once the rest is
 * added.
 */
void kt_plan_remove(struct ktrace_plan *plan, const char *event, const char *origin);

/* As ktrace_plan_new(). @kernel saves it from loading symbols and types of its own, or is NULL. */
struct ktrace_plan *kt_plan_new(struct ktrace_control *control, struct kt_kernel *kernel);
/* Check a spec, and find the places of its location. An optional one may have none. */
int kt_plan_find_places(struct ktrace_plan *plan, const struct ktrace_probe_spec *spec,
			GArray *places);
/* Pass on the error that has been set. For an optional spec, note it and return 0. */
int kt_plan_fail_or_skip(uint32_t options, const char *origin);
/* As ktrace_plan_add(), for @places instead of the spec's location. There may be none. */
int kt_plan_add_places(struct ktrace_plan *plan, const struct ktrace_probe_spec *spec,
		       GArray *places);

#endif
