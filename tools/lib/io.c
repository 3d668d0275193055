// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io.h"

ssize_t kt_read_at(int fd, void *data, size_t size, uint64_t offset)
{
	size_t done = 0;

	while (done < size) {
		ssize_t got = pread(fd, (char *)data + done, size - done, (off_t)(offset + done));

		if (!got)
			break;
		if (got > 0)
			done += got;
		else if (errno != EINTR)
			return -1;
	}
	return (ssize_t)done;
}

int kt_write_at(int fd, const void *data, size_t size, uint64_t offset)
{
	for (size_t done = 0; done < size;) {
		ssize_t put = pwrite(fd, (const char *)data + done, size - done,
				     (off_t)(offset + done));

		if (put >= 0)
			done += put;
		else if (errno != EINTR)
			return -1;
	}
	return 0;
}

int kt_open_file(const char *path, uint64_t *size)
{
	/* Without O_NONBLOCK, opening a FIFO waits for a writer. */
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat status = { 0 };

	if (fd < 0)
		return -1;
	if (fstat(fd, &status) || !S_ISREG(status.st_mode)) {
		close(fd);
		errno = S_ISDIR(status.st_mode) ? EISDIR : ESPIPE;
		return -1;
	}
	*size = status.st_size;
	return fd;
}

GBytes *kt_read_file(const char *path, uint64_t limit)
{
	g_autofree void *data = NULL;
	uint64_t size;
	int fd = kt_open_file(path, &size);
	ssize_t got;

	if (fd < 0)
		return NULL;
	size = MIN(size, limit);
	data = g_try_malloc(size + 1);
	got = data ? kt_read_at(fd, data, size, 0) : -1;
	close(fd);
	return got < 0 ? NULL : g_bytes_new_take(g_steal_pointer(&data), got);
}
