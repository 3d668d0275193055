// SPDX-License-Identifier: GPL-2.0-only
/* Open folders, histories and a dump as one trace. */
#include "catalog/inventory.h"
#include "dump/file/input.h"
#include "dump/remains.h"
#include "error.h"
#include "trace/store/folder.h"
#include "trace/join.h"
#include "trace/names.h"
#include "trace/store/shelf.h"

struct folder {
	char *path;
	struct ktrace_catalog catalog;
	bool named;		/* by the user, and not just a part of a history */
	bool lost;		/* its catalog is; it then counts as of its neighbour's boot */
	unsigned int rank;
};

struct sources {
	GArray *folders;
	GPtrArray *dump;	/* its parts */
	GArray *sessions;	/* of the folders, oldest first */
	bool named;		/* some folder is */
};

#define folder_at(sources, i)	(&g_array_index((sources)->folders, struct folder, i))

static void clear_folder(void *folder)
{
	g_free(((struct folder *)folder)->path);
}

static bool has_streams(const char *path)
{
	g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);

	for (const char *name; listing && (name = g_dir_read_name(listing));)
		if (g_str_has_prefix(name, "buffer"))
			return true;
	return false;
}

static int add_folder(struct sources *sources, const char *path, bool named)
{
	struct folder folder = { .named = named, .rank = sources->folders->len };
	GArray *sessions = sources->sessions;
	uint64_t session;
	int err = kt_folder_header(path, &folder.catalog);

	if (err && named)
		return err;
	folder.path = g_strdup(path);
	folder.lost = err;
	sources->named |= named;
	g_array_append_val(sources->folders, folder);
	/* A part with nothing in it is of a writer that was killed, or has just begun. */
	if (err && (err != -ENOENT || has_streams(path)))
		kt_note("%s; its events are left out", ktrace_error());
	if (err)
		return 0;
	session = folder.catalog.image.session;
	for (unsigned int i = 0; i < sessions->len; i++)
		if (g_array_index(sessions, uint64_t, i) == session)
			return 0;
	g_array_append_val(sessions, session);
	return 0;
}

static int add_history(struct sources *sources, const char *path)
{
	g_autoptr(GPtrArray) parts = kt_history_parts(path);
	unsigned int first = sources->folders->len;
	const struct folder *neighbour = NULL;

	if (!parts)
		return kt_errno();
	for (unsigned int i = 0; i < parts->len; i++)
		add_folder(sources, parts->pdata[i], false);
	for (unsigned int i = sources->folders->len; i-- > first;)
		if (!folder_at(sources, i)->lost)
			neighbour = folder_at(sources, i);
	for (unsigned int i = first; neighbour && i < sources->folders->len; i++)
		if (folder_at(sources, i)->lost)
			folder_at(sources, i)->catalog = neighbour->catalog;
		else
			neighbour = folder_at(sources, i);
	if (!neighbour)
		g_array_set_size(sources->folders, first);
	return 0;
}

static int add_path(struct sources *sources, const char *path, bool takes_dump)
{
	g_autofree char *inside = g_build_filename(path, KT_FOLDER_INSIDE, NULL);

	if (kt_is_history(path))
		return add_history(sources, path);
	if (takes_dump && !kt_folder_is_saved(path) && kt_may_be_dump(path)) {
		g_ptr_array_add(sources->dump, (void *)path);
		return 0;
	}
	return add_folder(sources, !kt_folder_is_saved(path) && kt_folder_is_saved(inside) ?
			  inside : path, true);
}

static int find_sources(struct sources *sources, const char *const *paths, bool takes_dump)
{
	int err = 0;

	sources->folders = g_array_new(false, false, sizeof(struct folder));
	g_array_set_clear_func(sources->folders, clear_folder);
	sources->named = false;
	sources->dump = g_ptr_array_new();
	sources->sessions = g_array_new(false, false, sizeof(uint64_t));
	for (size_t i = 0; !err && paths[i]; i++)
		err = add_path(sources, paths[i], takes_dump);
	if (!err && !sources->dump->len && !sources->folders->len)
		return kt_fail(ENODATA, "%s holds no recording yet", paths[0] ?: "an empty list");
	return err;
}

static void clear_sources(struct sources *sources)
{
	g_array_unref(sources->folders);
	g_ptr_array_unref(sources->dump);
	g_array_unref(sources->sessions);
}

/* The first to be loaded gives the counters, the markers and the clock. */
static int newest_first(const void *a, const void *b)
{
	const struct folder *left = a, *right = b;

	if (!left->catalog.panic.cause != !right->catalog.panic.cause)
		return left->catalog.panic.cause ? -1 : 1;
	if (left->catalog.generation != right->catalog.generation)
		return left->catalog.generation > right->catalog.generation ? -1 : 1;
	return (int)right->rank - (int)left->rank;
}

