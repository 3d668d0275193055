// SPDX-License-Identifier: GPL-2.0-only
/* Read a saved folder, by its catalog; the CTF metadata is for other readers. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "catalog/inventory.h"
#include "error.h"
#include "file_stream.h"
#include "folder.h"
#include "trace/ring/image.h"
#include "io.h"
#include "trace/names.h"
#include "state_file.h"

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

static bool is_unfinished(const char *folder, const char *name)
{
	g_autofree char *path = g_strdup_printf("%s/" KT_FOLDER_UNFINISHED, folder, name);

	if (!g_file_test(path, G_FILE_TEST_EXISTS))
		return false;
	kt_note("%s/%s was not saved to its end", folder, name);
	return true;
}

static int add_file(struct ktrace_trace *trace, const struct ktrace_buffer_info *buffer,
		    uint32_t cpu, const char *folder, const char *name)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
	uint8_t magic[KTRACE_MAGIC_LEN] = { 0 };
	uint64_t size;
	int fd = kt_open_file(path, &size), err = 0;

	if (fd < 0)
		return kt_fail_errno("cannot read %s", path);
	if (kt_read_at(fd, magic, sizeof(magic), 0) > 0 &&
	    kt_is_magic(magic, KTRACE_CRASH_MAGIC_INVERTED)) {
		if (add_image(trace, buffer, cpu, fd, size))
			err = kt_fail_errno("cannot read %s", path);
	} else {
		kt_trace_add_file(trace, buffer, cpu, folder, name, is_unfinished(folder, name));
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

static int add_streams(struct ktrace_trace *trace, const char *folder, bool lost)
{
	static const char *const others[] = {
		KT_FOLDER_METADATA, KT_FOLDER_PANIC, KT_FOLDER_BLIND, NULL,
	};
	g_autoptr(GError) error = NULL;
	g_autoptr(GDir) listing = g_dir_open(folder, 0, &error);
	const char *name;
	int err = 0;

	if (!listing)
		return kt_fail(EIO, "%s", error->message);
	while (!err && (name = g_dir_read_name(listing))) {
		const struct ktrace_buffer_info *buffer = NULL;
		uint32_t id, cpu;

		if (parse_name(name, &id, &cpu))
			buffer = ktrace_inventory_buffer(trace->inventory, id);
		if (buffer && kt_trace_wants(trace, buffer) && lost)
			kt_trace_add_file(trace, buffer, cpu, NULL, NULL, true);
		else if (buffer && kt_trace_wants(trace, buffer))
			err = add_file(trace, buffer, cpu, folder, name);
		else if (!buffer && !lost && name[0] != '.' && !g_strv_contains(others, name))
			kt_note("%s/%s is no stream of this trace, and is left out", folder, name);
	}
	return err;
}

/* The private folder names each stream that was saved, or was to be. */
static void add_missing_streams(struct ktrace_trace *trace, const char *folder, const char *streams)
{
	g_autofree char *private = g_build_filename(folder, KT_FOLDER_PRIVATE, NULL);
	g_autoptr(GHashTable) missing = g_hash_table_new(NULL, NULL);
	g_autoptr(GDir) listing = g_dir_open(private, 0, NULL);

	for (const char *witness; listing && (witness = g_dir_read_name(listing));) {
		g_autofree char *name = g_strndup(witness, strcspn(witness, "."));
		g_autofree char *path = g_build_filename(streams, name, NULL);
		const struct ktrace_buffer_info *buffer = NULL;
		uint32_t id, cpu;

		if (parse_name(name, &id, &cpu))
			buffer = ktrace_inventory_buffer(trace->inventory, id);
		if (!buffer || !kt_trace_wants(trace, buffer) ||
		    g_file_test(path, G_FILE_TEST_EXISTS) ||
		    !g_hash_table_add(missing, kt_ring_key(id, cpu)))
			continue;
		kt_note("%s is missing", path);
		kt_trace_add_file(trace, buffer, cpu, NULL, NULL, true);
	}
}

static int read_header(int fd, struct kt_folder_header *header)
{
	static const struct kt_file_header newest = KT_FOLDER_HEADER;
	ssize_t got = kt_read_at(fd, memset(header, 0, sizeof(*header)), sizeof(*header), 0);

	if (got < 0)
		return kt_fail_errno("cannot read it");
	if (kt_file_header_check(&header->file, &newest, "it is no catalog"))
		return kt_errno();
	return got == sizeof(*header) ? 0 : kt_fail(EBADMSG, "it is cut short");
}

