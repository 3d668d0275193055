// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "linux/memory/tally.h"
#include "linux/memory/uses.h"
#include "scan.h"
#include "shortage.h"

#define KIB		1024
#define MAX_CACHES	10
#define MAX_RESERVED	(1ULL << 30)

struct shortage {
	struct kt_state *state;
	const struct ktrace_table *log;
	const struct kt_complaint *complaint;
	uint64_t page_size;
	uint64_t left;		/* bytes of the RAM that no row has yet */
};

#define for_each_line(line, shortage) \
	for (size_t row = (shortage)->complaint->head; \
	     row < (shortage)->complaint->end && ((line) = kt_log_text((shortage)->log, row)); \
	     row++)

/* The number after @key, where that starts a word; or 0. */
static uint64_t number_in(const char *line, const char *key)
{
	for (const char *at = line; (at = strstr(at, key)); at++)
		if (at == line || at[-1] == ' ')
			return g_ascii_strtoull(at + strlen(key), NULL, 10) & (UINT64_MAX >> 20);
	return 0;
}

/* The lines of the nodes and of the zones count in KiB, and those before them in pages. */
static uint64_t bytes_of(const struct shortage *shortage, const char *key)
{
	const char *line;

	for_each_line(line, shortage)
		if (number_in(line, key) && !strstr(line, "kB"))
			return number_in(line, key) * shortage->page_size;
	return 0;
}

static uint64_t sum_over_nodes(const struct shortage *shortage, const char *key)
{
	const char *line;
	uint64_t sum = 0;

	for_each_line(line, shortage)
		if (g_str_has_prefix(line, "Node "))
			sum += number_in(line, key) * KIB;
	return sum;
}

/* Such a line is "Node 0 DMA: 2*4kB (U) 0*8kB". */
static uint64_t find_page_size(const struct shortage *shortage)
{
	const char *line;

	for_each_line(line, shortage)
		if (g_str_has_prefix(line, "Node ") && strchr(line, '*'))
			return CLAMP(g_ascii_strtoull(strchr(line, '*') + 1, NULL, 10), 4, 64) *
			       KIB;
	return 4ULL * KIB;
}

static void add_zones(struct shortage *shortage)
{
	const char *line;

	for_each_line(line, shortage) {
		g_autofree char *name = NULL;
		struct ktrace_table *table;
		uint64_t node;

		if (!number_in(line, "managed:") || !kt_scan(&line, "Node ") ||
		    !kt_scan_number(&line, &node) || !kt_scan(&line, " "))
			continue;
		name = g_strndup(line, strcspn(line, " "));
		table = kt_state_table(shortage->state, "zone");
		kt_table_add_row(table);
		kt_put_number(table, "node", node);
		kt_put_text(table, "name", name);
		kt_put(table, "bytes", KTRACE_COLUMN_BYTES, number_in(line, "managed:") * KIB);
		kt_put(table, "free_bytes", KTRACE_COLUMN_BYTES, number_in(line, "free:") * KIB);
		kt_put(table, "min_bytes", KTRACE_COLUMN_BYTES, number_in(line, "min:") * KIB);
		kt_put(table, "high_bytes", KTRACE_COLUMN_BYTES, number_in(line, "high:") * KIB);
	}
}

/*
 * The lines of the zones are only of those that the request could use. What a balloon has taken
 * counts as reserved, so more of that than a boot and a crash kernel take is left to be explained.
 */
static uint64_t managed_bytes(const struct shortage *shortage)
{
	uint64_t ram = 0, reserved = 0;
	const char *line;

	for_each_line(line, shortage) {
		if (g_str_has_suffix(line, " pages RAM"))
			ram = number_in(line, "");
		else if (g_str_has_suffix(line, " pages reserved"))
			reserved = number_in(line, "");
	}
	if (reserved > MIN(ram / 2, ram / 8 + MAX_RESERVED / shortage->page_size))
		reserved = 0;
	return (ram - MIN(reserved, ram)) * shortage->page_size;
}

static uint64_t huge_pages(const struct shortage *shortage)
{
	const char *line;
	uint64_t sum = 0;

	for_each_line(line, shortage)
		sum += number_in(line, "hugepages_total=") *
		       number_in(line, "hugepages_size=") * KIB;
	return sum;
}

static void add_use(struct shortage *shortage, const char *use, uint64_t bytes)
{
	struct ktrace_table *table = kt_state_table(shortage->state, "memory");

	kt_table_add_row(table);
	kt_put_text(table, "use", use);
	kt_put(table, "bytes", KTRACE_COLUMN_BYTES, bytes);
	shortage->left -= MIN(bytes, shortage->left);
}

