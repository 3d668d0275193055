/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACECTL_H
#define KTRACECTL_H

#include <getopt.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <glib.h>
#include <libktrace/error.h>

#define EXIT_USAGE	2

struct command {
	const char *name;
	const char *summary;	/* one line */
	const char *help;	/* usage, options and examples */
	/* argv[0] is the name. Returns the exit status; main() checks stdout. */
	int (*run)(int argc, char **argv);
	/* Its messages may have several lines. In others a newline is from a path or a trace. */
	bool long_messages;
};

extern const struct command cmd_probe, cmd_buffer, cmd_start, cmd_stop, cmd_status;
extern const struct command cmd_setup, cmd_doctor, cmd_symbols, cmd_offsets;
extern const struct command cmd_read, cmd_record, cmd_snapshot, cmd_show, cmd_recover;

/* These print "ktracectl: ..." on stderr, with control characters escaped. */
void note(const char *format, ...) G_GNUC_PRINTF(1, 2);
int fail(const char *format, ...) G_GNUC_PRINTF(1, 2);	/* returns EXIT_FAILURE */
int fail_library(void);					/* the same with ktrace_error() */
_Noreturn void usage_error(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* From now on, messages are about the line of a file that @origin names. */
void speak_for(const char *origin);
/* Those of the library. */
void show_notes(bool on);

/* getopt_long() that deals with --help and with bad options itself. */
int next_option(int argc, char **argv, const char *letters, const struct option *options);

/* For a command that has none but --help. */
void no_options(int argc, char **argv);
/* Why getopt_long() returned @option, which is a colon or a question mark. For g_free(). */
char *option_mistake(int option, char **argv);

/* Run the one of @commands, which ends with NULL, that argv[1] names. */
int run_subcommand(int argc, char **argv, const struct command *const *commands);
/* After the options: requires from @least to @most operands, and returns the first. */
char **operands(int argc, char **argv, int least, int most, const char *what);

bool read_number(const char *text, uint64_t max, uint64_t *value);

/* These call usage_error(), naming @option, if @text will not do. */
uint64_t parse_number(const char *option, const char *text, uint64_t max);
uint64_t parse_size(const char *option, const char *text, uint64_t max);
int parse_choice(const char *option, const char *text, const char *const *choices);

/* For sorting an array of them. */
static inline int compare_strings(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

#endif
