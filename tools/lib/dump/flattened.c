// SPDX-License-Identifier: GPL-2.0-only
/*
 * makedumpfile -F cannot seek, so it writes pieces that each say where they
 * belong. libkdumpfile 0.5 reads only the file that they add up to.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "../error.h"
#include "../trace/io.h"
#include "memory.h"

#define FLAT_SIGNATURE	"makedumpfile"
#define FLAT_START	4096
#define FLAT_END	UINT64_MAX
#define CHUNK		((size_t)64 << 10)

/* All numbers are big-endian. */
struct flat_header {
	char signature[16];
	uint64_t type;
	uint64_t version;
};

struct flat_piece {
	uint64_t offset;
	uint64_t size;
};

static int rearrange(int from, int to, const char *path)
{
	char chunk[CHUNK];
	uint64_t at = FLAT_START;
	struct flat_piece piece;
	ssize_t got;

	while ((got = kt_read_at(from, &piece, sizeof(piece), at)) == sizeof(piece)) {
		uint64_t offset = GUINT64_FROM_BE(piece.offset), size = GUINT64_FROM_BE(piece.size);

		if (offset == FLAT_END)
			return 0;
		if (!size || size > INT64_MAX || offset > INT64_MAX - size) {
			kt_note("%s is damaged at byte %" PRIu64 "; reading what comes before",
				path, at);
			return 0;
		}
		for (at += sizeof(piece); size; at += got, offset += got, size -= got) {
			got = kt_read_at(from, chunk, MIN(size, CHUNK), at);
			if (got <= 0)
				goto ended;
			if (kt_write_at(to, chunk, got, offset))
				return kt_fail_errno("cannot rearrange %s in %s (set TMPDIR)", path,
						     g_get_tmp_dir());
		}
	}
ended:
	if (got < 0)
		return kt_fail_errno("cannot read %s", path);
	kt_note("%s is cut short; reading what there is", path);
	return 0;
}

int kt_unflatten(int *fd, const char *path)
{
	g_autofree char *name = NULL;
	struct flat_header header;
	int plain, err;

	if (kt_read_at(*fd, &header, sizeof(header), 0) != sizeof(header) ||
	    memcmp(header.signature, FLAT_SIGNATURE, sizeof(FLAT_SIGNATURE)) != 0)
		return 0;
	if (GUINT64_FROM_BE(header.type) != 1 || GUINT64_FROM_BE(header.version) != 1)
		return kt_fail(EPROTONOSUPPORT, "%s is flattened in an unknown version", path);

	name = g_build_filename(g_get_tmp_dir(), "ktrace-XXXXXX", NULL);
	plain = g_mkstemp_full(name, O_RDWR | O_CLOEXEC, 0600);
	if (plain < 0)
		return kt_fail_errno("cannot rearrange %s in %s (set TMPDIR)", path,
				     g_get_tmp_dir());
	unlink(name);
	err = rearrange(*fd, plain, path);
	close(*fd);
	*fd = plain;
	return err;
}
