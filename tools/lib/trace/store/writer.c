// SPDX-License-Identifier: GPL-2.0-only
/* Save a trace as a CTF folder that can be read whenever the writing stops. */
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "catalog/inventory.h"
#include "error.h"
#include "trace/expand.h"
#include "fit.h"
#include "folder.h"
#include "trace/live/history.h"
#include "index.h"
#include "io.h"
#include "trace/names.h"
#include "out_folder.h"
#include "own_events.h"
#include "shelf.h"
#include "state_file.h"
#include "trace/state.h"
#include "stream_file.h"
#include "writer.h"

/* A dump has the packets that were saved since. */
#define SYNC_PERIOD_US	G_USEC_PER_SEC
/* A history drops one part at a time. */
#define NR_PARTS	8
#define BLOCK		4096

struct ktrace_writer {
	struct ktrace_trace *trace;
	enum ktrace_form form;
	const char *prefix;	/* of the metadata and the streams */
	struct ktrace_totals totals;
	struct kt_shelf *history;	/* or NULL */
	uint64_t max_size;
	uint64_t saved_until;		/* all events up to this time are saved */
	uint64_t room;			/* for the streams; UINT64_MAX if there is plenty */
	struct kt_expander expander;	/* has the records of the packet that is being saved */

	/* The folder that is being written, which may be a part of the history. */
	struct kt_out_folder folder;
	unsigned int revision;	/* of the inventory that is saved */
	GHashTable *files;	/* by name */
	uint64_t catalog_size, metadata_size, streams_size;
	bool unsynced;		/* the catalog, or the list of files */
	int64_t synced;
};

static int start_folder(struct ktrace_writer *writer, const char *path);

static uint64_t on_disk(uint64_t size)
{
	return (size + BLOCK - 1) / BLOCK * BLOCK;
}

/* With two folders, and either file's draft. */
static uint64_t fixed_size(const struct ktrace_writer *writer)
{
	return 2 * BLOCK + on_disk(writer->catalog_size) + on_disk(writer->metadata_size) +
	       on_disk(MAX(writer->catalog_size, writer->metadata_size));
}

static int make_room(const struct ktrace_writer *writer, uint64_t more)
{
	uint64_t size = fixed_size(writer) + writer->streams_size + more;

	if (!writer->history || kt_shelf_make_room(writer->history, size))
		return 0;
	return kt_fail(EFBIG,
		       "the size limit is too small for the catalog and a packet: give at least %" PRIu64 "K",
		       2 * size >> 10);
}

/* The journal has a probe's spans, if they are to be saved at all. */
static void append_entry(GString *catalog, const struct ktrace_entry *entry)
{
	struct ktrace_probe_entry *probe;

	g_string_append_len(catalog, (const char *)entry, entry->size);
	if (entry->type != KTRACE_ENTRY_PROBE)
		return;
	probe = (void *)(catalog->str + catalog->len - entry->size);
	probe->throttled_at = 0;
	probe->blind_since = 0;
	probe->blind = KTRACE_EPISODE_NONE;
}

/* Of all the symbols, it gets those that the packets so far need. */
static int save_catalog(struct ktrace_writer *writer)
{
	const struct ktrace_inventory *inventory = writer->trace->inventory;
	struct kt_folder_header header = {
		.file = KT_FOLDER_HEADER,
		.catalog = *kt_inventory_header(inventory),
	};
	g_autoptr(GString) catalog = g_string_new_len((char *)&header, sizeof(header));
	const struct kt_entry *object;

	kt_journal_pack(kt_inventory_journal(inventory), header.catalog.image.session,
			kt_episode_is_saved, writer->trace, catalog);
	for (int type = 0; type < KT_NR_ENTRY_TYPES; type++) {
		if (type == KTRACE_ENTRY_SYMBOLS)
			continue;
		kt_for_each_entry(object, inventory, type)
			append_entry(catalog, object->entry);
	}
	kt_names_pack(writer->trace->names, catalog, true);
	writer->catalog_size = catalog->len;
	writer->unsynced = true;
	return make_room(writer, 0) ?:
	       kt_out_replace(&writer->folder, KT_FOLDER_CATALOG, catalog->str, catalog->len);
}

