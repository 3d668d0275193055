// SPDX-License-Identifier: GPL-2.0-only
/* Read a saved folder, by its catalog; the CTF metadata is for other readers. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "append.h"
#include "crash_report.h"
#include "error.h"
#include "folder.h"
#include "image.h"
#include "catalog/inventory.h"
#include "io.h"

#define MAX_CRASH_REPORT	(64 << 20)

/* Open only while it is read, as there may be more rings than descriptors. */
struct file_stream {
	struct kt_stream stream;
	char *path;
	uint64_t offset;
	uint64_t time;
	bool ended;
	uint8_t *records;
	size_t capacity;
};

static int yield_damage(struct file_stream *s, struct kt_packet *packet, const char *why)
{
	kt_note("%s: the packet at byte %" PRIu64 " %s", s->path, s->offset, why);
	kt_packet_empty(packet, s->stream.buffer->id, s->stream.cpu, s->time);
	packet->header.gap_damaged = 1;
	return 1;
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
		kt_note("%s: the recording was cut off; later events stayed in the buffer", s->path);
		return 0;
	}
	if (got == sizeof(*header) &&
	    (!kt_packet_belongs(header, s->stream.buffer->id, s->stream.cpu) ||
	     !kt_packet_fits(header, UINT32_MAX)))
		return yield_damage(s, packet, "has a damaged header; the rest of the file is lost");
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
	if ((size_t)got == size && header->checksum == kt_packet_checksum(packet))
		s->time = header->end;
	else
		yield_damage(s, packet, "fails its checksum, and is left out");
	s->offset += sizeof(*header) + size;
	return 1;
}

static int file_next(struct kt_stream *stream, struct kt_packet *packet)
{
	struct file_stream *s = (struct file_stream *)stream;
	uint64_t size;
	int fd, ret;

	if (s->ended)
		return 0;
	fd = kt_open_file(s->path, &size);
	if (fd < 0)
		return kt_fail_errno("cannot read %s", s->path);
	ret = read_packet(s, fd, size, packet);
	close(fd);
	return ret;
}

static void file_release(struct kt_stream *stream)
{
	struct file_stream *s = (struct file_stream *)stream;

	g_free(s->records);
	g_free(s->path);
}

static int add_image(struct ktrace_trace *trace, const struct ktrace_buffer_info *buffer,
		     uint32_t cpu, int fd, uint64_t size)
{
	g_autofree void *data = g_try_malloc(size);
	ssize_t got = data ? kt_read_at(fd, data, size, 0) : -1;

	if (got < 0)
		return -1;
	if (kt_trace_add_image(trace, buffer, cpu, g_steal_pointer(&data), got))
		kt_trace_add_lost(trace, buffer, cpu);
	return 0;
}

static int add_file(struct ktrace_trace *trace, const struct ktrace_buffer_info *buffer,
		    uint32_t cpu, const char *path)
{
	uint8_t magic[KTRACE_MAGIC_LEN] = { 0 };
	struct file_stream *s;
	uint64_t size;
	int fd = kt_open_file(path, &size), err = 0;

	if (fd < 0)
		return kt_fail_errno("cannot read %s", path);
	if (kt_read_at(fd, magic, sizeof(magic), 0) > 0 &&
	    kt_is_magic(magic, KTRACE_CRASH_MAGIC_INVERTED)) {
		if (add_image(trace, buffer, cpu, fd, size))
			err = kt_fail_errno("cannot read %s", path);
	} else {
		s = g_new0(struct file_stream, 1);
		s->stream.buffer = buffer;
		s->stream.cpu = cpu;
		s->stream.next = file_next;
		s->stream.release = file_release;
		s->path = g_strdup(path);
		g_ptr_array_add(trace->streams, s);
	}
	close(fd);
	return err;
}

static bool parse_name(const char *name, uint32_t *buffer, uint32_t *cpu)
{
	g_autofree char *exact = NULL;

	/* NOLINTNEXTLINE(cert-err34-c): the name is printed again and compared. */
	if (sscanf(name, KT_FOLDER_STREAM, buffer, cpu) != 2)
		return false;
	exact = g_strdup_printf(KT_FOLDER_STREAM, *buffer, *cpu);
	return !strcmp(name, exact);
}

/* As the other sources order them, so that equal times come out the same way. */
static int compare_streams(const void *a, const void *b)
{
	const struct kt_stream *x = *(struct kt_stream *const *)a;
	const struct kt_stream *y = *(struct kt_stream *const *)b;

	if (x->buffer != y->buffer)
		return x->buffer->id < y->buffer->id ? -1 : 1;
	return (x->cpu > y->cpu) - (x->cpu < y->cpu);
}

