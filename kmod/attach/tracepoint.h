/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_ATTACH_TRACEPOINT_H
#define KTRACE_ATTACH_TRACEPOINT_H

#include "probe/probe.h"

extern const struct attach_ops tracepoint_attach;

struct tracepoint *tracepoint_find(const struct probe *probe, struct netlink_ext_ack *extack);

#endif
