// SPDX-License-Identifier: GPL-2.0-only
/* Group crashes by their signatures, and count them by host. */
#include <string.h>
#include <unistd.h>

#include "error.h"
#include "find.h"
#include "scan.h"

struct crashes {
	struct ktrace_crashes list;
	GPtrArray *all, *groups, *hosts;
};

static int compare_bugs(const struct ktrace_crash *one, const struct ktrace_crash *other)
{
	return g_strcmp0(one->signature, other->signature) ?:
	       one->signature ? 0 : strcmp(one->title, other->title);
}

static int by_bug_and_date(const void *a, const void *b)
{
	const struct ktrace_crash *one = *(void *const *)a, *other = *(void *const *)b;

	return compare_bugs(one, other) ?: (one->date < other->date) - (one->date > other->date) ?:
	       strcmp(one->path, other->path);
}

static int largest_first(const void *a, const void *b)
{
	const struct ktrace_crash_group *one = *(void *const *)a, *other = *(void *const *)b;

	return (one->count < other->count) - (one->count > other->count) ?:
	       (one->crashes[0]->date < other->crashes[0]->date) -
	       (one->crashes[0]->date > other->crashes[0]->date);
}

static int most_bugs_first(const void *a, const void *b)
{
	const struct ktrace_crash_host *one = *(void *const *)a, *other = *(void *const *)b;

	return (one->own_bugs < other->own_bugs) - (one->own_bugs > other->own_bugs) ?:
	       (one->count < other->count) - (one->count > other->count) ?:
	       strcmp(one->name, other->name);
}

/* The members of a set of strings, in order, for g_free(). */
static const char *const *sorted(GHashTable *set)
{
	unsigned int count;
	void **names = g_hash_table_get_keys_as_array(set, &count);

	qsort(names, count, sizeof(*names), kt_compare_strings);
	return (const char *const *)names;
}

static struct ktrace_crash_host *host_named(struct crashes *crashes, GHashTable *by_name,
					    const char *name)
{
	struct ktrace_crash_host *host = g_hash_table_lookup(by_name, name);

	if (!host) {
		host = g_new0(struct ktrace_crash_host, 1);
		host->name = name;
		g_hash_table_insert(by_name, (void *)name, host);
		g_ptr_array_add(crashes->hosts, host);
	}
	return host;
}

static void add_group(struct crashes *crashes, GHashTable *by_name,
		      const struct ktrace_crash *const *first, size_t count)
{
	g_autoptr(GHashTable) hosts = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) releases = g_hash_table_new(g_str_hash, g_str_equal);
	struct ktrace_crash_group *group = g_new(struct ktrace_crash_group, 1);

	for (size_t i = 0; i < count; i++) {
		if (first[i]->release)
			g_hash_table_add(releases, first[i]->release);
		if (!first[i]->host)
			continue;
		g_hash_table_add(hosts, first[i]->host);
		host_named(crashes, by_name, first[i]->host)->count++;
	}
	*group = (struct ktrace_crash_group){ first, count, sorted(hosts), sorted(releases) };
	for (size_t i = 0; first[0]->signature && group->hosts[i]; i++) {
		host_named(crashes, by_name, group->hosts[i])->bugs++;
		host_named(crashes, by_name, group->hosts[i])->own_bugs += !group->hosts[1];
	}
	g_ptr_array_add(crashes->groups, group);
}

static void free_group(void *data)
{
	struct ktrace_crash_group *group = data;

	if (!group)
		return;
	g_free((void *)group->hosts);
	g_free((void *)group->releases);
	g_free(group);
}

static void make_groups(struct crashes *crashes)
{
	g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
	const struct ktrace_crash *const *all = (const void *)crashes->all->pdata;

	g_ptr_array_sort(crashes->all, by_bug_and_date);
	for (unsigned int first = 0, end; first < crashes->all->len; first = end) {
		for (end = first + 1;
		     end < crashes->all->len && !compare_bugs(all[first], all[end]);)
			end++;
		add_group(crashes, by_name, all + first, end - first);
	}
	g_ptr_array_sort(crashes->groups, largest_first);
	g_ptr_array_sort(crashes->hosts, most_bugs_first);
	g_ptr_array_add(crashes->groups, NULL);
	g_ptr_array_add(crashes->hosts, NULL);
	crashes->list.groups = (const void *)crashes->groups->pdata;
	crashes->list.hosts = (const void *)crashes->hosts->pdata;
}

struct ktrace_crashes *ktrace_crashes_find(const char *const *paths)
{
	struct crashes *crashes;

	for (const char *const *path = paths; *path; path++) {
		if (!access(*path, F_OK))
			continue;
		kt_set_system_error("cannot read %s", *path);
		return NULL;
	}
	crashes = g_new0(struct crashes, 1);
	crashes->all = g_ptr_array_new_with_free_func(kt_crash_free);
	crashes->groups = g_ptr_array_new_with_free_func(free_group);
	crashes->hosts = g_ptr_array_new_with_free_func(g_free);
	for (; *paths; paths++)
		crashes->list.unreadable += kt_find_crashes(*paths, crashes->all);
	make_groups(crashes);
	return &crashes->list;
}

void ktrace_crashes_free(struct ktrace_crashes *list)
{
	struct crashes *crashes = (struct crashes *)list;

	if (!crashes)
		return;
	g_ptr_array_unref(crashes->groups);
	g_ptr_array_unref(crashes->hosts);
	g_ptr_array_unref(crashes->all);
	g_free(crashes);
}
