/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Hook probes into the kernel, each by its attach_ops. A probe is placed, which
 * checks and claims its address, and then armed. Each call that takes a batch
 * skips those of it that it does not concern.
 */
#ifndef KTRACE_HOOK_H
#define KTRACE_HOOK_H

#include "probe.h"

size_t hook_size(const struct attach_ops *ops);
int hook_place(struct probe *probe, unsigned long address, struct netlink_ext_ack *extack);
void hook_unplace(struct list_head *batch);
int hook_arm(struct list_head *batch);
void hook_disarm(struct list_head *batch);
u64 hook_missed(const struct probe *probe);

#endif
