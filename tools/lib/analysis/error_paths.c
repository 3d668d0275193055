// SPDX-License-Identifier: GPL-2.0-only
/*
 * A call that fails has its error from the last call under it that failed with the same one;
 * with none, it is the first to return it. A call that succeeds has dealt with the errors
 * under it. One that returns nothing, or has not returned, passes them all on.
 *
 * An error can also be stored in an object, by the caller or by a call that returns that object. So
 * a call that fails with the error of the call just before it, and has it from no call of its own,
 * is taken to have only handed it back.
 */
#include <string.h>
#include <glib.h>
#include <libktrace/calls.h>

static struct ktrace_nesting *nesting;
static GHashTable *paths;
/* A tally is a table of struct ktrace_error_count by path. */
static GHashTable *outermost;

/* The data of an open call, once it needs any. */
struct under {
	GHashTable *tally;
	/* If the last call under it has returned an object: that call, and the errors under it. */
	const struct ktrace_probe_info *producer;
	GHashTable *stored;
	const struct ktrace_error_path *failed;	/* the last call under it, if that has failed */
};

static GPtrArray *sorted;

static unsigned int path_hash(const void *key)
{
	const struct ktrace_error_path *path = key;

	return (g_direct_hash(path->below) * 31 + path->probe->id) * 4099 + path->error;
}

static int path_equal(const void *a, const void *b)
{
	const struct ktrace_error_path *left = a, *right = b;

	return left->probe == right->probe && left->error == right->error &&
	       left->below == right->below && left->incomplete == right->incomplete;
}

static const struct ktrace_error_path *intern(struct ktrace_error_path path)
{
	struct ktrace_error_path *known = g_hash_table_lookup(paths, &path);

	if (!known) {
		known = g_memdup2(&path, sizeof(path));
		g_hash_table_add(paths, known);
	}
	return known;
}

