// SPDX-License-Identifier: GPL-2.0-only
/* A static program cannot load libraries. This file takes the place of lib/library.c in one. */
#include <capstone/capstone.h>
#include <dlfcn.h>
#include <snappy-c.h>
#include <string.h>

#include "error.h"
#include "library.h"

#define LINKED(function)	{ #function, function }

int kt_load_library(const char *soname, const char *const *names, void *functions)
{
	static const struct {
		const char *name;
		void *function;
	} linked[] = {
		LINKED(cs_open), LINKED(cs_option), LINKED(cs_malloc), LINKED(cs_disasm_iter),
		LINKED(cs_free), LINKED(cs_close), LINKED(snappy_uncompress),
	};

	for (void **function = functions; *names; names++, function++) {
		size_t i = 0;

		while (i < G_N_ELEMENTS(linked) && strcmp(linked[i].name, *names) != 0)
			i++;
		if (i == G_N_ELEMENTS(linked))
			return kt_fail(ELIBACC, "%s of %s is not linked in", *names, soname);
		*function = linked[i].function;
	}
	return 0;
}

/*
 * libdw would load libdebuginfod, and with it a second C library that writes over our thread's
 * data.
 */
void *dlopen(const char *file, int mode)
{
	return NULL;
}
