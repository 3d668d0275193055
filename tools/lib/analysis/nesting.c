// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <glib.h>
#include <libktrace/calls.h>
#include <libktrace/blind.h>

#define NR_CONTEXTS	(KTRACE_CONTEXT_NMI + 1)
/* An exit's time is read a little after its duration. */
#define SLACK_NS	10000000

struct ktrace_nesting {
	const struct ktrace_nesting_ops *ops;
	const struct ktrace_inventory *inventory;
	GHashTable *threads;
	/* By the id of an entry's probe, the blind span of it or its exit that ends last. */
	GHashTable *spans;
};

/* Each struct ktrace_open_call, outermost first. */
static GArray *calls_of(const struct ktrace_thread *thread)
{
	return thread->calls;
}

unsigned int ktrace_thread_depth(const struct ktrace_thread *thread)
{
	return calls_of(thread)->len;
}

struct ktrace_open_call *ktrace_thread_top(const struct ktrace_thread *thread)
{
	GArray *calls = calls_of(thread);

	return calls->len ? &g_array_index(calls, struct ktrace_open_call, calls->len - 1) : NULL;
}

static unsigned int thread_hash(const void *key)
{
	const struct ktrace_thread *thread = key;

	return (thread->tid ?: ~thread->cpu) * NR_CONTEXTS + thread->context;
}

/* Each CPU has an idle task, and they all have tid 0. */
static int thread_equal(const void *a, const void *b)
{
	const struct ktrace_thread *left = a, *right = b;

	return left->tid == right->tid && left->context == right->context &&
	       (left->tid || left->cpu == right->cpu);
}

struct ktrace_nesting *ktrace_nesting_new(const struct ktrace_nesting_ops *ops,
					  const struct ktrace_inventory *inventory)
{
	struct ktrace_nesting *nesting = g_new(struct ktrace_nesting, 1);

	*nesting = (struct ktrace_nesting){
		ops, inventory, g_hash_table_new(thread_hash, thread_equal),
		g_hash_table_new(NULL, NULL),
	};
	return nesting;
}

static struct ktrace_thread *find_thread(const struct ktrace_nesting *nesting,
					 const struct ktrace_item *item,
					 enum ktrace_context context)
{
	const struct ktrace_thread key = { .tid = item->tid, .cpu = item->cpu, .context = context };

	return g_hash_table_lookup(nesting->threads, &key);
}

static struct ktrace_thread *get_thread(struct ktrace_nesting *nesting,
					const struct ktrace_item *item)
{
	struct ktrace_origin origin = { 0 };
	struct ktrace_thread *thread;

	ktrace_event_origin(&item->event, &origin);
	thread = find_thread(nesting, item, origin.context);
	if (thread)
		return thread;
	thread = g_new(struct ktrace_thread, 1);
	*thread = (struct ktrace_thread){
		.tid = item->tid, .cpu = item->cpu, .context = origin.context,
		.calls = g_array_new(false, false, sizeof(struct ktrace_open_call)),
	};
	g_strlcpy(thread->comm, item->comm, sizeof(thread->comm));
	g_hash_table_add(nesting->threads, thread);
	return thread;
}

static void put_thread(struct ktrace_nesting *nesting, struct ktrace_thread *thread)
{
	if (calls_of(thread)->len)
		return;
	if (nesting->ops->done)
		nesting->ops->done(thread);
	g_hash_table_remove(nesting->threads, thread);
	g_array_unref(calls_of(thread));
	g_free(thread);
}

static void leave(struct ktrace_nesting *nesting, struct ktrace_thread *thread,
		  const struct ktrace_item *exit, enum ktrace_call_ending ending)
{
	struct ktrace_open_call call =
		g_array_index(calls_of(thread), struct ktrace_open_call, calls_of(thread)->len - 1);

	g_array_set_size(calls_of(thread), calls_of(thread)->len - 1);
	nesting->ops->leave(thread, &call, exit, ending);
}

