/* SPDX-License-Identifier: GPL-2.0-only */
/* From what a user names to files that can be read at any offset. */
#ifndef KT_INPUT_H
#define KT_INPUT_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Starts zeroed. */
struct kt_input {
	char *name;	/* for messages */
	GArray *fds;	/* one, or the parts of a split dump */
	GArray *parts;	/* of struct kt_kdump; none in other formats */
	uint64_t size;	/* bytes that they really hold, whatever they claim */
	bool partial;	/* a part is missing, or ends early */
};

/* False for a folder that has no dump in it, and for what does not exist. */
bool kt_may_be_dump(const char *path);

/* A NULL ends @paths. Close @input even if this fails. */
int kt_input_open(struct kt_input *input, const char *const *paths);
void kt_input_close(struct kt_input *input);

#endif
