// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "catalog/inventory.h"
#include "episodes.h"

/* What can be given of an episode, in this order. */
enum { MARKER = 1, START = 2, END = 4 };

struct due {
	uint64_t time;
	const struct ktrace_episode *episode;
	unsigned int what;
};

struct kt_episodes {
	const struct ktrace_trace *trace;
	const struct kt_journal *journal;
	GHashTable *given;	/* by episode */
	GArray *due;		/* the last comes first */
	GPtrArray *freezes;	/* likewise */
	unsigned int revision;	/* of the journal, when those were listed */
};

#define COMPARE(a, b)	(((a) > (b)) - ((a) < (b)))

/* Spans that make one item are equal. */
static int last_first(const void *a, const void *b)
{
	const struct due *x = b, *y = a;
	const struct ktrace_episode *p = x->episode, *q = y->episode;

	return COMPARE(x->time, y->time) ?: COMPARE(p->marker.time, q->marker.time) ?:
	       COMPARE(p->buffer, q->buffer) ?: COMPARE(p->kind, q->kind) ?:
	       COMPARE(x->what, y->what) ?: COMPARE(p->until, q->until) ?:
	       COMPARE(p->flags, q->flags);
}

static unsigned int given_of(const struct kt_episodes *e, const struct ktrace_episode *episode)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(e->given, episode));
}

static void set_given(struct kt_episodes *e, const struct ktrace_episode *episode,
		      unsigned int what)
{
	g_hash_table_insert(e->given, (void *)episode,
			    GUINT_TO_POINTER(given_of(e, episode) | what));
}

static const char *buffer_name(const struct kt_episodes *e, const struct ktrace_episode *episode)
{
	const struct ktrace_buffer_info *buffer = ktrace_inventory_buffer(e->trace->inventory,
									  episode->buffer);

	return buffer && kt_trace_wants(e->trace, buffer) ? buffer->name : NULL;
}

static void list_episode(struct kt_episodes *e, const struct ktrace_episode *episode)
{
	struct due due = { episode->marker.time, episode, MARKER };
	unsigned int given = given_of(e, episode);

	/* An earlier reader has told of the freeze, though not of its end. */
	if (episode->until && due.time <= kt_journal_forgotten_until(e->journal, episode->buffer))
		given |= MARKER;
	if (episode->marker.cause && !(given & MARKER) && !episode->until)
		g_ptr_array_insert(e->freezes, 0, (void *)episode);
	else if (episode->marker.cause && !(given & MARKER))
		g_array_append_val(e->due, due);
	due.what = episode->until ? END : START;
	if (given & START)
		due.time = episode->until;
	if (ktrace_episode_is_blind(episode) && !(given & due.what))
		g_array_append_val(e->due, due);
}

static void list_what_is_due(struct kt_episodes *e)
{
	const struct ktrace_episode *episode;

	e->revision = e->journal->revision;
	g_array_set_size(e->due, 0);
	g_ptr_array_set_size(e->freezes, 0);
	ktrace_for_each_episode(episode, e->trace->inventory)
		if (buffer_name(e, episode))
			list_episode(e, episode);
	g_array_sort(e->due, last_first);
}

struct kt_episodes *kt_episodes_new(const struct ktrace_trace *trace)
{
	struct kt_episodes *e = g_new(struct kt_episodes, 1);

	*e = (struct kt_episodes) {
		.trace = trace, .journal = kt_inventory_journal(trace->inventory),
		.given = g_hash_table_new(NULL, NULL),
		.due = g_array_new(false, false, sizeof(struct due)), .freezes = g_ptr_array_new(),
	};
	list_what_is_due(e);
	return e;
}

void kt_episodes_free(struct kt_episodes *e)
{
	g_hash_table_destroy(e->given);
	g_array_unref(e->due);
	g_ptr_array_unref(e->freezes);
	g_free(e);
}

void kt_marker_item(struct ktrace_item *item, enum ktrace_item_type type,
		    const struct ktrace_marker *marker, const char *buffer)
{
	*item = (struct ktrace_item) {
		.type = type, .cpu = marker->cpu, .time = marker->time, .tid = marker->tid,
		.comm = marker->comm, .buffer = buffer, .marker = marker,
	};
}

static void give_marker(struct kt_episodes *e, const struct ktrace_episode *episode,
			struct ktrace_item *item)
{
	kt_marker_item(item, episode->kind == KTRACE_EPISODE_TROUBLE ? KTRACE_ITEM_TROUBLE :
								       KTRACE_ITEM_FREEZE,
		       &episode->marker, buffer_name(e, episode));
	item->until = episode->until;
	set_given(e, episode, MARKER);
}

static const struct due *first_due(const struct kt_episodes *e)
{
	return e->due->len ? &g_array_index(e->due, struct due, e->due->len - 1) : NULL;
}

/* A call's exit goes by the name of its entry. */
static const struct ktrace_probe_info *probe_of(const struct kt_episodes *e,
						const struct ktrace_episode *episode)
{
	const struct ktrace_inventory *inventory = e->trace->inventory;
	const struct ktrace_probe_info *probe =
		ktrace_inventory_probe(inventory, ktrace_episode_probe(episode));

	return probe ? ktrace_inventory_probe(inventory, probe->entry_id) ?: probe : NULL;
}

static void give_spans(struct kt_episodes *e, struct due first, struct ktrace_item *item)
{
	const struct ktrace_episode *episode = first.episode;
	struct ktrace_blind *blind = &item->blind;

	*item = (struct ktrace_item) {
		.type = KTRACE_ITEM_BLIND, .time = episode->marker.time, .until = episode->until,
		.comm = "", .buffer = buffer_name(e, episode),
		.blind = {
			.cause = episode->kind, .buffer = episode->buffer,
			.probe = probe_of(e, episode),
			.partly = episode->flags & KTRACE_EPISODE_PARTLY,
		},
	};
	for (; e->due->len && !last_first(first_due(e), &first);
	     g_array_set_size(e->due, e->due->len - 1)) {
		const struct ktrace_probe_info *probe;

		episode = first_due(e)->episode;
		probe = probe_of(e, episode);
		if (!probe || (blind->probe && strcmp(probe->name, blind->probe->name)))
			blind->probe = NULL;
		if (__builtin_add_overflow(blind->hits, episode->hits, &blind->hits))
			blind->hits = KTRACE_HITS_UNKNOWN;
		set_given(e, episode, first.what);
	}
}

bool kt_episodes_next(struct kt_episodes *e, uint64_t time, struct ktrace_item *item)
{
	struct due due;

	if (e->revision != e->journal->revision)
		list_what_is_due(e);
	if (!e->due->len || first_due(e)->time > time)
		return false;
	due = *first_due(e);
	if (due.what == MARKER) {
		g_array_set_size(e->due, e->due->len - 1);
		give_marker(e, due.episode, item);
	} else {
		give_spans(e, due, item);
	}
	return true;
}

bool kt_episodes_next_freeze(struct kt_episodes *e, uint64_t time, struct ktrace_item *item)
{
	const struct ktrace_episode *first = e->freezes->len ?
					     e->freezes->pdata[e->freezes->len - 1] : NULL;

	if (!first || first->marker.time > time)
		return false;
	give_marker(e, g_ptr_array_steal_index(e->freezes, e->freezes->len - 1), item);
	return true;
}
