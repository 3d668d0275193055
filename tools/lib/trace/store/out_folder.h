/* SPDX-License-Identifier: GPL-2.0-only */
/* The files of a folder that is being saved. Each error names its file. */
#ifndef KT_OUT_FOLDER_H
#define KT_OUT_FOLDER_H

#include <stdbool.h>
#include <stddef.h>

/* Starts with no path, and a descriptor of -1. */
struct kt_out_folder {
	char *path;
	int fd;
};

/* Fails unless @path is new or empty. */
int kt_create_folder(const char *path);

/* The same, with the private folder in it. Closes the one that @folder was before. */
int kt_out_create(struct kt_out_folder *folder, const char *path);
void kt_out_close(struct kt_out_folder *folder);

/* For writing. Fails with -1 and errno, for kt_out_fail(). */
int kt_out_open(const struct kt_out_folder *folder, const char *name, int flags);
int kt_out_fail(const struct kt_out_folder *folder, const char *name);

/* Atomically. */
int kt_out_replace(const struct kt_out_folder *folder, const char *name, const void *data,
		   size_t size);
int kt_out_sync(const struct kt_out_folder *folder, const char *name);

/*
 * Make or remove an empty file, by which a reader knows of a stream that is missing or not whole.
 */
void kt_out_witness(const struct kt_out_folder *folder, const char *stream, const char *suffix,
		    bool there);

#endif