static int append_symbols(struct ktrace_writer *writer)
{
	g_autoptr(GString) entries = g_string_new(NULL);
	int fd = kt_out_open(&writer->folder, KT_FOLDER_CATALOG, 0), err = 0;

	if (fd < 0)
		return kt_out_fail(&writer->folder, KT_FOLDER_CATALOG);
	kt_names_pack(writer->trace->names, entries, false);
	if (kt_write_at(fd, entries->str, entries->len, writer->catalog_size)) {
		err = kt_out_fail(&writer->folder, KT_FOLDER_CATALOG);
		if (ftruncate(fd, (off_t)writer->catalog_size))
			kt_note("%s/%s ends in part of an entry", writer->folder.path,
				KT_FOLDER_CATALOG);
	}
	writer->catalog_size += entries->len;
	writer->unsynced = true;
	close(fd);
	return err;
}

/* For other readers of CTF. Ours has these events from the catalog. */
static int save_own_events(struct ktrace_writer *writer, const char *name, const GByteArray *packet)
{
	if (packet && writer->form == KTRACE_FORM_STREAMS)
		return kt_out_replace(&writer->folder, name, packet->data, packet->len);
	unlinkat(writer->folder.fd, name, 0);
	return 0;
}

static int save_inventory(struct ktrace_writer *writer)
{
	g_autoptr(GString) metadata = kt_metadata(writer->trace->inventory);
	g_autofree char *name = g_strconcat(writer->prefix, KT_FOLDER_METADATA, NULL);
	g_autoptr(GByteArray) blind = kt_blind_packet(writer->trace);

	writer->revision = writer->trace->revision;
	writer->metadata_size = on_disk(metadata->len) + (blind ? blind->len : 0);
	/* At no moment may that stream have events that the metadata lacks. */
	return save_catalog(writer) ?:
	       (blind ? 0 : save_own_events(writer, KT_FOLDER_BLIND, NULL)) ?:
	       kt_out_replace(&writer->folder, name, metadata->str, metadata->len) ?:
	       save_own_events(writer, KT_FOLDER_BLIND, blind);
}

int kt_writer_save_state(struct ktrace_writer *writer, const struct kt_state *state)
{
	g_autoptr(GString) file = state ? kt_state_pack(state) : NULL;

	return file ? kt_out_replace(&writer->folder, KT_FOLDER_STATE, file->str, file->len) : 0;
}

static int save_panic(struct ktrace_writer *writer)
{
	g_autoptr(GByteArray) packet = kt_panic_packet(writer->trace);

	return save_own_events(writer, KT_FOLDER_PANIC, packet);
}

/* A dump's whole state replaces its brief one after the events, which must not depend on it. */
static int save_whole_state(struct ktrace_writer *writer)
{
	g_autoptr(kt_state) state = kt_trace_state(writer->trace);

	return state == writer->trace->state ? 0 : kt_writer_save_state(writer, state);
}

static int save_needs(struct ktrace_writer *writer, const struct kt_packet *packet)
{
	bool more_symbols = kt_names_keep(writer->trace->names, packet);

	if (writer->revision != writer->trace->revision)
		return save_inventory(writer);
	return more_symbols ? append_symbols(writer) : 0;
}

int ktrace_writer_sync(struct ktrace_writer *writer)
{
	struct kt_stream_file *file;
	GHashTableIter each;
	int err = 0;
	char *name;

	if (writer->unsynced)
		err = kt_out_sync(&writer->folder, KT_FOLDER_CATALOG) ?:
		      kt_out_sync(&writer->folder, KT_FOLDER_PRIVATE) ?:
		      kt_out_sync(&writer->folder, ".");
	writer->unsynced = false;
	g_hash_table_iter_init(&each, writer->files);
	while (!err && g_hash_table_iter_next(&each, (void **)&name, (void **)&file)) {
		err = file->unsynced ? kt_out_sync(&writer->folder, name) : 0;
		file->unsynced = false;
	}
	writer->synced = g_get_monotonic_time();
	return err;
}

static char *stream_name(const struct ktrace_writer *writer, const struct kt_stream *stream)
{
	return g_strdup_printf("%s" KT_FOLDER_STREAM, writer->prefix, stream->buffer->id,
			       stream->cpu);
}

