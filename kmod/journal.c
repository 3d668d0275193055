// SPDX-License-Identifier: GPL-2.0-only
/*
 * A journal is a table of a fixed size, so that adding to it cannot fail. Its first slots
 * take the latest troubles in turn, and the others the blind spans.
 */
#include <linux/ktime.h>
#include <linux/sizes.h>

#include "catalog.h"
#include "journal.h"

#define NR_SLOTS	((SZ_16K - sizeof(struct ktrace_journal_entry)) / \
			 sizeof(struct ktrace_episode))
#define NR_TROUBLES	16
/* A report may run through several hooks, or name several tasks. */
#define SAME_TROUBLE_NS	NSEC_PER_SEC
/* Of the probes that share a span, so many are named. */
#define MAX_NAMED	8

#define for_each_span(span, journal)				\
	for ((span) = (journal)->entry->episodes + NR_TROUBLES;	\
	     (span) < (journal)->entry->episodes + NR_SLOTS; (span)++)

/* Even after a failure, journal->entry is for catalog_free(). */
int journal_publish(struct journal *journal, u32 buffer)
{
	size_t size = struct_size(journal->entry, episodes, NR_SLOTS);

	journal->entry = catalog_alloc(KTRACE_ENTRY_JOURNAL, size, size);
	if (!journal->entry)
		return -ENOMEM;
	journal->entry->buffer = buffer;
	return catalog_publish(&journal->entry->entry);
}

static void write_slot(struct ktrace_episode *slot, const struct ktrace_episode *episode)
{
	WRITE_ONCE(slot->kind, KTRACE_EPISODE_NONE);
	/* A dump finds the slot free, or whole. */
	barrier();
	memcpy(slot, episode, offsetof(struct ktrace_episode, kind));
	slot->flags = episode->flags;
	barrier();
	WRITE_ONCE(slot->kind, episode->kind);
}

/* Returns false if it counts as a trouble that is there already. */
bool journal_add_trouble(struct journal *journal, enum ktrace_cause cause, u32 probe)
{
	struct ktrace_episode trouble = {
		.buffer = journal->entry->buffer, .kind = KTRACE_EPISODE_TROUBLE,
	};
	u64 next = READ_ONCE(journal->next_trouble[cause]);
	unsigned int slot;

	catalog_mark(&trouble.marker, cause, probe);
	trouble.until = trouble.marker.time;
	if (trouble.until < next ||
	    cmpxchg64(&journal->next_trouble[cause], next, trouble.until + SAME_TROUBLE_NS) != next)
		return false;
	slot = atomic_fetch_inc(&journal->nr_troubles);
	write_slot(&journal->entry->episodes[slot % NR_TROUBLES], &trouble);
	return true;
}

/* If too many probes have this span already, the last of them stands for all the rest. */
static struct ktrace_episode *share_span(struct journal *journal, const struct ktrace_episode *new)
{
	struct ktrace_episode *span;
	unsigned int count = 0;

	for_each_span(span, journal) {
		if (span->kind != new->kind || span->marker.time != new->marker.time ||
		    span->until != new->until || ++count < MAX_NAMED)
			continue;
		span->marker.probe = 0;
		span->hits = KTRACE_HITS_UNKNOWN;
		return span;
	}
	return NULL;
}

static void merge_spans(struct ktrace_episode *into, const struct ktrace_episode *older)
{
	u32 probe = ktrace_episode_probe(into);

	into->flags |= KTRACE_EPISODE_PARTLY;
	into->hits = KTRACE_HITS_UNKNOWN;
	into->marker = (struct ktrace_marker) {
		.time = min(into->marker.time, older->marker.time),
		.probe = probe == ktrace_episode_probe(older) ? probe : 0,
	};
}

/*
 * The span that ended first makes way. If the rings still reach back to it, the next takes it in.
 */
static struct ktrace_episode *find_room(struct journal *journal, u64 whole_since)
{
	struct ktrace_episode *span, *first = NULL, *second = NULL;

	for_each_span(span, journal) {
		if (!span->kind)
			return span;
		if (!span->until)
			continue;
		if (!first || span->until < first->until) {
			second = first;
			first = span;
		} else if (!second || span->until < second->until) {
			second = span;
		}
	}
	if (first->until >= whole_since)
		merge_spans(second, first);
	return first;
}

/*
 * Some ring has overwritten all before @whole_since. Only one span may still last, and that
 * keeps its slot.
 */
struct ktrace_episode *journal_add_span(struct journal *journal, struct ktrace_episode span,
					u64 whole_since)
{
	struct ktrace_episode *slot = share_span(journal, &span);

	if (slot)
		return slot;
	slot = find_room(journal, whole_since);
	span.buffer = journal->entry->buffer;
	write_slot(slot, &span);
	return slot;
}
