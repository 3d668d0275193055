// SPDX-License-Identifier: GPL-2.0-only
/* Save a trace as a CTF folder that can be read whenever the writing stops. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "append.h"
#include "catalog/inventory.h"
#include "crash_report.h"
#include "error.h"
#include "folder.h"
#include "io.h"
#include "names.h"
#include "repack.h"

/* Open only while it is written, as there may be more rings than descriptors. */
struct stream_file {
	uint64_t size;
	uint64_t lost;
	uint64_t packets;
	bool consumed;			/* its packets cannot be had again */
	struct kt_repack repack;	/* zeros unless it is an image for lttng-crash */
};

struct ktrace_writer {
	struct ktrace_trace *trace;
	char *path;
	int folder;
	enum ktrace_form form;
	const char *prefix;	/* of the metadata and the streams */
	unsigned int revision;	/* of the inventory that is saved */
	GHashTable *files;	/* by name */
	struct ktrace_totals totals;
};

/* Traces hold kernel addresses and other users' strings, hence the mode. */
static int open_file(const struct ktrace_writer *writer, const char *name, int flags)
{
	return openat(writer->folder, name, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC | flags,
		      0600);
}

static int cannot_write(const struct ktrace_writer *writer, const char *name)
{
	return kt_fail_errno("cannot write %s/%s", writer->path, name);
}

static int replace_file(const struct ktrace_writer *writer, const char *name, const void *data,
			size_t size)
{
	static const char draft[] = KT_FOLDER_PRIVATE "/draft";
	int fd = open_file(writer, draft, O_TRUNC), err = 0;

	if (fd < 0)
		return cannot_write(writer, name);
	if (kt_write_at(fd, data, size, 0) || fsync(fd) ||
	    renameat(writer->folder, draft, writer->folder, name)) {
		err = cannot_write(writer, name);
		unlinkat(writer->folder, draft, 0);
	}
	close(fd);
	return err;
}

/* Of all the symbols, it gets those that the packets so far need. */
static int save_catalog(const struct ktrace_writer *writer)
{
	const struct ktrace_inventory *inventory = writer->trace->inventory;
	struct kt_folder_header header = {
		.magic = KT_FOLDER_MAGIC,
		.version = KT_FOLDER_VERSION,
		.catalog = *kt_inventory_header(inventory),
	};
	g_autoptr(GString) catalog = g_string_new_len((char *)&header, sizeof(header));
	const struct kt_object *object;

	for (int type = 0; type < KT_NR_ENTRY_TYPES; type++) {
		if (type == KTRACE_ENTRY_SYMBOLS)
			continue;
		kt_for_each_object(object, inventory, type)
			g_string_append_len(catalog, (const char *)object->stored, object->stored->size);
	}
	kt_names_pack(writer->trace->names, catalog);
	return replace_file(writer, KT_FOLDER_CATALOG, catalog->str, catalog->len);
}

static int save_inventory(struct ktrace_writer *writer)
{
	g_autoptr(GString) metadata = kt_metadata(writer->trace->inventory);
	g_autofree char *name = g_strconcat(writer->prefix, KT_FOLDER_METADATA, NULL);

	writer->revision = writer->trace->revision;
	return save_catalog(writer) ?: replace_file(writer, name, metadata->str, metadata->len);
}

static int save_crash_report(const struct ktrace_writer *writer)
{
	g_autoptr(GString) file = kt_crash_report_pack(writer->trace->crash_report);

	return file ? replace_file(writer, KT_FOLDER_CRASH_REPORT, file->str, file->len) : 0;
}

static int save_needs(struct ktrace_writer *writer, const struct kt_packet *packet)
{
	bool more_symbols = kt_names_keep(writer->trace->names, packet);

	if (writer->revision != writer->trace->revision)
		return save_inventory(writer);
	return more_symbols ? save_catalog(writer) : 0;
}

static int append_plainly(int fd, uint64_t *size, const struct kt_packet *packet)
{
	if (kt_write_at(fd, &packet->header, sizeof(packet->header), *size) ||
	    kt_write_at(fd, packet->records, kt_packet_size(packet), *size + sizeof(packet->header)))
		return -1;
	*size += sizeof(packet->header) + kt_packet_size(packet);
	return 0;
}