/* A reader does without the index, so a failure here is none. */
static void add_to_index(const struct ktrace_writer *writer, const char *name,
			 struct kt_stream_file *file, const struct kt_index_entry *entry)
{
	g_autofree char *path = g_strdup_printf(KT_FOLDER_INDEX, name);
	int fd = kt_out_open(&writer->folder, path, 0);

	if (fd < 0)
		return;
	file->nr_indexed += !kt_index_append(fd, file->nr_indexed, entry);
	file->indexed_at = entry->offset;
	close(fd);
}

static uint64_t file_on_disk(const struct kt_stream_file *file)
{
	return on_disk(file->size) +
	       (file->nr_indexed ? on_disk(kt_index_size(file->nr_indexed)) : 0);
}

static int save_packet(struct ktrace_writer *writer, const char *name, struct kt_stream_file *file,
		       const struct kt_packet *packet)
{
	const struct kt_index_entry entry = { file->size, packet->header.begin, file->events };
	bool indexed = kt_stream_file_wants_entry(file, packet);
	uint64_t before = file_on_disk(file);
	int fd = kt_out_open(&writer->folder, name, 0), err = 0;

	if (fd < 0)
		return kt_out_fail(&writer->folder, name);
	writer->unsynced |= !file->packets;
	if (kt_stream_file_append(file, fd, *packet)) {
		err = kt_out_fail(&writer->folder, name);
		if (ftruncate(fd, (off_t)file->size))
			kt_note("%s/%s ends in part of a packet", writer->folder.path, name);
	}
	if (close(fd) && !err)
		err = kt_out_fail(&writer->folder, name);
	if (!err && !before)
		kt_out_witness(&writer->folder, name, KT_INDEX_SUFFIX, true);
	if (!err && indexed)
		add_to_index(writer, name, file, &entry);
	writer->streams_size += file_on_disk(file) - before;
	return err;
}

/* If the packet is too much for this part of a history, go on to the next. */
static int prepare_history(struct ktrace_writer *writer, const struct kt_packet *packet)
{
	uint64_t more = on_disk(kt_packet_size(packet)) + 3 * BLOCK, fixed = fixed_size(writer);
	/* Large enough that most of it is events. */
	uint64_t part = CLAMP(2 * (fixed + more), writer->max_size / NR_PARTS,
			      writer->max_size / 2);

	if (!writer->streams_size || fixed + writer->streams_size + more <= part)
		return make_room(writer, more);
	kt_journal_forget(kt_inventory_journal(writer->trace->inventory), 0, writer->saved_until);
	return ktrace_writer_sync(writer) ?:
	       start_folder(writer, kt_shelf_next(writer->history, "")) ?:
	       make_room(writer, more);
}

static struct kt_stream_file *file_of(struct ktrace_writer *writer, const char *name)
{
	struct kt_stream_file *file = g_hash_table_lookup(writer->files, name);

	if (!file) {
		file = g_new0(struct kt_stream_file, 1);
		file->consumed = kt_trace_is_live(writer->trace);
		g_hash_table_insert(writer->files, g_strdup(name), file);
	}
	return file;
}

static int save_image(const struct ktrace_writer *writer, const char *name,
		      struct kt_stream *stream)
{
	int fd = kt_out_open(&writer->folder, name, 0), ret;

	if (fd < 0)
		return kt_out_fail(&writer->folder, name);
	ret = kt_stream_write_image(stream, fd);
	if (close(fd) || ret > 0)
		return kt_out_fail(&writer->folder, name);
	kt_out_witness(&writer->folder, name, KT_INDEX_SUFFIX, !ret);
	return ret;
}

static int finish_repacked(const struct ktrace_writer *writer, const char *name,
			   const struct kt_stream_file *file, const struct kt_stream *stream)
{
	uint64_t session = ktrace_inventory_machine(writer->trace->inventory)->session;
	int fd = kt_out_open(&writer->folder, name, 0), err = 0;

	if (fd < 0)
		return kt_out_fail(&writer->folder, name);
	if (kt_repack_finish(&file->repack, stream, session, file->packets, fd))
		err = kt_out_fail(&writer->folder, name);
	if (close(fd) && !err)
		err = kt_out_fail(&writer->folder, name);
	return err;
}

