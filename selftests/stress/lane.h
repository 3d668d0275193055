/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A lane makes a buffer with a probe of each kind, does all that can be done to
 * them in a random order, takes them down, checks the books, and starts again.
 * Lanes run side by side, on the same functions.
 */
#ifndef STRESS_LANE_H
#define STRESS_LANE_H

#include "readers.h"

/* Planning reads kallsyms, which takes seconds here. So a plan is applied many times. */
#define ROUNDS_PER_PLAN		8
/* The module keeps a deleted probe's counters for so long, if it had a hit. */
#define DELETED_GRACE_US	(5 * G_USEC_PER_SEC)
#define SUBBUF_SIZE		4096

void run_lane(unsigned int number);

#endif
