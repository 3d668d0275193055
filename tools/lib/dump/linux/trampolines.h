/* SPDX-License-Identifier: GPL-2.0-only */
/* The trampolines of rethook and of ftrace, at which a call chain leaves the unwind tables. */
#ifndef KT_TRAMPOLINES_H
#define KT_TRAMPOLINES_H

#include "space.h"
#include "symtab.h"

/* Set the first two and zero the rest. */
struct kt_trampolines {
	const struct kt_space *space;
	const struct kt_symtab *symtab;
	bool loaded;
	struct btf *btf;
};

void kt_trampolines_clear(struct kt_trampolines *trampolines);

/* The return address that a return probe took from @slot of a CPU's stack; or 0. */
uint64_t kt_trampolines_return(struct kt_trampolines *trampolines, uint64_t percpu, uint64_t slot,
			   uint64_t trampoline);

/* If @address is in one of ftrace's trampolines, the place that was copied there; or 0. */
uint64_t kt_trampolines_original(struct kt_trampolines *trampolines, uint64_t address);

#endif
