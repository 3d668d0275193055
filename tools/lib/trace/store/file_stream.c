// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <unistd.h>

#include "append.h"
#include "error.h"
#include "file_names.h"
#include "file_stream.h"
#include "index.h"
#include "io.h"

#define NONE	UINT64_MAX

/* Open only while it is read, as there may be more rings than descriptors. */
struct file_stream {
	struct kt_stream stream;
	char *path, *index;	/* NULL if the file is lost */
	uint64_t offset;
	uint64_t until;
	uint64_t time;
	uint64_t skipped_from;	/* the first event that was left out before the next; or NONE */
	bool ended;
	bool unfinished, end_told;
	uint8_t *records;
	size_t capacity;
};

static int yield_damage(struct file_stream *s, struct kt_packet *packet, const char *why)
{
	kt_note("%s: the packet at byte %" PRIu64 " %s", s->path, s->offset, why);
	kt_packet_empty(packet, s->stream.buffer->id, s->stream.cpu, s->time);
	packet->header.gap_damaged = 1;
	s->skipped_from = NONE;
	s->end_told = s->ended;
	return 1;
}

static void count_left_out(struct file_stream *s, struct kt_packet *packet)
{
	const struct ktrace_packet *header = &packet->header;

	if (kt_is_skip(header)) {
		s->skipped_from = header->first_event;
		return;
	}
	packet->left_out = kt_excess(kt_excess(header->first_event, s->skipped_from),
				     header->gap_overwritten);
	s->skipped_from = NONE;
}

static int read_packet(struct file_stream *s, int fd, uint64_t file_size, struct kt_packet *packet)
{
	struct ktrace_packet *header = &packet->header;
	ssize_t got = kt_read_at(fd, header, sizeof(*header), s->offset);
	size_t size;

	s->ended = true;
	if (got <= 0)
		return got ? kt_fail_errno("cannot read %s", s->path) : 0;
	if (got == sizeof(*header) && kt_is_placeholder(header)) {
		kt_note("%s: the recording was cut off; later events stayed in the buffer",
			s->path);
		return 0;
	}
	if (got == sizeof(*header) &&
	    (!kt_packet_belongs(header, s->stream.buffer->id, s->stream.cpu) ||
	     !kt_packet_fits(header, UINT32_MAX)))
		return yield_damage(s, packet,
				    "has a damaged header; the rest of the file is lost");
	if (got != sizeof(*header) || s->offset + header->content_bits / 8 > file_size)
		return yield_damage(s, packet, "is cut short, and left out");

	size = kt_packet_size(packet);
	if (size >= s->capacity) {
		s->capacity = size + 1;
		s->records = g_realloc(s->records, s->capacity);
	}
	packet->records = s->records;
	got = kt_read_at(fd, s->records, size, s->offset + sizeof(*header));
	if (got < 0)
		return kt_fail_errno("cannot read %s", s->path);
	s->ended = false;
	if ((size_t)got == size && header->checksum == kt_packet_checksum(packet)) {
		count_left_out(s, packet);
		s->time = header->end;
		s->ended = header->events && header->begin > s->until;
	} else {
		yield_damage(s, packet, "fails its checksum, and is left out");
	}
	s->offset += sizeof(*header) + size;
	return 1;
}

/* A history has many parts, so one that has ended keeps no memory. */
static int end_stream(struct file_stream *s, struct kt_packet *packet)
{
	g_clear_pointer(&s->records, g_free);
	s->capacity = 0;
	if (!s->unfinished || s->end_told)
		return 0;
	s->end_told = true;
	kt_packet_empty(packet, s->stream.buffer->id, s->stream.cpu, s->time);
	packet->header.gap_damaged = 1;
	return 1;
}

static int file_next(struct kt_stream *stream, struct kt_packet *packet)
{
	struct file_stream *s = (struct file_stream *)stream;
	uint64_t size;
	int fd, ret;

	if (s->ended)
		return end_stream(s, packet);
	fd = kt_open_file(s->path, &size);
	if (fd < 0)
		return kt_fail_errno("cannot read %s", s->path);
	*packet = (struct kt_packet){ 0 };
	ret = read_packet(s, fd, size, packet);
	close(fd);
	return ret ?: end_stream(s, packet);
}

static bool read_header(const struct file_stream *s, uint64_t offset, struct ktrace_packet *header)
{
	uint64_t size;
	int fd = s->path ? kt_open_file(s->path, &size) : -1;
	bool found;

	if (fd < 0)
		return false;
	found = offset < size &&
		kt_read_at(fd, header, sizeof(*header), offset) == sizeof(*header) &&
		kt_packet_belongs(header, s->stream.buffer->id, s->stream.cpu);
	close(fd);
	return found;
}

static int file_peek(struct kt_stream *stream, struct ktrace_packet *header)
{
	const struct file_stream *s = (struct file_stream *)stream;

	return read_header(s, s->offset, header) && !kt_is_placeholder(header);
}

/* Any packet that begins early enough will do, whatever else is wrong with the index. */
static struct kt_index_entry find_entry(const struct file_stream *s, uint64_t time, uint64_t events)
{
	struct kt_index_entry entry = kt_index_find(s->index, s->index ? time : 0, events);
	struct ktrace_packet header;

	if (entry.offset && read_header(s, entry.offset, &header) && header.begin == entry.begin)
		return entry;
	return (struct kt_index_entry){ 0 };
}

static void file_seek(struct kt_stream *stream, uint64_t from, uint64_t to)
{
	struct file_stream *s = (struct file_stream *)stream;

	s->offset = find_entry(s, from, 0).offset;
	s->until = to;
	s->time = 0;
	s->skipped_from = NONE;
	s->ended = !s->path;
	s->end_told = false;
}

static uint64_t file_back(struct kt_stream *stream, uint64_t to, uint64_t events)
{
	return find_entry((struct file_stream *)stream, to, events).begin;
}

static void file_release(struct kt_stream *stream)
{
	struct file_stream *s = (struct file_stream *)stream;

	g_free(s->records);
	g_free(s->path);
	g_free(s->index);
}

void kt_trace_add_file(struct ktrace_trace *trace, const struct ktrace_buffer_info *buffer,
		       uint32_t cpu, const char *folder, const char *name, bool unfinished)
{
	struct file_stream *s = g_new(struct file_stream, 1);

	*s = (struct file_stream) {
		.stream = {
			.buffer = buffer, .cpu = cpu, .next = file_next, .seek = file_seek,
			.back = file_back, .peek = file_peek, .release = file_release,
		},
		.path = name ? g_build_filename(folder, name, NULL) : NULL,
		.index = name ? g_strdup_printf("%s/" KT_FOLDER_INDEX, folder, name) : NULL,
		.unfinished = unfinished,
	};
	file_seek(&s->stream, 0, UINT64_MAX);
	g_ptr_array_add(trace->streams, s);
}
