/* SPDX-License-Identifier: GPL-2.0-only */
/* Options and values, as typed on a command line or in a line of a file. */
#ifndef KT_WORDS_H
#define KT_WORDS_H

#include <getopt.h>
#include <stdint.h>

#include "error.h"

/* Fail with what is wrong when getopt_long() returns ':' or '?'; with ECANCELED for --help. */
int kt_fail_option(int option, char **argv);

/*
 * Give each of the options after argv[0] to @take, and point @operands at the rest,
 * for which this reorders @argv.
 */
int kt_parse_options(char **argv, const struct option *options,
		     int (*take)(void *context, int option, const char *value), void *context,
		     char ***operands);

/* There must be from @least to @most. @what names the first. */
int kt_check_operands(char **operands, unsigned int least, unsigned int most, const char *what);

/* Their errors name @option. */
int kt_parse_number(const char *option, const char *text, uint64_t min, uint64_t max,
		    uint64_t *value);
int kt_parse_size(const char *option, const char *text, uint64_t max, uint64_t *value);
/* "2%", "0.5" or "none". Returns millionths. */
int kt_parse_budget(const char *text);
/* Returns the index in @choices, which ends with NULL. */
int kt_parse_choice(const char *option, const char *text, const char *const *choices);

#endif