static int put_packet(int fd, struct stream_file *file, struct kt_packet packet)
{
	const struct kt_repack *repack = &file->repack;
	size_t size = sizeof(packet.header) + kt_packet_size(&packet);

	if (repack->data) {
		if (size > repack->subbuf_size || file->packets == repack->max_packets) {
			errno = EOVERFLOW;
			return -1;
		}
		packet.header.sequence = file->packets;
		file->size = repack->data + file->packets * repack->subbuf_size;
	}
	if (file->consumed ? kt_append_whole(fd, &file->size, &packet) :
			     append_plainly(fd, &file->size, &packet))
		return -1;
	file->packets++;
	file->lost = packet.header.discarded;
	return 0;
}

static int append(int fd, struct stream_file *file, struct kt_packet packet)
{
	struct ktrace_packet *header = &packet.header;

	/* To a CTF reader, this counts all that the file lacks, and nothing from before it. */
	header->discarded = file->lost + header->gap_overwritten + header->gap_discarded +
			    header->gap_damaged;
	if (!file->packets && header->discarded) {
		struct kt_packet zero;

		/* It reports differences, so it needs a packet to count from. */
		kt_packet_empty(&zero, header->buffer, header->cpu, header->begin);
		if (put_packet(fd, file, zero))
			return -1;
	}
	return put_packet(fd, file, packet);
}

static int save_packet(const struct ktrace_writer *writer, const char *name,
		       struct stream_file *file, const struct kt_packet *packet)
{
	int fd = open_file(writer, name, 0), err = 0;

	if (fd < 0)
		return cannot_write(writer, name);
	if (append(fd, file, *packet)) {
		err = cannot_write(writer, name);
		if (ftruncate(fd, (off_t)file->size))
			kt_note("%s/%s ends in part of a packet", writer->path, name);
	}
	if (close(fd) && !err)
		err = cannot_write(writer, name);
	return err;
}

static int finish_repacked(const struct ktrace_writer *writer, const char *name,
			   const struct stream_file *file, const struct kt_stream *stream)
{
	uint64_t session = ktrace_inventory_machine(writer->trace->inventory)->session;
	int fd = open_file(writer, name, 0), err = 0;

	if (fd < 0)
		return cannot_write(writer, name);
	if (kt_repack_finish(&file->repack, stream, session, file->packets, fd))
		err = cannot_write(writer, name);
	if (close(fd) && !err)
		err = cannot_write(writer, name);
	return err;
}

static int save_stream(struct ktrace_writer *writer, struct kt_stream *stream)
{
	g_autofree char *name = g_strdup_printf("%s" KT_FOLDER_STREAM, writer->prefix,
						stream->buffer->id, stream->cpu);
	struct stream_file *file = g_hash_table_lookup(writer->files, name);
	/* A ring that is lost has no image, and its gap is saved as a stream. */
	bool raw = writer->form == KTRACE_FORM_RAW && stream->image;
	struct ktrace_totals *totals = &writer->totals;
	const struct ktrace_totals before = *totals;
	struct kt_packet packet;
	int ret = 0;

	if (!file) {
		file = g_new0(struct stream_file, 1);
		file->consumed = writer->trace->source;
		g_hash_table_insert(writer->files, g_strdup(name), file);
	}
	if (writer->form == KTRACE_FORM_LTTNG)
		ret = kt_repack_plan(&file->repack, stream);
	/* After a failure the stream is not asked again, so the kernel keeps the packet. */
	while (!ret && (ret = stream->next(stream, &packet)) > 0) {
		ret = save_needs(writer, &packet);
		if (!ret && !raw)
			ret = save_packet(writer, name, file, &packet);
		if (ret)
			break;
		totals->events += packet.header.events;
		totals->lost.overwritten += packet.header.gap_overwritten;
		totals->lost.discarded += packet.header.gap_discarded;
		totals->lost.damaged += packet.header.gap_damaged;
	}
	/* Last, as reading the image fills in the end of its open packet. */
	if (!ret && raw)
		ret = replace_file(writer, name, stream->image->data, stream->image->size);
	else if (!ret && writer->form == KTRACE_FORM_LTTNG)
		ret = finish_repacked(writer, name, file, stream);
	/* Nothing can read part of an image. */
	if (ret && (raw || writer->form == KTRACE_FORM_LTTNG)) {
		unlinkat(writer->folder, name, 0);
		*totals = before;
	}
	return ret;
}

