/* SPDX-License-Identifier: GPL-2.0-only */
/* The places of tracepoints and system calls. Each appends to @places. */
#ifndef KT_EVENTS_H
#define KT_EVENTS_H

#include "place.h"

/* @group is a subsystem or a module, or a glob of them; "" is vmlinux. */
int kt_find_tracepoints(struct kt_kernel *kernel, const char *group, const char *glob,
			GArray *places);
/* A call has a place for each ABI. Those of one name come together. */
int kt_find_syscalls(struct kt_kernel *kernel, const char *glob, GArray *places);

#endif
