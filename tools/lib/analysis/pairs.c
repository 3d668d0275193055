// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <libktrace/blind.h>

#include "backlog.h"
#include "catalog/entry.h"
#include "error.h"
#include "globs.h"
#include "pairs.h"
#include "trace/source.h"

#define MAX_KEYS	8

enum { START, END, NR_SIDES };
enum { KEY_TID = -1, KEY_PID = -2, KEY_CPU = -3, KEY_ABSENT = -4 };

/* What one probe is to the pairs. */
struct role {
	struct kt_entry
		*timed[NR_SIDES]; /* the probe with a duration; NULL unless it is that side */
	int keys[NR_SIDES][MAX_KEYS];		/* indexes of its fields, or KEY_* */
};

struct kt_pairs {
	struct ktrace_trace *trace;
	char **globs, **keys;
	unsigned int nr_keys;		/* of each side */
	unsigned int first_key[NR_SIDES];
	GHashTable *roles;		/* by probe */
	GHashTable *buffers;		/* the names of the probes' */
	GHashTable *open;		/* copies of starts, by key */
	struct kt_backlog ready;
	GArray *values;
	GString *key;
	uint64_t now, doubtful;
	const struct ktrace_episode *span;	/* of the probes' so far, the one that ends last */
	/* Of the probes that end pairs, when @now was last at a change or at another revision. */
	struct {
		uint64_t changed, next_change;
		unsigned int revision;
		bool armed;
	} ends;
	struct ktrace_item held;	/* what came after the last event */
	int held_result;
	enum { READING, HOLDING, PASSING } stage;
};

static int find_key(const struct ktrace_probe_info *probe, const char *name)
{
	for (uint32_t i = 0; i < probe->nr_fields; i++)
		if (!strcmp(probe->fields[i]->name, name))
			return (int)i;
	return !strcmp(name, "tid") ? KEY_TID : !strcmp(name, "cpu") ? KEY_CPU :
	       !strcmp(name, "pid") && probe->has_origin ? KEY_PID : KEY_ABSENT;
}

static void role_free(void *data)
{
	struct role *role = data;

	for (int side = START; side < NR_SIDES; side++)
		g_clear_pointer(&role->timed[side], kt_entry_free);
	g_free(role);
}

/* Sets an error for a probe that matches a side and lacks its key. */
static struct role *role_of(struct kt_pairs *pairs, const struct ktrace_probe_info *probe, int *err)
{
	struct role *role = g_hash_table_lookup(pairs->roles, probe);
	const struct ktrace_buffer_info *buffer;

	if (role)
		return role;
	role = g_new0(struct role, 1);
	g_hash_table_insert(pairs->roles, (void *)probe, role);
	for (int side = START; side < NR_SIDES; side++) {
		bool suits = kt_glob_matches(pairs->globs[side], probe->name);

		for (unsigned int i = 0; suits && i < pairs->nr_keys; i++) {
			const char *name = pairs->keys[pairs->first_key[side] + i];

			role->keys[side][i] = find_key(probe, name);
			suits = role->keys[side][i] != KEY_ABSENT;
			if (!suits && probe->state != KTRACE_STATE_DELETED)
				*err = kt_fail(ENOENT, "--key: probe %s records no '%s'",
					       probe->name, name);
		}
		buffer = ktrace_inventory_buffer(pairs->trace->inventory, probe->buffer);
		if (suits && buffer)
			g_hash_table_add(pairs->buffers, (void *)buffer->name);
		if (suits)
			role->timed[side] = kt_probe_timed(probe, side == START ?
									  KTRACE_PAIR_UNENDED :
									  KTRACE_PAIR_ENDED);
	}
	return role;
}

/* Two keys are the start's and the end's, unless two different probes both have both. */
static bool keys_are_by_side(const struct kt_pairs *pairs)
{
	const struct ktrace_probe_info *probe;

	if (g_strv_length(pairs->keys) != NR_SIDES)
		return false;
	ktrace_for_each_probe(probe, pairs->trace->inventory) {
		int sides = kt_glob_matches(pairs->globs[START], probe->name) +
			    kt_glob_matches(pairs->globs[END], probe->name);

		if (sides == NR_SIDES ||
		    (sides && (find_key(probe, pairs->keys[START]) == KEY_ABSENT ||
			       find_key(probe, pairs->keys[END]) == KEY_ABSENT)))
			return true;
	}
	return false;
}

static int find_roles(struct kt_pairs *pairs)
{
	const struct ktrace_probe_info *probe;
	bool found[NR_SIDES] = { false };
	int err = 0;

	if (g_strv_length(pairs->globs) != NR_SIDES)
		return kt_fail(EINVAL, "--pair takes two probes: START,END");
	pairs->nr_keys = g_strv_length(pairs->keys);
	if (!pairs->nr_keys || pairs->nr_keys > MAX_KEYS)
		return kt_fail(EINVAL, "--key takes from 1 to %d values", MAX_KEYS);
	if (keys_are_by_side(pairs))
		pairs->nr_keys = pairs->first_key[END] = 1;
	ktrace_for_each_probe(probe, pairs->trace->inventory)
		for (int side = START; side < NR_SIDES; side++)
			found[side] |= !!role_of(pairs, probe, &err)->timed[side];
	for (int side = START; side < NR_SIDES && !err; side++)
		if (!found[side])
			return kt_fail(ENOENT, "--pair: no probe is named '%s' and has that key",
				       pairs->globs[side]);
	return err;
}

