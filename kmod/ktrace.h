/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_H
#define KTRACE_H

#include <linux/delay.h>
#include <linux/mutex.h>
#include <linux/netlink.h>

/*
 * Serialises all configuration. It nests inside the module notifier's lock, and
 * outside the CPU hotplug lock and those of kprobes and ftrace. No hit takes it.
 */
extern struct mutex ktrace_lock;

/* Yields @error, having said why. */
#define refuse(extack, error, why) ({ NL_SET_ERR_MSG(extack, why); (error); })

/* For a step that has no way to fail, though the kernel allocates a little for it. */
#define insist(call) ({					\
	int __err;					\
							\
	while ((__err = (call)) == -ENOMEM)		\
		msleep(20);				\
	__err;						\
})

int ktrace_netlink_init(void);
void ktrace_netlink_exit(void);
int ktrace_device_init(void);
void ktrace_device_exit(void);

#endif