static GHashTable *tally_new(void)
{
	return g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

static struct under *under_of(struct ktrace_open_call *call)
{
	struct under *under = call->data ?: g_new0(struct under, 1);

	under->tally = under->tally ?: tally_new();
	call->data = under;
	return under;
}

/* For the call that @thread is in. */
static void tally(struct ktrace_thread *thread, struct ktrace_error_count more)
{
	struct ktrace_open_call *caller = ktrace_thread_top(thread);
	struct ktrace_error_count *count;
	GHashTable *table = caller ? under_of(caller)->tally : outermost;

	count = g_hash_table_lookup(table, more.path);
	if (!count) {
		g_hash_table_insert(table, (void *)more.path, g_memdup2(&more, sizeof(more)));
		return;
	}
	more.count += count->count;
	if (more.time >= count->time)
		*count = more;
	count->count = more.count;
}

static uint32_t error_of(const struct ktrace_error_path *path)
{
	while (!path->error && path->below)
		path = path->below;
	return path->error;
}

static const struct ktrace_error_path *last_with(GHashTable *under, uint32_t error)
{
	const struct ktrace_error_count *count, *last = NULL;
	GHashTableIter each;

	if (!under)
		return NULL;
	for (g_hash_table_iter_init(&each, under);
	     g_hash_table_iter_next(&each, NULL, (void **)&count);)
		if (error_of(count->path) == error && (!last || count->time > last->time))
			last = count;
	return last ? last->path : NULL;
}

static void pass_on(struct ktrace_thread *thread, struct ktrace_error_path path, GHashTable *under)
{
	struct ktrace_error_count *count;
	GHashTableIter each;

	for (g_hash_table_iter_init(&each, under);
	     g_hash_table_iter_next(&each, NULL, (void **)&count);) {
		path.below = count->path;
		count->path = intern(path);
		tally(thread, *count);
	}
}

bool ktrace_event_returns_object(const struct ktrace_event *event)
{
	const struct ktrace_field_info *field;
	const struct ktrace_value *result = ktrace_event_result(event, &field);

	return result && field->type == KTRACE_TYPE_HEX && field->size == sizeof(uint64_t) &&
	       (int64_t)result->number < 0 && !ktrace_value_is_error(field, result);
}

/* Free the data of @call, and return its tally; or NULL. */
static GHashTable *take_tally(struct ktrace_open_call *call)
{
	g_autofree struct under *under = call ? call->data : NULL;

	if (!under)
		return NULL;
	g_clear_pointer(&under->stored, g_hash_table_unref);
	return under->tally;
}

static void on_leave(struct ktrace_thread *thread, struct ktrace_open_call *call,
		     const struct ktrace_item *exit, enum ktrace_call_ending ending)
{
	struct ktrace_open_call *caller = ktrace_thread_top(thread);
	struct under *beside = caller ? caller->data : NULL;
	g_autoptr(GHashTable) stored = beside ? g_steal_pointer(&beside->stored) : NULL;
	const struct ktrace_error_path *failed = beside ? g_steal_pointer(&beside->failed) : NULL;
	g_autoptr(GHashTable) under = take_tally(call);
	struct ktrace_error_path path = {
		.probe = call ? call->probe : ktrace_event_probe(&exit->event),
		.incomplete = !call || call->spans_gap,
	};
	const struct ktrace_field_info *field;
	const struct ktrace_value *result = exit ? ktrace_event_result(&exit->event, &field) : NULL;
	struct ktrace_error_count count = { .count = 1, .tid = thread->tid };

	if (!result && under)
		pass_on(thread, path, under);
	if (caller && under && result && ktrace_event_returns_object(&exit->event)) {
		under_of(caller)->producer = path.probe;
		under_of(caller)->stored = g_steal_pointer(&under);
	}
	if (!result || !ktrace_value_is_error(field, result))
		return;
	path.error = -result->number;
	path.below = last_with(under, path.error);
	if (!path.below && last_with(stored, path.error))
		path = (struct ktrace_error_path){
			.probe = beside->producer, .below = last_with(stored, path.error),
		};
	count.path =
		!path.below && failed && error_of(failed) == path.error ? failed : intern(path);
	if (caller)
		under_of(caller)->failed = count.path;
	count.time = exit->time;
	g_strlcpy(count.comm, exit->comm, sizeof(count.comm));
	tally(thread, count);
}

static void on_enter(struct ktrace_thread *thread, struct ktrace_open_call *call,
		     const struct ktrace_item *entry)
{
}

/* A return probe's event is a call with nothing under it. */
static void on_other(struct ktrace_thread *thread, const struct ktrace_item *event)
{
	on_leave(thread, &(struct ktrace_open_call){ .probe = ktrace_event_probe(&event->event) },
		 event, KTRACE_CALL_RETURNED);
}

void ktrace_error_paths_start(const struct ktrace_inventory *inventory)
{
	static const struct ktrace_nesting_ops ops = {
		.enter = on_enter, .leave = on_leave, .other = on_other,
	};

	nesting = ktrace_nesting_new(&ops, inventory);
	paths = g_hash_table_new_full(path_hash, path_equal, g_free, NULL);
	outermost = tally_new();
}

void ktrace_error_paths_add(const struct ktrace_item *item)
{
	ktrace_nesting_add(nesting, item);
}

static int commonest_first(const void *a, const void *b)
{
	const struct ktrace_error_count *left = *(void *const *)a, *right = *(void *const *)b;

	if (left->count != right->count)
		return left->count > right->count ? -1 : 1;
	return (left->time > right->time) - (left->time < right->time);
}

const struct ktrace_error_count *const *ktrace_error_paths_finish(void)
{
	GHashTableIter each;
	void *count;

	ktrace_nesting_finish(nesting);
	sorted = g_ptr_array_new();
	for (g_hash_table_iter_init(&each, outermost); g_hash_table_iter_next(&each, NULL, &count);)
		g_ptr_array_add(sorted, count);
	g_ptr_array_sort(sorted, commonest_first);
	g_ptr_array_add(sorted, NULL);
	return (const struct ktrace_error_count *const *)sorted->pdata;
}

void ktrace_error_paths_free(void)
{
	g_ptr_array_unref(sorted);
	g_hash_table_destroy(outermost);
	g_hash_table_destroy(paths);
}
