/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The lock order, outermost first:
 *
 *   the module notifier chain, or pm_chain_head
 *     ktrace_lock		all configuration
 *       buffer->read_lock	the consumer of one buffer, and buffer_oldest()
 *         cpus_read_lock()
 *           rings_lock, and the region's heap_lock
 *       kprobe_mutex, ftrace_lock, tracepoints_mutex, and what they take
 *
 * CPU hotplug callbacks run inside cpus_write_lock(), and so take only those last two.
 * Hits and trouble hooks take no lock. They run with preemption off, and what
 * they can reach is freed only after synchronize_hits().
 */
#ifndef KTRACE_LOCK_H
#define KTRACE_LOCK_H

#include <linux/mutex.h>

extern struct mutex ktrace_lock;

void synchronize_hits(void);

#endif
