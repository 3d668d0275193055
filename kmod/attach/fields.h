/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_ATTACH_FIELDS_H
#define KTRACE_ATTACH_FIELDS_H

#include "probe/probe.h"

extern const struct attach_ops fields_attach;

int fields_attach_init(void);
void fields_attach_exit(void);

#endif
