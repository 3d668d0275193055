/* SPDX-License-Identifier: GPL-2.0-only */
/* The arguments of 'probe add', on a command line or in a line of a file. */
#ifndef KT_PROBE_WORDS_H
#define KT_PROBE_WORDS_H

#include <libktrace/probe.h>

struct kt_probe_words {
	struct ktrace_probe_spec spec;
	struct ktrace_location *location;	/* the spec's, for the caller to destroy */
	bool dry_run;
};

/* argv[0] is skipped. @argv must outlive @words. */
int kt_probe_words_parse(struct kt_probe_words *words, char **argv);

#endif
