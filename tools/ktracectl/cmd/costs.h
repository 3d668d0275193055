/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACECTL_COSTS_H
#define KTRACECTL_COSTS_H

#include "listing.h"

/* Those that the budget has throttled first, and then by their share of time. */
void costs_sort(struct overview *overview);

void put_costs_members(struct output *out, const struct overview *overview);
void costs_print_total(const struct overview *overview);
void costs_print(const struct overview *overview);

/* The probe that records most into a buffer, and its events in a second; or NULL. */
const struct ktrace_probe_info *costs_flooder(const struct overview *overview, uint32_t buffer,
					      double *rate);

#endif
