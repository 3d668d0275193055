/* SPDX-License-Identifier: GPL-2.0-only */
/* From what a user names to files that can be read at any offset. */
#ifndef KT_INPUT_H
#define KT_INPUT_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Starts zeroed. */
struct kt_input {
	char *name;	/* for messages */
	GArray *fds;	/* one, or the parts of a split dump */
	GArray *parts;	/* of struct kt_kdump_file; none in other formats */
	uint64_t size;	/* bytes that they really hold, whatever they claim */
	bool partial;	/* a part is missing, or ends early */
};

/* A NULL ends @paths. Close @input even if this fails. */
int kt_input_open(struct kt_input *input, const char *const *paths);
void kt_input_close(struct kt_input *input);

/*
 * If @fd is a pipe, compressed or flattened, swap it for a file that is none of
 * those. Adds its bytes to @size. Returns 0, or 1 if it ended early.
 */
int kt_unpack(int *fd, const char *name, uint64_t *size);

static inline bool kt_is_zero(const uint8_t *bytes, size_t size)
{
	return !size || (!bytes[0] && !memcmp(bytes, bytes + 1, size - 1));
}

#endif
