// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>
#include <libktrace/groups.h>

#include "error.h"
#include "frames.h"
#include "suggest.h"

#define DURATION	"duration_ns"

struct groups {
	struct ktrace_groups shown;
	struct ktrace_trace *trace;
	GPtrArray *list;
	GHashTable *by_key;
	GByteArray *key;
};

enum { COMM, PROBE, CONTEXT, TID, PID, CPU, STACK, USER_STACK };

/* What events have besides their recorded values. */
static const struct ktrace_field_info built_in[] = {
	[COMM] = { "comm", KTRACE_TYPE_STRING }, [PROBE] = { "probe", KTRACE_TYPE_STRING },
	[CONTEXT] = { "context", KTRACE_TYPE_STRING }, [TID] = { "tid", KTRACE_TYPE_UNSIGNED, 4 },
	[PID] = { "pid", KTRACE_TYPE_UNSIGNED, 4 }, [CPU] = { "cpu", KTRACE_TYPE_UNSIGNED, 4 },
	[STACK] = { "stack" }, [USER_STACK] = { "user_stack" },
};

static int find_built_in(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(built_in); i++)
		if (!strcmp(built_in[i].name, name))
			return (int)i;
	return -1;
}

static bool find_recorded(const struct ktrace_item *item, const char *name,
			  struct ktrace_named_value *value)
{
	const struct ktrace_probe_info *probe = ktrace_event_probe(&item->event);

	*value = (struct ktrace_named_value){ .values = item->event.values, .item = item };
	for (uint32_t i = 0; i < probe->nr_fields; i++) {
		value->field = probe->fields[i];
		if (!strcmp(value->field->name, name))
			return true;
		value->values += MAX(value->field->count, 1);
	}
	return false;
}

static bool take_built_in(const struct ktrace_item *item, int which,
			  struct ktrace_named_value *value)
{
	struct ktrace_origin origin = { 0 };
	bool has_origin = ktrace_event_origin(&item->event, &origin);
	const char *text = which == COMM ? item->comm :
			   which == PROBE ? ktrace_event_probe(&item->event)->name :
			   which == CONTEXT ? ktrace_context_name(origin.context) : NULL;

	*value = (struct ktrace_named_value){
		.field = which >= STACK ? NULL : &built_in[which],
		.values = &value->own, .item = item,
		.own = { text ? strlen(text) : which == TID ? item->tid :
			 which == PID ? origin.pid : item->cpu, text, KTRACE_VALUE_OK },
	};
	if (which >= STACK) {
		value->frames = *item;
		if (which == USER_STACK)
			value->frames.event.stack = NULL;
		return ktrace_event_has_frames(&value->frames.event);
	}
	return has_origin || (which != PID && which != CONTEXT);
}

bool ktrace_item_value(const struct ktrace_item *item, const char *name,
		       struct ktrace_named_value *value)
{
	const struct ktrace_item *start = strcmp(name, DURATION) ? item->event.start : NULL;
	int which;

	if ((start && find_recorded(start, name, value)) || find_recorded(item, name, value))
		return true;
	which = find_built_in(name);
	return which >= 0 &&
	       ((start && take_built_in(start, which, value)) || take_built_in(item, which, value));
}

static bool is_number(const struct ktrace_field_info *field)
{
	return field && field->size && !field->count && field->type != KTRACE_TYPE_SYMBOL;
}

/* Pairs have a duration that no probe records. */
static int check_name(struct ktrace_trace *trace, const char *option, const char *name,
		      bool is_summed)
{
	struct kt_suggestions suggestions = { .wanted = name };
	const struct ktrace_probe_info *probe;
	g_autofree char *advice = NULL;
	bool found = false;

	if (!strcmp(name, DURATION) || (!is_summed && find_built_in(name) >= 0))
		return 0;
	ktrace_for_each_probe(probe, ktrace_trace_inventory(trace))
		for (uint32_t i = 0; i < probe->nr_fields; i++) {
			kt_suggest(&suggestions, probe->fields[i]->name);
			if (strcmp(probe->fields[i]->name, name) != 0)
				continue;
			if (!is_summed || is_number(probe->fields[i]))
				return 0;
			found = true;
		}
	if (found)
		return kt_fail(EINVAL, "%s: '%s' is not a number", option, name);
	advice = kt_suggestions_text(&suggestions);
	return kt_fail(ENOENT, "%s: no probe records a value named '%s'%s", option, name,
		       *advice || is_summed ? advice :
		       "; events have comm, tid, pid, cpu, context, probe, stack and user_stack");
}

static void free_group(void *data)
{
	struct ktrace_group *group = data;

	if (group)
		free((void *)group->example);
	g_free(group);
}

