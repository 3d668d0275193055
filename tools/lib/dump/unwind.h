/* SPDX-License-Identifier: GPL-2.0-only */
/* Backtraces from a dump. Whatever depends on the processor is behind this. */
#ifndef KT_UNWIND_H
#define KT_UNWIND_H

#include <glib.h>
#include <libktrace/catalog.h>

#include "space.h"

/* A stack of 16 KiB has room for no more. */
#define KT_MAX_BACKTRACE	2048
/* The contents of an NT_PRSTATUS note. */
#define KT_PRSTATUS_SIZE	336

struct kt_frame {
	uint64_t address;
	bool exact;	/* not a return address */
};

struct kt_unwinder;

/*
 * All three must outlive it. If the tables cannot be used, a note says so and
 * each backtrace ends at its first frame.
 */
struct kt_unwinder *kt_unwinder_new(const struct kt_space *space, const struct kt_symtab *symtab,
				    const struct ktrace_inventory *inventory);
void kt_unwinder_free(struct kt_unwinder *unwinder);

/*
 * Append a CPU's frames, innermost first. @percpu is its offset to per-CPU variables.
 * Returns NULL if they are whole and sure, or else a note for g_free().
 */
char *kt_unwind(struct kt_unwinder *unwinder, const void *prstatus, uint64_t percpu,
		GArray *frames);

#endif