static char **split(const char *list)
{
	char **words = g_strsplit(list, ",", -1);

	for (char **word = words; *word; word++)
		g_strstrip(*word);
	return words;
}

struct kt_pairs *kt_pairs_new(struct ktrace_trace *trace, const char *probes, const char *keys)
{
	struct kt_pairs *pairs = g_new(struct kt_pairs, 1);

	*pairs = (struct kt_pairs) {
		.trace = trace, .globs = split(probes), .keys = split(keys),
		.roles = g_hash_table_new_full(NULL, NULL, NULL, role_free),
		.buffers = g_hash_table_new(NULL, NULL),
		.open = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
		.values = g_array_new(false, false, sizeof(struct ktrace_value)),
		.key = g_string_new(NULL),
	};
	if (find_roles(pairs))
		g_clear_pointer(&pairs, kt_pairs_free);
	return pairs;
}

void kt_pairs_free(struct kt_pairs *pairs)
{
	kt_backlog_clear(&pairs->ready);
	g_string_free(pairs->key, true);
	g_array_unref(pairs->values);
	g_hash_table_destroy(pairs->open);
	g_hash_table_destroy(pairs->buffers);
	g_hash_table_destroy(pairs->roles);
	g_strfreev(pairs->keys);
	g_strfreev(pairs->globs);
	g_free(pairs);
}

void kt_pairs_probes(const struct kt_pairs *pairs, GPtrArray *probes)
{
	const struct role *role;
	GHashTableIter each;

	for (g_hash_table_iter_init(&each, pairs->roles);
	     g_hash_table_iter_next(&each, NULL, (void **)&role);)
		for (int side = START; side < NR_SIDES; side++)
			if (role->timed[side])
				g_ptr_array_add(probes, &role->timed[side]->probe);
}

/* Leaves it in pairs->key. False if one of its values faulted. */
static bool make_key(struct kt_pairs *pairs, const int *keys, const struct ktrace_item *item)
{
	const struct ktrace_probe_info *probe = ktrace_event_probe(&item->event);
	struct ktrace_origin origin = { 0 };

	g_string_truncate(pairs->key, 0);
	ktrace_event_origin(&item->event, &origin);
	for (const int *key = keys; key < keys + pairs->nr_keys; key++) {
		const struct ktrace_value *value = item->event.values;

		if (*key < 0) {
			g_string_append_printf(pairs->key, "%x,", *key == KEY_TID ? item->tid :
					       *key == KEY_PID ? origin.pid : item->cpu);
			continue;
		}
		for (int i = 0; i < *key; i++)
			value += MAX(probe->fields[i]->count, 1);
		for (uint32_t left = MAX(probe->fields[*key]->count, 1); left--; value++) {
			if (value->state == KTRACE_VALUE_FAULT)
				return false;
			g_string_append_printf(pairs->key, "%" PRIx64 "%s,", value->number,
					       value->string ?: "");
		}
	}
	return true;
}

/* Queue @item as an event of @timed. It has no @start if it is one. */
static void give(struct kt_pairs *pairs, const struct ktrace_item *item,
		 const struct ktrace_item *start, const struct kt_entry *timed, uint64_t duration)
{
	const struct ktrace_probe_info *probe = ktrace_event_probe(&item->event);
	const struct ktrace_value *own = ktrace_event_duration(&item->event);
	const struct ktrace_value value = { .number = duration };
	struct ktrace_item given = *item;

	g_array_set_size(pairs->values, 0);
	g_array_append_vals(pairs->values, item->event.values, probe->nr_values);
	if (own)
		g_array_index(pairs->values, struct ktrace_value, own - item->event.values) = value;
	else
		g_array_insert_val(pairs->values, probe->nr_values, value);
	given.event.start = start;
	given.event.probe = &timed->probe;
	given.event.nr_fetches = timed->probe.nr_fields;
	given.event.values = (const void *)pairs->values->data;
	kt_backlog_push(&pairs->ready, &given);
}

static void give_unended(struct kt_pairs *pairs, const struct ktrace_item *start)
{
	const struct role *role = g_hash_table_lookup(pairs->roles,
						      ktrace_event_probe(&start->event));

	give(pairs, start, NULL, role->timed[START], pairs->now - start->time);
}

static void drop_starts(struct kt_pairs *pairs)
{
	pairs->doubtful += g_hash_table_size(pairs->open);
	g_hash_table_remove_all(pairs->open);
}

