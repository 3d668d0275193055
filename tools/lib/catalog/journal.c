// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "journal.h"

#define EPISODES_AN_ENTRY	512
/* More than a machine whose date is set every day has in ten years. */
#define MAX_STEPS		4096

struct known {
	struct ktrace_episode episode;
	unsigned int first_source, last_source;
};

#define COMPARE(a, b)	(((a) > (b)) - ((a) < (b)))

static int compare_episodes(const void *a, const void *b, void *unused)
{
	const struct ktrace_episode *x = a, *y = b;

	return COMPARE(x->marker.time, y->marker.time) ?: COMPARE(x->buffer, y->buffer) ?:
	       COMPARE(x->kind, y->kind) ?:
	       COMPARE(ktrace_episode_probe(x), ktrace_episode_probe(y));
}

struct kt_journal *kt_journal_new(void)
{
	struct kt_journal *journal = g_new(struct kt_journal, 1);

	*journal = (struct kt_journal) {
		.episodes = g_tree_new_full(compare_episodes, NULL, NULL, g_free),
		.lasting = g_hash_table_new(NULL, NULL),
		.forgotten = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		.steps = g_array_new(false, false, sizeof(struct kt_clock_step)),
	};
	return journal;
}

void kt_journal_free(struct kt_journal *journal)
{
	g_tree_destroy(journal->episodes);
	g_hash_table_destroy(journal->lasting);
	g_hash_table_destroy(journal->forgotten);
	g_array_unref(journal->steps);
	g_free(journal);
}

uint64_t kt_journal_forgotten_until(const struct kt_journal *journal, uint32_t buffer)
{
	const uint64_t *own = g_hash_table_lookup(journal->forgotten, GUINT_TO_POINTER(buffer));
	const uint64_t *all = g_hash_table_lookup(journal->forgotten, NULL);

	return MAX(own ? *own : 0, all ? *all : 0);
}

static bool is_forgotten(const struct kt_journal *journal, const struct ktrace_episode *episode)
{
	return episode->until &&
	       episode->until <= kt_journal_forgotten_until(journal, episode->buffer);
}

/* No checksum guards the kernel's, and a scribble on one must not cost the events. */
static bool tidy(struct ktrace_episode *episode)
{
	struct ktrace_marker *marker = &episode->marker;

	marker->comm[sizeof(marker->comm) - 1] = 0;
	if (marker->cause >= KTRACE_NR_CAUSES)
		marker->cause = KTRACE_CAUSE_NONE;
	if (episode->kind == KTRACE_EPISODE_TROUBLE)
		episode->until = marker->time;
	return marker->time && (!episode->until || episode->until >= marker->time) &&
	       (ktrace_episode_is_blind(episode) ||
		(episode->kind == KTRACE_EPISODE_TROUBLE && marker->cause));
}

static void add_episode(struct kt_journal *journal, struct ktrace_episode episode)
{
	bool is_incident = episode.flags & KTRACE_EPISODE_INCIDENT && !journal->source;
	struct known *known;

	episode.flags &= KTRACE_EPISODE_PARTLY;
	/* An earlier look has had the spans that the kernel has merged since. */
	if (episode.flags && episode.until <= journal->known_until)
		return;
	if (episode.flags)
		episode.marker.time = MAX(episode.marker.time, journal->known_until);
	if (!tidy(&episode) || is_forgotten(journal, &episode))
		return;
	known = g_tree_lookup(journal->episodes, &episode);
	if (!known) {
		known = g_new(struct known, 1);
		*known = (struct known){ episode, journal->source, 0 };
		g_tree_insert(journal->episodes, known, known);
		journal->revision++;
	} else if (episode.until > known->episode.until) {
		known->episode = episode;
		journal->revision++;
	}
	known->last_source = journal->source;
	if (known->episode.until)
		g_hash_table_remove(journal->lasting, known);
	else
		g_hash_table_add(journal->lasting, known);
	if (is_incident && episode.marker.cause)
		journal->incident = &known->episode;
}

void kt_journal_add_entry(struct kt_journal *journal, const struct ktrace_journal_entry *entry)
{
	size_t count = (entry->entry.size - sizeof(*entry)) / sizeof(*entry->episodes);

	for (const struct ktrace_episode *episode = entry->episodes; count--; episode++)
		if (episode->kind == KTRACE_EPISODE_CLOCK)
			kt_journal_add_step(journal, episode->marker.time, (int64_t)episode->hits);
		else if (episode->kind)
			add_episode(journal, *episode);
}

void kt_journal_add_buffer(struct kt_journal *journal, const struct ktrace_buffer_entry *entry)
{
	if (entry->state & KTRACE_BUFFER_FROZEN && entry->frozen.cause)
		add_episode(journal, (struct ktrace_episode) {
			.marker = entry->frozen, .hits = KTRACE_HITS_UNKNOWN,
			.buffer = entry->entry.id, .kind = KTRACE_EPISODE_FROZEN,
		});
}

