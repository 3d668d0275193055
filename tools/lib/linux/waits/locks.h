/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_WAITS_LOCKS_H
#define KT_WAITS_LOCKS_H

#include "graph.h"

/* Waits for mutexes and rwsems. */
void kt_find_lock_waits(struct kt_graph *graph);

#endif
