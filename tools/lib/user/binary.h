/* SPDX-License-Identifier: GPL-2.0-only */
/* A program or a library of a user stack: the names of its code, and how to unwind through it. */
#ifndef KT_USER_BINARY_H
#define KT_USER_BINARY_H

#include <elfutils/libdw.h>
#include <glib.h>
#include <libktrace/trace.h>

struct kt_binary;

/* One place in its code. */
struct kt_site {
	Dwarf_Frame *rules;	/* This is NULL if the file has none for it, or was not found. */
	GArray *frames;		/* A ktrace_user_frame for each function, inlined ones first. */
};

/* This does not fail: the sites of a file that is not found have only offsets. */
struct kt_binary *kt_binary_open(const struct ktrace_user_file *file, uint32_t pid);
void kt_binary_close(void *binary);

/* The site at an offset of the file. Unless it is @exact, that is a return address. */
const struct kt_site *kt_binary_site(struct kt_binary *binary, uint32_t offset, bool exact);

#endif
