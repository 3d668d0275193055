/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_NETLINK_H
#define KTRACE_NETLINK_H

int ktrace_netlink_init(void);
void ktrace_netlink_exit(void);

#endif
