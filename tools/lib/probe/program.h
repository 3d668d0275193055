/* SPDX-License-Identifier: GPL-2.0-only */
/* Compile fetches and a filter, for one place, into what the module takes. */
#ifndef KT_PROGRAM_H
#define KT_PROGRAM_H

#include "record.h"

#define KT_MAX_USER_FETCHES	128

struct kt_program {
	struct kt_scope scope;
	struct kt_fetch fetches[KTRACE_MAX_FETCHES];
	unsigned int nr_fetches;
	struct kt_filter filter;
	struct kt_text text;
	GByteArray *extensions;
	GPtrArray *labels;	/* of the filter's operands */
};

/* It may compile for one place after another. */
struct kt_program *kt_program_new(void);
void kt_program_free(struct kt_program *program);

/* Set program->scope first, up to its text. Warnings are left there. */
int kt_program_compile(struct kt_program *program, const char *const *fetches, const char *filter);

#endif
