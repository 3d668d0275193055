// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <unistd.h>

#include "file.h"
#include "io.h"

/* Each read looks at all of these. makedumpfile writes only its headers twice. */
#define MAX_PATCHES	1024

#define piece_at(pieces, i)	(&g_array_index(pieces, struct kt_piece, i))

static bool read_overlap(int fd, const struct kt_piece *piece, char *to, size_t size,
			 uint64_t offset)
{
	uint64_t start = MAX(offset, piece->offset);
	uint64_t end = MIN(offset + size, piece->offset + piece->size);

	return start >= end || kt_read_at(fd, to + (start - offset), end - start,
					  piece->position + (start - piece->offset)) >= 0;
}

ssize_t kt_file_read(const struct kt_file *file, void *to, size_t size, uint64_t offset)
{
	unsigned int low = 0, high;
	bool sound = true;

	if (!file->pieces)
		return kt_read_at(file->fd, to, size, offset);
	size = MIN(size, file->size - MIN(offset, file->size));
	if (!size)
		return 0;
	memset(to, 0, size);
	for (high = file->pieces->len; low < high;) {
		unsigned int middle = low + (high - low) / 2;

		if (piece_at(file->pieces, middle)->offset + piece_at(file->pieces, middle)->size <=
		    offset)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < file->pieces->len && piece_at(file->pieces, low)->offset < offset + size;
	     low++)
		sound &= read_overlap(file->fd, piece_at(file->pieces, low), to, size, offset);
	for (unsigned int i = 0; i < file->patches->len; i++)
		sound &= read_overlap(file->fd, piece_at(file->patches, i), to, size, offset);
	return sound ? (ssize_t)size : -1;
}

static int by_offset(const void *a, const void *b)
{
	const struct kt_piece *one = a, *other = b;

	return (one->offset > other->offset) - (one->offset < other->offset);
}

static int by_position(const void *a, const void *b)
{
	const struct kt_piece *one = a, *other = b;

	return (one->position > other->position) - (one->position < other->position);
}

bool kt_file_use_pieces(struct kt_file *file, GArray *pieces)
{
	g_autoptr(GArray) patches = g_array_new(false, false, sizeof(struct kt_piece));
	unsigned int kept = 0;
	uint64_t end = 0;

	g_array_sort(pieces, by_offset);
	for (unsigned int i = 0; i < pieces->len; i++) {
		struct kt_piece piece = *piece_at(pieces, i);

		if (piece.offset < end || (i + 1 < pieces->len &&
					   piece.offset + piece.size >
					   piece_at(pieces, i + 1)->offset))
			g_array_append_val(patches, piece);
		else
			*piece_at(pieces, kept++) = piece;
		end = MAX(end, piece.offset + piece.size);
	}
	if (patches->len > MAX_PATCHES)
		return false;
	g_array_sort(patches, by_position);
	file->pieces = g_array_ref(g_array_set_size(pieces, kept));
	file->patches = g_steal_pointer(&patches);
	file->size = end;
	return true;
}

void kt_file_close(void *data)
{
	struct kt_file *file = data;

	if (file->fd >= 0)
		close(file->fd);
	g_clear_pointer(&file->pieces, g_array_unref);
	g_clear_pointer(&file->patches, g_array_unref);
}