void kt_journal_add_probe(struct kt_journal *journal, const struct ktrace_probe_entry *entry)
{
	struct ktrace_episode span = {
		.marker = { .time = entry->throttled_at, .probe = entry->entry.id },
		.hits = KTRACE_HITS_UNKNOWN, .buffer = entry->buffer,
		.kind = KTRACE_EPISODE_THROTTLED,
	};

	if (entry->blind == KTRACE_EPISODE_DISABLED || entry->blind == KTRACE_EPISODE_UNHOOKED) {
		span.marker.time = entry->blind_since;
		span.kind = entry->blind;
	}
	if (span.marker.time && entry->state != KTRACE_STATE_DELETED)
		add_episode(journal, span);
}

void kt_journal_add_step(struct kt_journal *journal, uint64_t time, int64_t offset)
{
	const struct kt_clock_step *steps = (const void *)journal->steps->data;
	const struct kt_clock_step step = { time, offset };
	unsigned int at = journal->steps->len;

	while (at && steps[at - 1].time > time)
		at--;
	if (journal->steps->len == MAX_STEPS || (at && steps[at - 1].time == time))
		return;
	g_array_insert_vals(journal->steps, at, &step, 1);
	journal->revision++;
}

void kt_journal_next_source(struct kt_journal *journal)
{
	journal->source++;
}

static void end_lasting(struct kt_journal *journal, uint64_t time, bool older)
{
	struct known *known;
	GHashTableIter each;

	for (g_hash_table_iter_init(&each, journal->lasting);
	     g_hash_table_iter_next(&each, (void **)&known, NULL);) {
		if (older ? known->first_source != journal->source :
			    known->last_source == journal->source)
			continue;
		known->episode.until = MAX(time, known->episode.marker.time);
		g_hash_table_iter_remove(&each);
		journal->revision++;
	}
}

void kt_journal_end_look(struct kt_journal *journal, uint64_t time)
{
	end_lasting(journal, time, false);
	journal->known_until = time;
}

void kt_journal_end_older(struct kt_journal *journal, uint64_t time)
{
	end_lasting(journal, time, true);
}

const struct ktrace_episode *kt_journal_after(const struct kt_journal *journal,
					      const struct ktrace_episode *after)
{
	GTreeNode *node = after ? g_tree_upper_bound(journal->episodes, after) :
				  g_tree_node_first(journal->episodes);

	return node ? g_tree_node_value(node) : NULL;
}

const struct ktrace_episode *kt_journal_find(const struct kt_journal *journal,
					     const struct ktrace_episode *like)
{
	return g_tree_lookup(journal->episodes, like);
}

void kt_journal_forget(struct kt_journal *journal, uint32_t buffer, uint64_t time)
{
	const struct ktrace_episode *episode, *next;

	g_hash_table_insert(journal->forgotten, GUINT_TO_POINTER(buffer),
			    g_memdup2(&time, sizeof(time)));
	for (episode = kt_journal_after(journal, NULL); episode; episode = next) {
		next = kt_journal_after(journal, episode);
		if (episode != journal->incident && is_forgotten(journal, episode))
			g_tree_remove(journal->episodes, episode);
	}
	journal->revision++;
}

static GArray *list_for_saving(const struct kt_journal *journal, kt_episode_filter *keep,
			       const void *context)
{
	GArray *list = g_array_new(false, false, sizeof(struct ktrace_episode));
	const struct ktrace_episode *episode = NULL;
	struct ktrace_episode saved;

	while ((episode = kt_journal_after(journal, episode))) {
		saved = *episode;
		saved.flags |= episode == journal->incident ? KTRACE_EPISODE_INCIDENT : 0;
		if (keep(episode, context))
			g_array_append_val(list, saved);
	}
	for (unsigned int i = 0; i < journal->steps->len; i++) {
		const struct kt_clock_step *step =
			&g_array_index(journal->steps, struct kt_clock_step, i);

		saved = (struct ktrace_episode) {
			.marker.time = step->time, .hits = step->real_offset,
			.kind = KTRACE_EPISODE_CLOCK,
		};
		g_array_append_val(list, saved);
	}
	return list;
}

void kt_journal_pack(const struct kt_journal *journal, uint64_t session, kt_episode_filter *keep,
		     const void *context, GString *catalog)
{
	g_autoptr(GArray) list = list_for_saving(journal, keep, context);

	for (unsigned int first = 0; first < list->len; first += EPISODES_AN_ENTRY) {
		size_t size =
			MIN(list->len - first, EPISODES_AN_ENTRY) * sizeof(struct ktrace_episode);
		struct ktrace_journal_entry *entry = g_malloc0(sizeof(*entry) + size);

		entry->entry = (struct ktrace_entry) {
			.session = session, .size = sizeof(*entry) + size, .id = first + 1,
			.type = KTRACE_ENTRY_JOURNAL, .version = KTRACE_CATALOG_VERSION,
			.constant = offsetof(struct ktrace_journal_entry, buffer),
		};
		memcpy(entry->episodes, &g_array_index(list, struct ktrace_episode, first), size);
		entry->entry.checksum = ktrace_entry_checksum(&entry->entry);
		g_string_append_len(catalog, (const char *)entry, entry->entry.size);
		g_free(entry);
	}
}
