/* SPDX-License-Identifier: GPL-2.0-only */
/* These fail as system calls do: with -1 and errno, and no message. */
#ifndef KT_IO_H
#define KT_IO_H

#include <glib.h>
#include <stdint.h>
#include <sys/types.h>

/* Returns how many bytes it read, which is less than @size only at the end of the file. */
ssize_t kt_read_at(int fd, void *data, size_t size, uint64_t offset);
int kt_write_at(int fd, const void *data, size_t size, uint64_t offset);

/* Open a regular file for reading; anything else might never end. */
int kt_open_file(const char *path, uint64_t *size);
/* Up to @limit bytes of such a file; or NULL. */
GBytes *kt_read_file(const char *path, uint64_t limit);

#endif
