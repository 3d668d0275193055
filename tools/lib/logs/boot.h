/* SPDX-License-Identifier: GPL-2.0-only */
/* The lines of one boot in a saved log. Their number is bounded, however long the log is. */
#ifndef KT_LOGS_BOOT_H
#define KT_LOGS_BOOT_H

#include "line.h"
#include "table.h"

struct kt_boot {
	GPtrArray *lines;
	uint64_t number;		/* in the order of their starts */
	uint64_t dropped;		/* lines */
	struct kt_saved_line last;	/* with the latest time and date, and no text */
	uint64_t last_dated;		/* the time of the line with that date */
	int64_t first_date;
	int64_t saved;			/* by pstore, in seconds since 1970; or 0 */
	unsigned int to_keep;		/* of the next lines, as they follow a complaint */
	bool is_kernels;		/* Some line is surely a kernel's. */
	bool is_of_crash_kernel, shut_down, is_followed;
	bool has_warning, has_trouble, has_panic;
	uint64_t trouble_time;
};

struct kt_boot *kt_boot_new(const struct kt_saved_line *first);
void kt_boot_free(void *boot);

/* Is @line the first of the boot after @boot? */
bool kt_boot_ends_before(const struct kt_boot *boot, const struct kt_saved_line *line);
void kt_boot_add(struct kt_boot *boot, const struct kt_saved_line *line);

/* Of several boots, the last of those with the highest rank is the one to explain. */
enum kt_boot_rank {
	KT_BOOT_OF_KDUMP, KT_BOOT_QUIET, KT_BOOT_WARNED, KT_BOOT_TROUBLED, KT_BOOT_DIED
};

enum kt_boot_rank kt_boot_rank(const struct kt_boot *boot);
/* The tables "log", "machine" and "missing". */
struct kt_state *kt_boot_state(const struct kt_boot *boot);

#endif