struct ktrace_groups *ktrace_groups_new(struct ktrace_trace *trace, const char *keys,
					const char *summed)
{
	struct groups *groups = g_new(struct groups, 1);
	char **names = g_strsplit(keys ?: "", ",", -1);
	int err = 0;

	*groups = (struct groups){
		{ (const char *const *)names, summed ? g_strstrip(g_strdup(summed)) : NULL, 0 },
		trace, g_ptr_array_new_with_free_func(free_group),
		g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
				      (GDestroyNotify)g_bytes_unref, NULL),
		g_byte_array_new(),
	};
	for (; *names && !err; names++)
		err = check_name(trace, "--group-by", g_strstrip(*names), false);
	if (!err && (!summed || !check_name(trace, "--sum", groups->shown.summed, true)))
		return &groups->shown;
	ktrace_groups_free(&groups->shown);
	return NULL;
}

void ktrace_groups_free(struct ktrace_groups *shown)
{
	struct groups *groups = (struct groups *)shown;

	if (!groups)
		return;
	g_strfreev((char **)shown->keys);
	g_free((void *)shown->summed);
	g_ptr_array_unref(groups->list);
	g_hash_table_destroy(groups->by_key);
	g_byte_array_unref(groups->key);
	g_free(groups);
}

static void add_text(void *key, const char *text)
{
	g_byte_array_append(key, (const void *)text, strlen(text) + 1);
}

/* Addresses go by their names, as modules come and go. */
static void add_to_key(struct groups *groups, const struct ktrace_named_value *named)
{
	if (!named->field) {
		kt_visit_frames(groups->trace, &named->frames, add_text, groups->key);
		add_text(groups->key, "");
		return;
	}
	for (uint32_t i = 0; i < MAX(named->field->count, 1); i++) {
		const struct ktrace_value *value = &named->values[i];
		const uint64_t words[] = {
			value->state, value->state == KTRACE_VALUE_FAULT ? 0 : value->number,
		};

		g_byte_array_append(groups->key, (const void *)words, sizeof(words));
		if (value->string)
			add_text(groups->key, value->string);
		else if (named->field->type == KTRACE_TYPE_SYMBOL && words[1])
			add_text(groups->key,
				 ktrace_trace_name(groups->trace, value->number,
						   named->item->time, true));
	}
}

static struct ktrace_group *group_of(struct groups *groups, const struct ktrace_item *item)
{
	g_autoptr(GBytes) key = NULL;
	struct ktrace_named_value named;
	struct ktrace_group *group;

	g_byte_array_set_size(groups->key, 0);
	for (const char *const *name = groups->shown.keys; *name; name++) {
		if (!ktrace_item_value(item, *name, &named))
			return NULL;
		add_to_key(groups, &named);
	}
	key = g_bytes_new_static(groups->key->data, groups->key->len);
	group = g_hash_table_lookup(groups->by_key, key);
	if (!group) {
		group = g_new(struct ktrace_group, 1);
		*group = (struct ktrace_group){ .example = ktrace_item_copy(item),
						.max = INT64_MIN };
		g_ptr_array_add(groups->list, group);
		g_hash_table_insert(groups->by_key,
				    g_bytes_new(groups->key->data, groups->key->len), group);
	}
	return group;
}

static bool amount_of(const struct ktrace_item *item, const char *name, int64_t *amount)
{
	struct ktrace_named_value named;

	if (!ktrace_item_value(item, name, &named) || !is_number(named.field))
		return false;
	if (named.values->state != KTRACE_VALUE_FAULT &&
	    !ktrace_value_is_error(named.field, named.values))
		*amount = (int64_t)(named.field->type == KTRACE_TYPE_SIGNED ? named.values->number :
				    MIN(named.values->number, (uint64_t)INT64_MAX));
	return true;
}

void ktrace_groups_add(struct ktrace_groups *shown, const struct ktrace_item *item)
{
	int64_t amount = 0;
	struct ktrace_group *group = !shown->summed || amount_of(item, shown->summed, &amount) ?
				     group_of((struct groups *)shown, item) : NULL;

	if (!group) {
		shown->left_out++;
		return;
	}
	group->events++;
	group->unended += ktrace_event_probe(&item->event)->pair == KTRACE_PAIR_UNENDED;
	group->max = MAX(group->max, amount);
	if (__builtin_add_overflow(group->sum, amount, &group->sum))
		group->sum = amount < 0 ? INT64_MIN : INT64_MAX;
}

static int largest_first(const void *a, const void *b)
{
	const struct ktrace_group *one = *(void *const *)a, *other = *(void *const *)b;

	return (one->sum < other->sum) - (one->sum > other->sum) ?:
	       (one->events < other->events) - (one->events > other->events);
}

const struct ktrace_group *const *ktrace_groups_finish(struct ktrace_groups *shown)
{
	struct groups *groups = (struct groups *)shown;

	g_ptr_array_sort(groups->list, largest_first);
	g_ptr_array_add(groups->list, NULL);
	return (const struct ktrace_group *const *)groups->list->pdata;
}