static int choose_session(struct ktrace_trace *trace, struct sources *sources, unsigned int boot,
			  uint64_t *session)
{
	const GArray *sessions = sources->sessions;

	if (sources->dump->len) {
		g_ptr_array_add(sources->dump, NULL);
		if (kt_remains_load(trace, (const char *const *)sources->dump->pdata))
			return kt_errno();
		if (boot && trace->source)
			return kt_fail(EINVAL, "a dump is of one boot, and no other can be chosen");
		if (!trace->source && sources->folders->len)
			return kt_fail(EINVAL, "a log does not go with a saved trace; name one of them");
		*session = ktrace_inventory_machine(trace->inventory)->session;
		return 0;
	}
	if (boot >= sessions->len)
		return kt_fail(ENOENT, "there is no boot -%u: the oldest is -%u", boot,
			       sessions->len - 1);
	*session = g_array_index(sessions, uint64_t, sessions->len - 1 - boot);
	return 0;
}

/* Damage to the catalog of a history's part costs only that part. */
static int load_catalogs(struct ktrace_trace *trace, struct sources *sources, uint64_t session)
{
	for (unsigned int i = 0; i < sources->folders->len;) {
		struct folder *folder = folder_at(sources, i);

		if (folder->catalog.image.session != session && folder->named)
			return kt_fail(EINVAL, "%s is of another boot, or of another load of the module",
				       folder->path);
		if (folder->catalog.image.session != session) {
			g_array_remove_index(sources->folders, i);
			continue;
		}
		i++;
		if (folder->lost || !kt_folder_load_catalog(trace, folder->path))
			continue;
		if (folder->named || (sources->folders->len == 1 && !sources->dump->len))
			return kt_errno();
		kt_note("%s; its events are left out", ktrace_error());
		folder->lost = true;
	}
	return 0;
}

static int load_sources(struct ktrace_trace *trace, struct sources *sources, unsigned int boot)
{
	uint64_t session = 0;
	int err;

	/* What the folders lost with the page cache may still be in the rings. */
	trace->with_seen = sources->folders->len && sources->dump->len;
	g_array_sort(sources->folders, newest_first);
	err = choose_session(trace, sources, boot, &session) ?:
	      load_catalogs(trace, sources, session);
	for (unsigned int i = 0; !err && i < sources->folders->len; i++)
		err = kt_folder_load_streams(trace, folder_at(sources, i)->path,
					     folder_at(sources, i)->lost);
	if (!err && trace->with_seen && !sources->folders->len)
		kt_note("the history has nothing of the boot that the dump is of");
	kt_names_regather(trace->names);
	kt_join_streams(trace);
	return err ?: kt_trace_check_buffer(trace);
}

static struct ktrace_trace *open_sources(struct ktrace_trace *trace, const char *const *paths,
					 unsigned int boot, bool takes_dump)
{
	struct sources sources;
	int err = find_sources(&sources, paths, takes_dump) ?: load_sources(trace, &sources, boot);

	clear_sources(&sources);
	return kt_trace_opened(trace, err);
}

struct ktrace_trace *ktrace_trace_open_sources(const char *const *paths, const char *buffer,
					       unsigned int boot)
{
	return open_sources(kt_trace_new(buffer), paths, boot, true);
}

struct ktrace_trace *ktrace_trace_open_remains(const char *const *paths, const char *debug_info,
					       int boot)
{
	struct ktrace_trace *trace = kt_trace_new(NULL);

	trace->may_be_empty = true;
	trace->debug_info = debug_info;
	trace->boot = boot;
	return open_sources(trace, paths, MAX(boot, 0), true);
}

struct ktrace_trace *ktrace_trace_open_any(const char *const *paths)
{
	return ktrace_trace_open_remains(paths, NULL, -1);
}

struct ktrace_trace *ktrace_trace_open_folder(const char *path, const char *buffer)
{
	return open_sources(kt_trace_new(buffer), (const char *[]){ path, NULL }, 0, false);
}

struct ktrace_trace *ktrace_trace_open_parts(const char *const *paths, const char *buffer)
{
	struct ktrace_trace *trace = kt_trace_new(buffer);

	return kt_trace_opened(trace,
			       kt_remains_load(trace, paths) ?: kt_trace_check_buffer(trace));
}

struct ktrace_trace *ktrace_trace_open_dump(const char *path, const char *buffer)
{
	return ktrace_trace_open_parts((const char *[]){ path, NULL }, buffer);
}

unsigned int ktrace_count_boots(const char *const *paths)
{
	struct sources sources;
	unsigned int count = 1;

	kt_mute_notes(true);
	if (!find_sources(&sources, paths, true) && !sources.dump->len && !sources.named)
		count = sources.sessions->len;
	kt_mute_notes(false);
	clear_sources(&sources);
	return count;
}