/* Returns true if it is news to the call that its probes are blind at @time. */
static bool note_span(const struct ktrace_nesting *nesting, struct ktrace_open_call *call,
		      uint64_t time)
{
	const struct ktrace_episode *span = g_hash_table_lookup(nesting->spans,
								GUINT_TO_POINTER(call->probe->id));

	if (call->blind || !ktrace_span_lasts(span, time))
		return false;
	call->blind = span;
	call->spans_gap |= !ktrace_span_ends_buffer(span);
	return true;
}

static void take_entry(struct ktrace_nesting *nesting, struct ktrace_thread *thread,
		       const struct ktrace_item *item)
{
	struct ktrace_open_call call = {
		.probe = ktrace_event_probe(&item->event),
		.buffer = item->buffer,
		.entered = item->time,
	};

	if (calls_of(thread)->len == KTRACE_MAX_DEPTH)
		while (calls_of(thread)->len)
			leave(nesting, thread, NULL, KTRACE_CALL_EXIT_MISSING);
	note_span(nesting, &call, item->time);
	nesting->ops->enter(thread, &call, item);
	g_array_append_val(calls_of(thread), call);
}

/* Two pairs of probes on one function see its exit in no fixed order. */
static bool is_exit_of(const struct ktrace_probe_info *exit, const struct ktrace_open_call *call)
{
	return call->probe->id == exit->entry_id ||
	       (exit->address && call->probe->address == exit->address);
}

/* irq_enter_rcu() and its like are entered in one context, and return in another. */
static bool leave_elsewhere(struct ktrace_nesting *nesting, const struct ktrace_item *item)
{
	for (enum ktrace_context context = 0; context < NR_CONTEXTS; context++) {
		struct ktrace_thread *other = find_thread(nesting, item, context);
		const struct ktrace_open_call *top = other ? ktrace_thread_top(other) : NULL;

		if (top && is_exit_of(ktrace_event_probe(&item->event), top)) {
			leave(nesting, other, item, KTRACE_CALL_RETURNED);
			put_thread(nesting, other);
			return true;
		}
	}
	return false;
}

/* One call's exit and the next one's entry may both be lost. Then the duration is too short. */
static bool began_later(const struct ktrace_item *exit, const struct ktrace_open_call *call)
{
	const struct ktrace_value *duration = ktrace_event_duration(&exit->event);
	uint64_t latest = call->entered + SLACK_NS;

	if (call->blind && call->blind->marker.time > call->entered)
		latest = MIN(latest, call->blind->marker.time);
	return (call->spans_gap || call->blind) && duration &&
	       exit->time - MIN(duration->number, exit->time) > latest;
}

static void take_exit(struct ktrace_nesting *nesting, struct ktrace_thread *thread,
		      const struct ktrace_item *item)
{
	const struct ktrace_probe_info *exit = ktrace_event_probe(&item->event);
	unsigned int depth = calls_of(thread)->len;

	while (depth && !is_exit_of(exit, &g_array_index(calls_of(thread), struct ktrace_open_call,
							 depth - 1)))
		depth--;
	if (!depth) {
		if (!leave_elsewhere(nesting, item))
			nesting->ops->leave(thread, NULL, item, KTRACE_CALL_RETURNED);
		return;
	}
	while (calls_of(thread)->len > depth)
		leave(nesting, thread, NULL, KTRACE_CALL_EXIT_MISSING);
	if (began_later(item, ktrace_thread_top(thread))) {
		leave(nesting, thread, NULL, KTRACE_CALL_EXIT_MISSING);
		nesting->ops->leave(thread, NULL, item, KTRACE_CALL_RETURNED);
		return;
	}
	ktrace_thread_top(thread)->spans_gap |= !!ktrace_thread_top(thread)->blind;
	leave(nesting, thread, item, KTRACE_CALL_RETURNED);
}

/* Any task may have run on that CPU meanwhile. */
static void take_gap(struct ktrace_nesting *nesting, const struct ktrace_item *gap)
{
	struct ktrace_thread *thread;
	GHashTableIter each;

	for (g_hash_table_iter_init(&each, nesting->threads);
	     g_hash_table_iter_next(&each, (void **)&thread, NULL);) {
		struct ktrace_open_call *top = ktrace_thread_top(thread);

		if (!top || top->spans_gap || g_strcmp0(top->buffer, gap->buffer) != 0)
			continue;
		for (unsigned int i = 0; i < calls_of(thread)->len; i++)
			g_array_index(calls_of(thread), struct ktrace_open_call, i).spans_gap =
				true;
		if (nesting->ops->gap)
			nesting->ops->gap(thread, gap);
	}
}

