/* SPDX-License-Identifier: GPL-2.0-only */
/* Compile fetches and a filter, for one place, into what the module takes. */
#ifndef KT_PROGRAM_H
#define KT_PROGRAM_H

#include "place.h"

#define KT_MAX_USER_FETCHES	32

struct kt_program {
	struct kt_kernel *kernel;
	const struct kt_place *place;
	bool on_return;
	bool pending;

	struct ktrace_fetch fetches[KTRACE_MAX_FETCHES];
	unsigned int nr_fetches;
	struct ktrace_test tests[KTRACE_MAX_TESTS];
	unsigned int nr_tests;
	char text[KTRACE_MAX_TEXT];
	size_t text_size;
};

/* A fetch that is being parsed: a value so far, which may yet be followed or cast. */
struct kt_value {
	struct ktrace_fetch fetch;
	/* The last offset leads to memory that a string or an array can lie in. */
	bool in_place;
	/* Unless it is given a type, follow it to a string. */
	bool points_to_string;
	/* It has no type that can be recorded. */
	bool aggregate;
};

/* program.c. The first four members are set; the rest is overwritten. */
int kt_program_compile(struct kt_program *program, const char *const *fetches, const char *filter);
/* Returns the offset of the copy. */
int kt_program_add_text(struct kt_program *program, const char *text);

/* fetch.c */
int kt_fetch_parse(struct kt_program *program, const char *text, struct ktrace_fetch *fetch);
int kt_value_follow(struct kt_value *value, int64_t offset, bool user);
int kt_need_entry(const struct kt_program *program, const char *what);

/* btf.c */
int kt_btf_argument_names(struct kt_program *program, GPtrArray *names);
int kt_btf_argument(struct kt_program *program, const char **text, struct kt_value *value);
/* Or returns one of these, leaving @value untyped. */
enum { KT_BTF_ABSENT = 1, KT_BTF_VOID };
int kt_btf_retval(struct kt_program *program, const char **text, struct kt_value *value);

/* filter.c */
int kt_filter_compile(struct kt_program *program, const char *text);

#endif
