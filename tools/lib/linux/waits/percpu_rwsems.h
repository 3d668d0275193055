/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_WAITS_PERCPU_RWSEMS_H
#define KT_WAITS_PERCPU_RWSEMS_H

#include "graph.h"

/* Waits for the per-CPU rwsems by which file systems are frozen. */
void kt_find_freeze_waits(struct kt_graph *graph);

/* Waits for any other per-CPU rwsem. */
void kt_find_percpu_rwsem_waits(struct kt_graph *graph);

#endif
