/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_WAITS_RT_LOCKS_H
#define KT_WAITS_RT_LOCKS_H

#include "graph.h"

/* Waits for rt_mutexes, and for the locks that PREEMPT_RT builds on them. */
void kt_find_rt_lock_waits(struct kt_graph *graph);

#endif
