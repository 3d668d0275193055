/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_KPROBE_SWITCH_H
#define KTRACE_KPROBE_SWITCH_H

#include <linux/types.h>

int kprobe_switch_init(void);
void kprobe_switch_exit(void);
bool kprobe_switch_is_on(void);

#endif