/* @share is how many streams are left to share the room, with this one. */
static int save_stream(struct ktrace_writer *writer, struct kt_stream *stream, unsigned int share)
{
	uint64_t room = kt_excess(kt_excess(writer->room, writer->streams_size) / share, 2 * BLOCK);
	g_autofree char *name = stream_name(writer, stream);
	struct ktrace_totals *totals = &writer->totals;
	const struct ktrace_totals before = *totals;
	int ret = stream->is_ring ? kt_stream_open(stream) : 0;
	/* A ring that is lost has no image, and its gap is saved as a stream. */
	bool raw = writer->form == KTRACE_FORM_RAW && stream->image;
	struct kt_packet packet = { 0 };
	struct kt_fit fit = { 0 };

	if (!ret && writer->room != UINT64_MAX)
		ret = kt_fit_plan(&fit, stream, writer->trace->decoder, room);
	if (!ret && writer->form == KTRACE_FORM_LTTNG)
		ret = kt_repack_plan(&file_of(writer, name)->repack, stream);
	/* After a failure the stream is not asked again, so the kernel keeps the packet. */
	while (!ret && (ret = stream->next(stream, &packet)) > 0) {
		ret = 0;
		if (!kt_fit_packet(&fit, &packet))
			continue;
		if (writer->form == KTRACE_FORM_STREAMS)
			kt_packet_expand(&packet, writer->trace->decoder, &writer->expander);
		ret = (writer->history ? prepare_history(writer, &packet) : 0) ?:
		      save_needs(writer, &packet);
		if (!ret && !raw)
			ret = save_packet(writer, name, file_of(writer, name), &packet);
		if (ret)
			break;
		totals->events += packet.header.events;
		totals->lost.overwritten += packet.header.gap_overwritten;
		totals->lost.discarded += packet.header.gap_discarded;
		totals->lost.damaged += packet.header.gap_damaged;
	}
	kt_fit_clear(&fit);
	/* Last, as reading the image fills in the end of its open packet. */
	if (!ret && raw)
		ret = save_image(writer, name, stream);
	else if (!ret && writer->form == KTRACE_FORM_LTTNG)
		ret = finish_repacked(writer, name, file_of(writer, name), stream);
	if (stream->is_ring)
		kt_stream_rest(stream);
	/* Nothing can read part of an image. */
	if (ret && (raw || writer->form == KTRACE_FORM_LTTNG)) {
		unlinkat(writer->folder.fd, name, 0);
		*totals = before;
	}
	if (!ret && !kt_trace_is_live(writer->trace))
		kt_out_witness(&writer->folder, name, KT_UNFINISHED_SUFFIX, false);
	return ret;
}

void kt_writer_fit_to_disk(struct ktrace_writer *writer)
{
	writer->room = kt_fit_room(writer->folder.fd, writer->trace->streams);
}

int ktrace_writer_step(struct ktrace_writer *writer, struct ktrace_totals *totals)
{
	struct ktrace_trace *trace = writer->trace;
	int more = kt_trace_round(trace), err = MIN(more, 0);

	for (unsigned int i = 0; more > 0 && !err && i < trace->streams->len; i++)
		err = save_stream(writer, trace->streams->pdata[i], trace->streams->len - i);
	if (!err && writer->revision != trace->revision)
		err = save_inventory(writer);
	if (!err && trace->horizon != UINT64_MAX)
		writer->saved_until = trace->horizon;
	if (!more && !err)
		err = save_panic(writer) ?: save_whole_state(writer);
	if (!err && kt_trace_is_live(trace) &&
	    (!more || g_get_monotonic_time() - writer->synced >= SYNC_PERIOD_US))
		err = ktrace_writer_sync(writer);
	*totals = writer->totals;
	return err ?: more;
}

/* What a live trace has not saved is still in the kernel, and is no loss. */
static void set_unfinished(const struct ktrace_writer *writer, bool unfinished)
{
	const GPtrArray *streams = writer->trace->streams;

	for (unsigned int i = 0; i < streams->len && !kt_trace_is_live(writer->trace); i++) {
		g_autofree char *name = stream_name(writer, streams->pdata[i]);

		kt_out_witness(&writer->folder, name, KT_UNFINISHED_SUFFIX, unfinished);
	}
}