static int add_streams(struct ktrace_trace *trace, const char *folder)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GDir) listing = g_dir_open(folder, 0, &error);
	const char *name;
	int err = 0;

	if (!listing)
		return kt_fail(EIO, "%s", error->message);
	while (!err && (name = g_dir_read_name(listing))) {
		g_autofree char *path = g_build_filename(folder, name, NULL);
		const struct ktrace_buffer_info *buffer = NULL;
		uint32_t id, cpu;

		if (parse_name(name, &id, &cpu))
			buffer = ktrace_inventory_buffer(trace->inventory, id);
		if (buffer && kt_trace_wants(trace, buffer))
			err = add_file(trace, buffer, cpu, path);
		else if (!buffer && name[0] != '.' && strcmp(name, KT_FOLDER_METADATA) != 0)
			kt_note("%s is no stream of this trace, and is left out", path);
	}
	g_ptr_array_sort(trace->streams, compare_streams);
	return err;
}

static int read_catalog(struct ktrace_inventory *inventory, int fd, uint64_t size)
{
	struct ktrace_entry entry[KTRACE_MAX_EXTENDED_ENTRY / sizeof(struct ktrace_entry)];
	struct kt_folder_header header = { 0 };
	ssize_t got = kt_read_at(fd, &header, sizeof(header), 0);
	int err;

	if (got < 0)
		return kt_fail_errno("cannot read it");
	if (memcmp(header.magic, KT_FOLDER_MAGIC, sizeof(KT_FOLDER_MAGIC)) != 0)
		return kt_fail(EBADMSG, "it is no catalog");
	if (header.version != KT_FOLDER_VERSION)
		return kt_fail(EPROTONOSUPPORT, "it has version %u; this tool reads %u",
			       header.version, KT_FOLDER_VERSION);
	if (got != sizeof(header))
		return kt_fail(EBADMSG, "it is cut short");
	err = kt_inventory_set_header(inventory, &header.catalog, sizeof(header.catalog));
	for (uint64_t at = sizeof(header); !err && at < size; at += entry->size) {
		got = kt_read_at(fd, entry, sizeof(*entry), at);
		if (got == sizeof(*entry))
			got = kt_read_at(fd, entry, CLAMP(entry->size, sizeof(*entry), sizeof(entry)), at);
		if (got < 0)
			return kt_fail_errno("cannot read it");
		err = kt_inventory_add(inventory, entry, got);
		if (err)
			break;
	}
	return err;
}

static int load_catalog(struct ktrace_trace *trace, const char *folder)
{
	g_autofree char *path = g_build_filename(folder, KT_FOLDER_CATALOG, NULL);
	uint64_t size;
	int fd, err;

	if (access(folder, F_OK))
		return kt_fail_errno("cannot read %s", folder);
	fd = kt_open_file(path, &size);
	if (fd < 0 && (errno == ENOENT || errno == ENOTDIR))
		return kt_fail(errno, "%s is not a folder that ktrace saved: it has no %s", folder,
			       KT_FOLDER_CATALOG);
	if (fd < 0)
		return kt_fail_errno("cannot read %s", path);
	err = read_catalog(trace->inventory, fd, size);
	close(fd);
	return err ? kt_fail(-err, "%s: %s", path, ktrace_error()) : 0;
}

/* Only a folder from a dump has one, and the events do not depend on it. */
static void load_crash_report(struct ktrace_trace *trace, const char *folder)
{
	g_autofree char *path = g_build_filename(folder, KT_FOLDER_CRASH_REPORT, NULL);
	g_autofree void *data = NULL;
	uint64_t size;
	int fd = kt_open_file(path, &size), err;
	ssize_t got = -1;

	if (fd < 0 && errno == ENOENT)
		return;
	if (fd >= 0) {
		size = MIN(size, MAX_CRASH_REPORT);
		data = g_malloc(size);
		got = kt_read_at(fd, data, size, 0);
	}
	err = got < 0 ? kt_fail_errno("cannot read it") :
			kt_crash_report_unpack(trace->crash_report, data, got);
	if (err)
		kt_note("%s: %s; the log and the backtraces are left out", path, ktrace_error());
	if (fd >= 0)
		close(fd);
}

struct ktrace_trace *ktrace_trace_open_folder(const char *path, const char *buffer)
{
	struct ktrace_trace *trace = kt_trace_new(buffer);
	g_autofree char *rings = g_build_filename(path, KT_FOLDER_RINGS, NULL);
	int err = load_catalog(trace, path) ?: kt_trace_check_buffer(trace) ?:
		  add_streams(trace, g_file_test(rings, G_FILE_TEST_IS_DIR) ? rings : path);

	if (!err)
		load_crash_report(trace, path);
	return kt_trace_opened(trace, err);
}