static void take_blind(struct ktrace_nesting *nesting, const struct ktrace_item *item)
{
	const struct ktrace_probe_info *probe;
	struct ktrace_thread *thread;
	GHashTableIter each;

	ktrace_for_each_probe(probe, nesting->inventory) {
		void *id = GUINT_TO_POINTER(probe->entry_id ?: probe->id);
		const struct ktrace_episode *span =
			probe->call ? ktrace_blind_span_of(nesting->inventory, item, probe) : NULL;

		if (span)
			g_hash_table_insert(nesting->spans, id, (void *)ktrace_span_that_ends_last(
				g_hash_table_lookup(nesting->spans, id), span));
	}
	for (g_hash_table_iter_init(&each, nesting->threads);
	     g_hash_table_iter_next(&each, (void **)&thread, NULL);) {
		bool news = false;

		for (unsigned int i = 0; i < calls_of(thread)->len; i++)
			news |= note_span(nesting,
					  &g_array_index(calls_of(thread), struct ktrace_open_call,
							 i),
					  item->time);
		if (news && ktrace_thread_top(thread)->spans_gap && nesting->ops->gap)
			nesting->ops->gap(thread, item);
	}
}

void ktrace_nesting_add(struct ktrace_nesting *nesting, const struct ktrace_item *item)
{
	struct ktrace_thread *thread;
	enum ktrace_call_end end;

	if (item->type == KTRACE_ITEM_GAP) {
		take_gap(nesting, item);
		return;
	}
	if (item->type == KTRACE_ITEM_BLIND) {
		take_blind(nesting, item);
		return;
	}
	thread = get_thread(nesting, item);
	end = ktrace_event_probe(&item->event)->call;
	if (end == KTRACE_CALL_ENTRY)
		take_entry(nesting, thread, item);
	else if (end == KTRACE_CALL_EXIT)
		take_exit(nesting, thread, item);
	else
		nesting->ops->other(thread, item);
	put_thread(nesting, thread);
}

static int oldest_first(const void *a, const void *b)
{
	const struct ktrace_thread *one = a, *other = b;
	uint64_t left = g_array_index(calls_of(one), struct ktrace_open_call, 0).entered;
	uint64_t right = g_array_index(calls_of(other), struct ktrace_open_call, 0).entered;

	return (left > right) - (left < right);
}

static GList *threads_by_age(const struct ktrace_nesting *nesting)
{
	return g_list_sort(g_hash_table_get_keys(nesting->threads), oldest_first);
}

void ktrace_nesting_visit(const struct ktrace_nesting *nesting,
			  void (*visit)(struct ktrace_thread *thread))
{
	g_autoptr(GList) threads = threads_by_age(nesting);

	for (const GList *link = threads; link; link = link->next)
		visit(link->data);
}

void ktrace_nesting_finish(struct ktrace_nesting *nesting)
{
	g_autoptr(GList) threads = threads_by_age(nesting);

	for (const GList *link = threads; link; link = link->next) {
		struct ktrace_thread *thread = link->data;

		while (calls_of(thread)->len)
			leave(nesting, thread, NULL, KTRACE_CALL_STILL_OPEN);
		put_thread(nesting, thread);
	}
	g_hash_table_destroy(nesting->threads);
	g_hash_table_destroy(nesting->spans);
	g_free(nesting);
}

const struct ktrace_value *ktrace_event_result(const struct ktrace_event *event,
					       const struct ktrace_field_info **field)
{
	const struct ktrace_probe_info *probe = ktrace_event_probe(event);
	const struct ktrace_value *values = event->values;

	for (uint32_t i = 0; probe->flags & KTRACE_PROBE_RETURN && i < probe->nr_fields; i++) {
		*field = probe->fields[i];
		if (!(*field)->count && !strcmp((*field)->name, "retval"))
			return values;
		values += MAX((*field)->count, 1);
	}
	return NULL;
}