/* A start is good only while the same probes watch for its end. */
static void follow_ends(struct kt_pairs *pairs)
{
	uint64_t now = pairs->now, before = pairs->ends.changed;
	const struct ktrace_probe_info *probe;

	if (now < pairs->ends.next_change && pairs->ends.revision == pairs->trace->revision)
		return;
	pairs->ends = (typeof(pairs->ends)){ 0, UINT64_MAX, pairs->trace->revision, false };
	ktrace_for_each_probe(probe, pairs->trace->inventory) {
		const uint64_t changes[] = { probe->armed_at, probe->deleted_at };

		if (!kt_glob_matches(pairs->globs[END], probe->name))
			continue;
		for (size_t i = 0; i < G_N_ELEMENTS(changes); i++)
			if (changes[i] <= now)
				pairs->ends.changed = MAX(pairs->ends.changed, changes[i]);
			else
				pairs->ends.next_change = MIN(pairs->ends.next_change, changes[i]);
		pairs->ends.armed |= probe->armed_at <= now &&
				     (probe->deleted_at ?: UINT64_MAX) > now;
	}
	if (pairs->ends.changed != before)
		drop_starts(pairs);
}

static void take_event(struct kt_pairs *pairs, const struct ktrace_item *item)
{
	const struct ktrace_item *start;
	int err = 0;
	const struct role *role = role_of(pairs, ktrace_event_probe(&item->event), &err);

	if (err)
		kt_note("%s", ktrace_error());
	follow_ends(pairs);
	if (!pairs->ends.armed || ktrace_span_lasts(pairs->span, item->time)) {
		pairs->doubtful += !!role->timed[START];
		return;
	}
	if (role->timed[END] && make_key(pairs, role->keys[END], item)) {
		start = g_hash_table_lookup(pairs->open, pairs->key->str);
		if (start)
			give(pairs, item, start, role->timed[END],
			     item->time - MIN(start->time, item->time));
		g_hash_table_remove(pairs->open, pairs->key->str);
	}
	if (role->timed[START] && make_key(pairs, role->keys[START], item)) {
		start = g_hash_table_lookup(pairs->open, pairs->key->str);
		if (start)
			give_unended(pairs, start);
		g_hash_table_replace(pairs->open, g_strdup(pairs->key->str),
				     ktrace_item_copy(item));
	}
}

static int by_time(const void *a, const void *b)
{
	const struct ktrace_item *left = a, *right = b;

	return (left->time > right->time) - (left->time < right->time);
}

static void give_all_unended(struct kt_pairs *pairs)
{
	g_autoptr(GList) starts = NULL;

	follow_ends(pairs);
	starts = g_list_sort(g_hash_table_get_values(pairs->open), by_time);
	for (const GList *start = starts; start; start = start->next)
		give_unended(pairs, start->data);
	g_hash_table_remove_all(pairs->open);
}

static void take_blind(struct kt_pairs *pairs, const struct ktrace_item *item)
{
	const struct ktrace_episode *span = NULL;
	const struct ktrace_probe_info *probe;
	const struct role *role;
	GHashTableIter each;

	for (g_hash_table_iter_init(&each, pairs->roles);
	     g_hash_table_iter_next(&each, (void **)&probe, (void **)&role);)
		if (role->timed[START] || role->timed[END])
			span = span ?: ktrace_blind_span_of(pairs->trace->inventory, item, probe);
	/* What is still open where a trace ends is the point of saving it. */
	if (ktrace_span_ends_buffer(span) && pairs->trace->horizon == UINT64_MAX)
		give_all_unended(pairs);
	if (span)
		drop_starts(pairs);
	pairs->span = ktrace_span_that_ends_last(pairs->span, span);
	kt_backlog_push(&pairs->ready, item);
}

static void finish(struct kt_pairs *pairs)
{
	give_all_unended(pairs);
	if (pairs->doubtful)
		kt_note("%" PRIu64 " starts are left out, as their ends may be in a gap, or were not being recorded",
			pairs->doubtful);
}

int kt_pairs_next(struct kt_pairs *pairs, struct ktrace_item *item)
{
	while (!kt_backlog_pop(&pairs->ready, item)) {
		int ret;

		if (pairs->stage == HOLDING) {
			pairs->stage = PASSING;
			*item = pairs->held;
			return pairs->held_result;
		}
		ret = ktrace_trace_next(pairs->trace, item);
		if (pairs->stage == PASSING || ret < 0 || (ret && item->type == KTRACE_ITEM_IDLE))
			return ret;
		if (!ret || item->type == KTRACE_ITEM_LOG || item->type == KTRACE_ITEM_BACKTRACE) {
			pairs->stage = HOLDING;
			pairs->held = *item;
			pairs->held_result = ret;
			finish(pairs);
			continue;
		}
		pairs->now = MAX(pairs->now, item->time);
		if (item->type == KTRACE_ITEM_GAP &&
		    g_hash_table_contains(pairs->buffers, item->buffer))
			drop_starts(pairs);
		if (item->type == KTRACE_ITEM_BLIND)
			take_blind(pairs, item);
		else if (item->type == KTRACE_ITEM_EVENT)
			take_event(pairs, item);
		else
			return ret;
	}
	return 1;
}
