/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_ATTACH_H
#define KTRACE_ATTACH_H

#include "probe/probes.h"

int attach_choose(struct probe_config *config, struct netlink_ext_ack *extack);

#endif
