/* SPDX-License-Identifier: GPL-2.0-only */
/* Where a probe may go. All but the first two need ktrace_lock. */
#ifndef KTRACE_SITE_H
#define KTRACE_SITE_H

#include <linux/kprobes.h>

#include "probe/probe.h"

/* Unregistering kprobes waits for RCU, once for this many. */
#define UNREGISTER_BATCH	1024

int sites_init(void);
void sites_exit(void);

int site_resolve(const struct probe *probe, unsigned long *address, struct netlink_ext_ack *extack);
int site_prepare_kprobe(const struct probe *probe, unsigned long address, struct kprobe *kp,
			struct netlink_ext_ack *extack);
int site_explain_error(int err, struct netlink_ext_ack *extack);
int site_validate_kprobe(const struct kprobe *kp, struct netlink_ext_ack *extack);
int site_refuse(enum ktrace_verdict verdict, struct netlink_ext_ack *extack);

int site_place(struct probe *probe, unsigned long address, struct netlink_ext_ack *extack);
void site_unplace(struct list_head *group);
void site_release_trials(void);
int sites_validate(const void *addresses, u8 *verdicts, unsigned int count);

#endif
