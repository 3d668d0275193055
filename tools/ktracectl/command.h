/* SPDX-License-Identifier: GPL-2.0-only */
/* Commands, and their options. What is wrong with those ends the program. */
#ifndef KTRACECTL_COMMAND_H
#define KTRACECTL_COMMAND_H

#include <getopt.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "messages.h"

#define EXIT_USAGE	2

struct command {
	const char *name;
	const char *summary;	/* one line */
	const char *help;	/* usage, options and examples */
	/* argv[0] is the name. Returns the exit status; main() checks stdout. */
	int (*run)(int argc, char **argv);
	bool long_messages;	/* see allow_long_messages() */
};

int run_command(const struct command *command, int argc, char **argv);
/* Run the one of @commands, which ends with NULL, that argv[1] names. */
int run_subcommand(int argc, char **argv, const struct command *const *commands);

_Noreturn void usage_error(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Returns @result of one of the library's parsers, unless it is a failure or asks for --help. */
int check_usage(int result);

/* getopt_long() that deals with --help and with bad options itself. */
int next_option(int argc, char **argv, const char *letters, const struct option *options);
/* For a command that has none but --help. */
void no_options(int argc, char **argv);
/* After the options: requires from @least to @most operands, and returns the first. */
char **operands(int argc, char **argv, int least, int most, const char *what);

uint64_t parse_number(const char *option, const char *text, uint64_t max);
int parse_choice(const char *option, const char *text, const char *const *choices);

#endif
