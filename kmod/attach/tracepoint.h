/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_ATTACH_TRACEPOINT_H
#define KTRACE_ATTACH_TRACEPOINT_H

#include "probe/probe.h"

extern const struct attach_ops tracepoint_attach;

#endif