/* If this fails it leaves the folder empty, so that the next try can use it. */
static int start_folder(struct ktrace_writer *writer, const char *path)
{
	g_autofree char *metadata = g_strconcat(writer->prefix, KT_FOLDER_METADATA, NULL);
	int err;

	writer->streams_size = 0;
	g_hash_table_remove_all(writer->files);
	kt_names_forget(writer->trace->names);
	if (kt_out_create(&writer->folder, path))
		return kt_errno();
	set_unfinished(writer, true);
	if (*writer->prefix && mkdirat(writer->folder.fd, writer->prefix, 0700))
		err = kt_fail_errno("cannot write in %s", writer->folder.path);
	else
		err = save_inventory(writer) ?: kt_writer_save_state(writer, writer->trace->state);
	if (!err && kt_trace_is_live(writer->trace))
		err = ktrace_writer_sync(writer);
	if (err) {
		set_unfinished(writer, false);
		unlinkat(writer->folder.fd, KT_FOLDER_BLIND, 0);
		unlinkat(writer->folder.fd, metadata, 0);
		unlinkat(writer->folder.fd, KT_FOLDER_CATALOG, 0);
		unlinkat(writer->folder.fd, KT_FOLDER_RINGS, AT_REMOVEDIR);
		unlinkat(writer->folder.fd, KT_FOLDER_PRIVATE, AT_REMOVEDIR);
	}
	return err;
}

static bool has_images(const struct ktrace_trace *trace)
{
	for (unsigned int i = 0; i < trace->streams->len; i++)
		if (((struct kt_stream *)trace->streams->pdata[i])->is_ring)
			return true;
	return !kt_trace_is_live(trace) && !trace->streams->len;
}

static struct ktrace_writer *new_writer(struct ktrace_trace *trace, enum ktrace_form form)
{
	struct ktrace_writer *writer = g_new0(struct ktrace_writer, 1);

	writer->trace = trace;
	writer->folder.fd = -1;
	writer->form = form;
	writer->room = UINT64_MAX;
	writer->prefix = form == KTRACE_FORM_LTTNG ? KT_FOLDER_RINGS "/" : "";
	writer->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	return writer;
}

static struct ktrace_writer *opened(struct ktrace_writer *writer, int err)
{
	if (!err)
		return writer;
	ktrace_writer_close(writer);
	errno = -err;
	return NULL;
}

struct ktrace_writer *ktrace_writer_open(struct ktrace_trace *trace, const char *path,
					 enum ktrace_form form)
{
	struct ktrace_writer *writer;

	if (form != KTRACE_FORM_STREAMS && !has_images(trace)) {
		kt_set_error(EINVAL, "this trace has no ring images to save");
		return NULL;
	}
	writer = new_writer(trace, form);
	return opened(writer, start_folder(writer, path));
}

/* Before anything old is removed for a limit that can never work. */
static int check_max_size(const struct ktrace_trace *trace, uint64_t max_size)
{
	const struct ktrace_buffer_info *buffer;
	uint64_t least = 256 << 10;

	ktrace_for_each_buffer(buffer, trace->inventory)
		if (kt_trace_wants(trace, buffer))
			least = MAX(least, 4ULL * buffer->subbuf_size);
	if (max_size < least)
		return kt_fail(EINVAL, "the size limit must be at least %" PRIu64 "K", least >> 10);
	return 0;
}

struct ktrace_writer *ktrace_writer_open_history(struct ktrace_trace *trace, const char *path,
						 uint64_t max_size)
{
	struct ktrace_writer *writer = new_writer(trace, KTRACE_FORM_STREAMS);
	int err = check_max_size(trace, max_size);

	writer->max_size = max_size;
	if (!err)
		writer->history = kt_shelf_open(path, KT_SHELF_HISTORY, max_size);
	if (!writer->history)
		return opened(writer, kt_errno());
	if (kt_trace_is_live(trace))
		kt_history_resume(trace, path);
	err = start_folder(writer, kt_shelf_next(writer->history, ""));
	if (err)
		kt_shelf_discard(writer->history);
	return opened(writer, err);
}

void ktrace_writer_close(struct ktrace_writer *writer)
{
	if (!writer)
		return;
	kt_out_close(&writer->folder);
	kt_shelf_close(writer->history);
	g_hash_table_destroy(writer->files);
	kt_expander_clear(&writer->expander);
	g_free(writer);
}