int ktrace_writer_step(struct ktrace_writer *writer, struct ktrace_totals *totals)
{
	struct ktrace_trace *trace = writer->trace;
	int more = kt_trace_round(trace), err = MIN(more, 0);

	for (unsigned int i = 0; more > 0 && !err && i < trace->streams->len; i++)
		err = save_stream(writer, trace->streams->pdata[i]);
	if (!more && writer->revision != trace->revision)
		err = save_inventory(writer);
	*totals = writer->totals;
	return err ?: more;
}

int kt_create_folder(const char *path)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GDir) listing = NULL;

	if (g_mkdir_with_parents(path, 0700))
		return kt_fail_errno("cannot create the folder %s", path);
	listing = g_dir_open(path, 0, &error);
	if (!listing)
		return kt_fail(EIO, "%s", error->message);
	if (g_dir_read_name(listing))
		return kt_fail(ENOTEMPTY, "%s is not empty; name a new folder", path);
	return 0;
}

static int create_folder(struct ktrace_writer *writer)
{
	int err = kt_create_folder(writer->path);

	if (err)
		return err;
	writer->folder = open(writer->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	/* Of two writers that both found it empty, this stops one. */
	if (writer->folder < 0 || mkdirat(writer->folder, KT_FOLDER_PRIVATE, 0700))
		return kt_fail_errno("cannot write in %s", writer->path);
	return 0;
}

/* If this fails it leaves the folder empty, so that the next try can use it. */
static int start_folder(struct ktrace_writer *writer)
{
	g_autofree char *metadata = g_strconcat(writer->prefix, KT_FOLDER_METADATA, NULL);
	int err;

	if (*writer->prefix && mkdirat(writer->folder, writer->prefix, 0700))
		err = kt_fail_errno("cannot write in %s", writer->path);
	else
		err = save_inventory(writer) ?: save_crash_report(writer);
	if (err) {
		unlinkat(writer->folder, metadata, 0);
		unlinkat(writer->folder, KT_FOLDER_CATALOG, 0);
		unlinkat(writer->folder, KT_FOLDER_RINGS, AT_REMOVEDIR);
		unlinkat(writer->folder, KT_FOLDER_PRIVATE, AT_REMOVEDIR);
	}
	return err;
}

static bool has_images(const struct ktrace_trace *trace)
{
	for (unsigned int i = 0; i < trace->streams->len; i++)
		if (((struct kt_stream *)trace->streams->pdata[i])->image)
			return true;
	return !trace->source && !trace->streams->len;
}

struct ktrace_writer *ktrace_writer_open(struct ktrace_trace *trace, const char *path,
					 enum ktrace_form form)
{
	struct ktrace_writer *writer;
	int err;

	if (form != KTRACE_FORM_STREAMS && !has_images(trace)) {
		kt_set_error(EINVAL, "this trace has no ring images to save");
		return NULL;
	}
	writer = g_new0(struct ktrace_writer, 1);
	writer->trace = trace;
	writer->path = g_strdup(path);
	writer->folder = -1;
	writer->form = form;
	writer->prefix = form == KTRACE_FORM_LTTNG ? KT_FOLDER_RINGS "/" : "";
	writer->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	err = create_folder(writer) ?: start_folder(writer);
	if (!err)
		return writer;
	ktrace_writer_close(writer);
	errno = -err;
	return NULL;
}

void ktrace_writer_close(struct ktrace_writer *writer)
{
	if (!writer)
		return;
	if (writer->folder >= 0)
		close(writer->folder);
	g_hash_table_destroy(writer->files);
	g_free(writer->path);
	g_free(writer);
}
