/* SPDX-License-Identifier: GPL-2.0-only */
/* Who holds a mutex, an rwsem or an rt_mutex. */
#ifndef KT_WAITS_OWNERS_H
#define KT_WAITS_OWNERS_H

#include "graph.h"

/* The low bits of a lock's owner are flags. */
#define KT_OWNER_FLAGS	7

/* The task in a lock's member @owner, or NULL. */
const struct kt_task *kt_owner(struct kt_graph *graph, struct kt_object owner);

/* Put the holder of @lock, for which @waiter waits, into its @row of the resources. */
void kt_find_owner(struct kt_graph *graph, size_t row, struct kt_object lock,
		   const struct kt_task *waiter);

/* The same for an rwsem that has @count readers. @last took it last, and may be NULL. */
void kt_find_reader(struct kt_graph *graph, size_t row, struct kt_object lock, uint64_t count,
		    const struct kt_task *last, const struct kt_task *waiter);

#endif
