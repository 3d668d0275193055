/* SPDX-License-Identifier: GPL-2.0-only */
/* Choose what a live reader passes on. What it leaves out stays in a ring that overwrites. */
#ifndef KT_SIEVE_H
#define KT_SIEVE_H

#include "trace/decode.h"

struct kt_sieve {
	uint32_t own_pid;	/* as events have it */
	uint64_t since;		/* its hits from then on are the reader's */
	int scope;		/* the device's descriptor, if only one command is wanted; or -1 */
	GHashTable *members;	/* for this round: since when each pid is of the command, or 0 */
	uint64_t records, own;	/* in this round */
};

void kt_sieve_init(struct kt_sieve *sieve);
void kt_sieve_clear(struct kt_sieve *sieve);
int kt_sieve_only_command(struct kt_sieve *sieve, uint32_t pid);
void kt_sieve_start_round(struct kt_sieve *sieve);

/* For a struct kt_cutter. */
bool kt_sieve_keeps(void *sieve, const struct kt_cursor *record);

#endif