static void add_uses(struct shortage *s)
{
	uint64_t anon = bytes_of(s, "active_anon:") + bytes_of(s, "inactive_anon:");
	uint64_t files = bytes_of(s, "active_file:") + bytes_of(s, "inactive_file:");
	uint64_t shmem = MIN(bytes_of(s, "shmem:"), anon), cma = bytes_of(s, "free_cma:");
	uint64_t dirty = MIN(bytes_of(s, "dirty:"), files);
	uint64_t writeback = MIN(bytes_of(s, "writeback:"), files - dirty);
	uint64_t balloon = sum_over_nodes(s, "Balloon:");

	add_use(s, KT_USE_FREE, MAX(bytes_of(s, "free:"), cma) - cma);
	add_use(s, KT_USE_CMA_FREE, cma);
	add_use(s, KT_USE_CPU_FREE, bytes_of(s, "free_pcp:"));
	add_use(s, KT_USE_ANONYMOUS, anon - shmem);
	add_use(s, KT_USE_CACHE, files - dirty - writeback);
	add_use(s, KT_USE_DIRTY, dirty);
	add_use(s, KT_USE_WRITEBACK, writeback);
	add_use(s, KT_USE_UNEVICTABLE, bytes_of(s, "unevictable:"));
	add_use(s, KT_USE_SHMEM, shmem);
	add_use(s, KT_USE_RECLAIMABLE, bytes_of(s, "slab_reclaimable:"));
	add_use(s, KT_USE_SLAB, bytes_of(s, "slab_unreclaimable:"));
	add_use(s, KT_USE_STACKS, sum_over_nodes(s, "kernel_stack:"));
	add_use(s, KT_USE_PAGE_TABLES, bytes_of(s, "pagetables:"));
	add_use(s, KT_USE_HUGETLB, huge_pages(s));
	s->left += s->left < balloon - balloon / 8 ? balloon : 0;
	add_use(s, KT_USE_BALLOON, balloon);
	add_use(s, KT_USE_UNKNOWN, s->left);
}

/* Each is a line such as "kmalloc-512    100KB    104KB", for what is used and for all. */
static void add_caches(const struct shortage *shortage)
{
	g_autoptr(GHashTable) tally = kt_tally_new();
	g_autoptr(GPtrArray) shares = NULL;
	const char *line;

	for_each_line(line, shortage) {
		g_autofree char *name = NULL;

		if (!g_str_has_suffix(line, "KB") || !strchr(line, ' ') || !strstr(line, "KB "))
			continue;
		name = g_strndup(line, strcspn(line, " "));
		kt_tally_add(tally, name, number_in(strrchr(line, ' ') + 1, "") * KIB, 0);
	}
	shares = kt_tally_largest(tally, MAX_CACHES);
	for (unsigned int i = 0; i < shares->len; i++) {
		struct ktrace_table *table = kt_state_table(shortage->state, "consumer");
		const struct kt_share *share = shares->pdata[i];

		kt_table_add_row(table);
		kt_put_text(table, "kind", "cache");
		kt_put_text(table, "name", share->name);
		kt_put(table, "bytes", KTRACE_COLUMN_BYTES, share->bytes);
	}
}

/* The columns of @header are numbers, up to the name. */
static void add_task(const struct shortage *shortage, char **header, const char *line,
		     const char *cgroup)
{
	uint64_t tid, rss = 0, anon = UINT64_MAX, number;
	struct ktrace_table *table;

	if (!kt_scan(&line, "[") || !kt_accept(&line, "") || !kt_scan_number(&line, &tid) ||
	    !kt_scan(&line, "]"))
		return;
	for (; *header && strcmp(*header, "name") != 0; header++) {
		if (!**header)
			continue;
		kt_accept(&line, "-");
		if (!kt_scan_number(&line, &number))
			return;
		if (!strcmp(*header, "rss"))
			rss = number;
		else if (!strcmp(*header, "rss_anon"))
			anon = number;
	}
	kt_skip_spaces(&line);
	table = kt_state_table(shortage->state, "task");
	kt_table_add_row(table);
	kt_put_number(table, "tid", tid);
	kt_put_text(table, "comm", line);
	kt_put(table, "rss_bytes", KTRACE_COLUMN_BYTES, rss * shortage->page_size);
	kt_put(table, "anon_bytes", KTRACE_COLUMN_BYTES, MIN(anon, rss) * shortage->page_size);
	kt_put_text(table, "cgroup", cgroup);
}

static void add_tasks(const struct shortage *shortage)
{
	const char *path = kt_complaint_field(shortage->log, shortage->complaint,
					      "Memory cgroup stats for "), *line;
	g_autofree char *cgroup = path ? g_strndup(path, strcspn(path, ":")) : NULL;
	g_auto(GStrv) header = NULL;

	for_each_line(line, shortage) {
		if (header)
			add_task(shortage, header, line, cgroup);
		else if (*line == '[' && strstr(line, " total_vm ") && strchr(line, ']'))
			header = g_strsplit(strchr(line, ']') + 1, " ", 0);
	}
}

void kt_read_logged_shortage(struct kt_state *state, const struct kt_complaint *complaint)
{
	struct shortage shortage = { state, kt_state_find(state, "log"), complaint, 0, 0 };

	shortage.page_size = find_page_size(&shortage);
	shortage.left = managed_bytes(&shortage);
	if (shortage.left)
		add_uses(&shortage);
	add_zones(&shortage);
	add_caches(&shortage);
	add_tasks(&shortage);
}
