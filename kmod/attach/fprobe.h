/* SPDX-License-Identifier: GPL-2.0-only */
/* There are two kinds of fprobe, with a file for each. A kernel has one of them, or none. */
#ifndef KTRACE_ATTACH_FPROBE_H
#define KTRACE_ATTACH_FPROBE_H

#include "compat/compat.h"
#include "kretprobe.h"

#if defined(HAVE_FPROBE_RETHOOK) || defined(HAVE_FPROBE_FGRAPH)
extern const struct attach_ops fprobe_attach;
#define FIRST_RETURN_HOOK	fprobe_attach

int fprobe_attach_init(void);
void fprobe_attach_exit(void);
/* Drop what no probe needs any more. Every few seconds. */
void fprobe_attach_upkeep(void);
#else
#define FIRST_RETURN_HOOK	kretprobe_attach

static inline int fprobe_attach_init(void)
{
	return 0;
}

static inline void fprobe_attach_exit(void)
{
}

static inline void fprobe_attach_upkeep(void)
{
}
#endif

#endif
