/* SPDX-License-Identifier: GPL-2.0-only */
/* From what a user names to files that can be read at any offset. */
#ifndef KT_DUMP_FILE_INPUT_H
#define KT_DUMP_FILE_INPUT_H

#include "file.h"

#define KT_NO_ADDRESS	UINT64_MAX

/* Starts zeroed. */
struct kt_input {
	char *name;		/* for messages */
	GArray *files;		/* struct kt_file: one, or the parts of a split dump or image */
	GPtrArray *names;	/* of each */
	GArray *addresses;	/* for each, the physical one that was given; or KT_NO_ADDRESS */
	GArray *parts;		/* of struct kt_kdump; none in other formats */
	uint64_t size;		/* bytes that they really hold, whatever they claim */
	bool partial;		/* a part is missing, or ends early */
};

/* False for a folder that has neither a dump nor a log in it, and for what does not exist. */
bool kt_may_be_dump(const char *path);

/* A NULL ends @paths. Close @input even if this fails. */
int kt_input_open(struct kt_input *input, const char *const *paths);
void kt_input_close(struct kt_input *input);

static inline const struct kt_file *kt_input_file(const struct kt_input *input, unsigned int index)
{
	return &g_array_index(input->files, struct kt_file, index);
}

bool kt_input_is_text(const struct kt_input *input);

#endif
