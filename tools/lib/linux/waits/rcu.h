/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_WAITS_RCU_H
#define KT_WAITS_RCU_H

#include "graph.h"

/* A thread in these waits for a reader, through an rt_mutex that the reader has never taken. */
extern const char *const kt_rcu_boosting[];

/* Waits for a grace period, and the task or the CPU that holds it up. */
void kt_find_rcu_waits(struct kt_graph *graph);

#endif
