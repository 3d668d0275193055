/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_PROBES_H
#define KTRACE_PROBES_H

#include "config.h"

/* Under ktrace_lock, or RCU. */
extern struct list_head ktrace_probes;

int probes_init(void);
void probes_exit(void);
void probes_count_missed(void);

/* These need ktrace_lock. A batch is linked through probe->batch. */
int probe_add(const struct probe_config *config, struct netlink_ext_ack *extack);
struct probe *probe_get_unhooked(const struct probe_config *config, struct netlink_ext_ack *extack);
struct probe *probe_by_id(u32 id);
size_t probe_footprint(const struct probe *probe);
void probe_update_entry(u32 id);
int probes_enable(struct list_head *batch, struct netlink_ext_ack *extack);
void probes_disable(struct list_head *batch);
void probes_unhook(struct list_head *batch);
void probes_rehook(struct list_head *batch);
void probes_checkpoint(void);
void probes_delete(struct list_head *batch);
void probes_collect(void);
void probes_disable_unsafe(void);

#endif
