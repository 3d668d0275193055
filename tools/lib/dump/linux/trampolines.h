/* SPDX-License-Identifier: GPL-2.0-only */
/* The trampolines of rethook and of ftrace, at which a call chain leaves the unwind tables. */
#ifndef KT_TRAMPOLINES_H
#define KT_TRAMPOLINES_H

#include "space.h"
#include "symtab.h"

struct kt_trampolines {
	const struct kt_space *space;
	const struct kt_symtab *symtab;
	uint64_t rethook, fgraph;	/* what each puts in place of a return address */
	bool loaded;
	struct btf *btf;
};

void kt_trampolines_init(struct kt_trampolines *trampolines, const struct kt_space *space,
			 const struct kt_symtab *symtab);
void kt_trampolines_clear(struct kt_trampolines *trampolines);

/* Does @address stand in for a return address? */
bool kt_trampolines_hooked(const struct kt_trampolines *trampolines, uint64_t address);
/* The return address that was in @slot of a CPU's stack before @address; or 0. */
uint64_t kt_trampolines_return(struct kt_trampolines *trampolines, uint64_t percpu, uint64_t slot,
			       uint64_t address);

/* If @address is in one of ftrace's trampolines, the place that was copied there; or 0. */
uint64_t kt_trampolines_original(struct kt_trampolines *trampolines, uint64_t address);

#endif
