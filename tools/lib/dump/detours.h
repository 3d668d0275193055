/* SPDX-License-Identifier: GPL-2.0-only */
/* The two ways in which tracing leads a call chain off the tables. */
#ifndef KT_DETOURS_H
#define KT_DETOURS_H

#include "space.h"

/* Set the first two and zero the rest. */
struct kt_detours {
	const struct kt_space *space;
	const struct kt_symtab *symtab;
	bool loaded;
	struct btf *btf;
};

void kt_detours_clear(struct kt_detours *detours);

/* The return address that a return probe took from @slot of a CPU's stack; or 0. */
uint64_t kt_detours_return(struct kt_detours *detours, uint64_t percpu, uint64_t slot,
			   uint64_t trampoline);

/* If @address is in one of ftrace's trampolines, the place that was copied there; or 0. */
uint64_t kt_detours_original(struct kt_detours *detours, uint64_t address);

#endif
