/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_ATTACH_FTRACE_H
#define KTRACE_ATTACH_FTRACE_H

#include "probe/probe.h"

extern const struct attach_ops ftrace_attach;

int ftrace_attach_init(void);
void ftrace_attach_exit(void);

#endif
