/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_ATTACH_KPROBE_H
#define KTRACE_ATTACH_KPROBE_H

#include <linux/kprobes.h>

#include "probe/probe.h"

extern const struct attach_ops kprobe_attach;

/* For a hit whose words are its registers. */
int kprobe_word(enum ktrace_source source, u64 operand);

/* For ops whose hook starts with a struct kprobe. */
int kprobe_arm(struct list_head *group);
void kprobe_disarm(struct list_head *group);
enum ktrace_attach kprobe_kind(const struct probe *probe);

#endif