/* A newer source has had its say on an entry. But each folder numbers its own symbols. */
static int add_entry(struct ktrace_inventory *inventory, struct ktrace_entry *entry, size_t size,
		     bool first)
{
	uint64_t before;

	if (first)
		return kt_inventory_add(inventory, entry, size);
	if (size < sizeof(*entry) || entry->size != size || entry->type != KTRACE_ENTRY_SYMBOLS ||
	    entry->id < KT_FIRST_SAVED_ID || !kt_inventory_find(inventory, entry->type, entry->id))
		return kt_inventory_add_older(inventory, entry, size);
	before = ktrace_entry_checksum(entry);
	entry->id = kt_inventory_last_id(inventory, entry->type) + 1;
	entry->checksum ^= before ^ ktrace_entry_checksum(entry);
	return kt_inventory_add(inventory, entry, size);
}

static int read_catalog(struct ktrace_inventory *inventory, int fd, uint64_t size)
{
	struct ktrace_entry entry[KT_MAX_SAVED_ENTRY / sizeof(struct ktrace_entry)];
	bool first = !ktrace_inventory_machine(inventory)->session;
	struct kt_folder_header header;
	int err = read_header(fd, &header);
	uint64_t saved_at = 0;
	ssize_t got;

	if (!err && first)
		err = kt_inventory_set_header(inventory, &header.catalog, sizeof(header.catalog));
	if (!first)
		kt_journal_next_source(kt_inventory_journal(inventory));
	for (uint64_t at = sizeof(header); !err && at < size; at += entry->size) {
		got = kt_read_at(fd, memset(entry, 0, sizeof(*entry)), sizeof(*entry), at);
		if (got == sizeof(*entry))
			got = kt_read_at(fd, entry,
					 CLAMP(entry->size, sizeof(*entry), KT_MAX_SAVED_ENTRY),
					 at);
		if (got < 0)
			return kt_fail_errno("cannot read it");
		err = add_entry(inventory, entry, got, first);
		if (!err && entry->type == KTRACE_ENTRY_MACHINE &&
		    entry->size >= sizeof(struct ktrace_machine_entry))
			memcpy(&saved_at,
			       (char *)entry +
				       offsetof(struct ktrace_machine_entry, clocks.monotonic),
			       sizeof(saved_at));
		/* Symbols are appended as they are needed, and that can be cut off. */
		if (err && entry->type == KTRACE_ENTRY_SYMBOLS && at + entry->size > size) {
			kt_note("the catalog ends in part of an entry, so some addresses may have no name");
			err = 0;
			break;
		}
	}
	if (!first) {
		kt_journal_end_older(kt_inventory_journal(inventory), saved_at);
		kt_inventory_had_offset(inventory, saved_at, header.catalog.real_offset);
	}
	return err;
}

bool kt_folder_is_saved(const char *path)
{
	g_autofree char *catalog = g_build_filename(path, KT_FOLDER_CATALOG, NULL);

	return g_file_test(catalog, G_FILE_TEST_EXISTS);
}

/* Read the header into @header, or else all of it into @inventory. */
static int load_catalog(const char *folder, struct kt_folder_header *header,
			struct ktrace_inventory *inventory)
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
	err = header ? read_header(fd, header) : read_catalog(inventory, fd, size);
	close(fd);
	return err ? kt_fail(-err, "%s: %s", path, ktrace_error()) : 0;
}

int kt_folder_header(const char *path, struct ktrace_catalog *catalog)
{
	struct kt_folder_header header = { 0 };
	int err = load_catalog(path, &header, NULL);

	*catalog = header.catalog;
	return err;
}

int kt_folder_load_catalog(struct ktrace_trace *trace, const char *path)
{
	return load_catalog(path, NULL, trace->inventory);
}

int kt_folder_load_streams(struct ktrace_trace *trace, const char *path, bool lost)
{
	g_autofree char *rings = g_build_filename(path, KT_FOLDER_RINGS, NULL);
	const char *streams = g_file_test(rings, G_FILE_TEST_IS_DIR) ? rings : path;
	int err = add_streams(trace, streams, lost);

	if (err || lost)
		return lost ? 0 : err;
	add_missing_streams(trace, path, streams);
	if (!trace->state)
		trace->state = kt_state_load(path);
	return 0;
}
