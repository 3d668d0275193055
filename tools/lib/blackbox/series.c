// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <string.h>
#include <libktrace/report.h>

#include "nanoseconds.h"
#include "series.h"
#include "size.h"
#include "vitals.h"

/* Processes come and go for a day. A trace may also be forged. */
#define MAX_SERIES	16384
#define MAX_VALUE	(UINT64_MAX >> 20)
/* A size has moved if it has changed by so large a part of the RAM. */
#define MOVED_PART	20
/* The consumers are counted about once a minute. */
#define CENSUS_AGE	(150 * KT_SECOND)
#define FIRST_WINDOW	(16 * KT_SECOND)
#define MAX_COLUMNS	40

enum unit { KIB, PERCENT, COUNT, RATE, MICROSECONDS };

struct kt_sign {
	const char *key;	/* It ends with a colon if a name follows. */
	const char *before, *after;	/* that name, in its label */
	enum unit unit;
	uint64_t least;		/* growth that matters; 0 if none does, but for sizes */
};

static const struct kt_sign signs[] = {
	{ "available", "available memory", "", KIB, 0 },
	{ "anon", "anonymous memory", "", KIB, 0 },
	{ "dirty", "dirty memory", "", KIB, 0 },
	{ "shmem", "tmpfs and shared memory", "", KIB, 0 },
	{ "slab", "slab memory", "", KIB, 0 },
	{ "reclaimable", "reclaimable slab memory", "", KIB, 0 },
	{ "vmalloc", "vmalloc() memory", "", KIB, 0 },
	{ "stacks", "the memory of kernel stacks", "", KIB, 0 },
	{ "pagetables", "the memory of page tables", "", KIB, 0 },
	{ "percpu", "per-CPU memory", "", KIB, 0 },
	{ "hugetlb", "the pool of huge pages", "", KIB, 0 },
	{ "other", "memory that /proc/meminfo does not list", "", KIB, 0 },
	{ "swap", "used swap space", "", KIB, 0 },
	{ "slab:", "the slab cache ", "", KIB, 0 },
	{ "process:", "the process ", "", KIB, 0 },
	{ "cgroup:", "the cgroup ", "", KIB, 0 },
	{ "total", "the RAM", "", KIB, 0 },
	{ "psi_cpu", "pressure on the CPUs", "", PERCENT, 40 },
	{ "psi_memory", "pressure on memory", "", PERCENT, 10 },
	{ "psi_io", "pressure on I/O", "", PERCENT, 30 },
	{ "runnable", "runnable tasks", "", COUNT, 8 },
	{ "iowaiting", "tasks that wait for I/O", "", COUNT, 3 },
	{ "busy", "busy time", "", PERCENT, 40 },
	{ "system", "time in the kernel", "", PERCENT, 40 },
	{ "irqtime", "time in interrupts", "", PERCENT, 15 },
	{ "steal", "stolen time", "", PERCENT, 15 },
	{ "kernel:", "time of CPU ", " in the kernel", PERCENT, 40 },
	{ "silent:", "silence of CPU ", "", COUNT, 0 },
	{ "irqs", "interrupts", "", RATE, 5000 },
	{ "irq:", "IRQ ", "", RATE, 5000 },
	{ "done:", "completed requests of ", "", COUNT, 0 },
	{ "inflight:", "requests in flight on ", "", COUNT, 3 },
	{ "latency:", "the latency of ", "", MICROSECONDS, 50000 },
};

static void free_series(void *data)
{
	struct kt_series *series = data;

	g_array_unref(series->points);
	g_free(series->key);
	g_free(series);
}

void kt_vitals_init(struct kt_vitals *vitals)
{
	*vitals = (struct kt_vitals){
		.series = g_ptr_array_new_with_free_func(free_series),
		.by_key = g_hash_table_new(g_str_hash, g_str_equal),
		.times = g_array_new(false, false, sizeof(uint64_t)),
	};
}

void kt_vitals_clear(struct kt_vitals *vitals)
{
	g_hash_table_destroy(vitals->by_key);
	g_ptr_array_unref(vitals->series);
	g_array_unref(vitals->times);
}

/* NULL for a sign that no rule needs, or that a later release has added. */
static struct kt_series *series_for(struct kt_vitals *vitals, const char *key)
{
	struct kt_series *series = g_hash_table_lookup(vitals->by_key, key);
	size_t length = strcspn(key, ":");

	length += !!key[length];
	for (size_t i = 0; !series && i < G_N_ELEMENTS(signs) && vitals->series->len < MAX_SERIES;
	     i++) {
		if (strlen(signs[i].key) != length || strncmp(signs[i].key, key, length) != 0)
			continue;
		series = g_new(struct kt_series, 1);
		*series = (struct kt_series){
			.sign = &signs[i], .key = g_strdup(key),
			.points = g_array_new(false, false, sizeof(struct kt_point)),
		};
		series->name = series->key + length;
		g_ptr_array_add(vitals->series, series);
		g_hash_table_insert(vitals->by_key, series->key, series);
	}
	return series;
}

static void add_figure(struct kt_vitals *vitals, uint64_t time, char *figure)
{
	const char *key = strsep(&figure, "=");
	struct kt_point point = { time, 0 };
	struct kt_series *series;

	if (!figure || !g_ascii_string_to_unsigned(figure, 10, 0, MAX_VALUE, &point.value, NULL))
		return;
	series = series_for(vitals, key);
	if (!series || (series->points->len && kt_last_point(series)->time == time))
		return;
	point.value <<= series->sign->unit == KIB ? 10 : 0;
	g_array_append_val(series->points, point);
}

void kt_vitals_add(struct kt_vitals *vitals, uint64_t time, bool of_minute, const char *text)
{
	g_autofree char *copy = g_strdup(text);
	char *rest = copy;
	const char *first = strsep(&rest, " ");

	if (strcmp(first, "version=" G_STRINGIFY(KT_VITALS_VERSION)) != 0) {
		if (g_str_has_prefix(first, "version="))
			vitals->unknown = g_ascii_strtoull(first + strlen("version="), NULL, 10);
		return;
	}
	if (!rest || time <= kt_vitals_time(vitals, 0) || (of_minute && vitals->has_seconds))
		return;
	vitals->has_seconds |= !of_minute;
	vitals->stopped = !strcmp(rest, "stopped=1");
	if (vitals->stopped)
		return;
	g_array_append_val(vitals->times, time);
	for (char *figure; (figure = strsep(&rest, " "));)
		add_figure(vitals, time, figure);
}

uint64_t kt_vitals_time(const struct kt_vitals *vitals, unsigned int back)
{
	const GArray *times = vitals->times;

	return back < times->len ? g_array_index(times, uint64_t, times->len - 1 - back) : 0;
}

const struct kt_series *kt_vitals_find(const struct kt_vitals *vitals, const char *sign,
				       const char *name)
{
	g_autofree char *key = g_strjoin(":", sign, name, NULL);

	return g_hash_table_lookup(vitals->by_key, key);
}

const struct kt_series *kt_vitals_next(const struct kt_vitals *vitals, const char *sign,
				       unsigned int *index)
{
	while (*index < vitals->series->len) {
		const struct kt_series *series = vitals->series->pdata[(*index)++];

		if (g_str_has_prefix(series->key, sign) && series->key[strlen(sign)] == ':')
			return series;
	}
	return NULL;
}

static const struct kt_point *point_at(const struct kt_series *series, size_t index)
{
	return &g_array_index(series->points, struct kt_point, index);
}

/* The index of the first point from @time on. */
static size_t first_since(const struct kt_series *series, uint64_t time)
{
	size_t low = 0, high = series->points->len;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (point_at(series, middle)->time < time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

uint64_t kt_series_at(const struct kt_series *series, uint64_t time, uint64_t otherwise)
{
	size_t index = series ? first_since(series, time) : 0;

	return series && index < series->points->len && point_at(series, index)->time == time ?
	       point_at(series, index)->value : otherwise;
}

/* How far the last figure is from point @index, in the direction that is bad. */
static uint64_t distance(const struct kt_series *series, size_t index)
{
	uint64_t from = point_at(series, index)->value, to = kt_last_point(series)->value;

	return !strcmp(series->key, "available") ? from - MIN(from, to) : to - MIN(from, to);
}

/* Of the points in the last @window, the one that is farthest. */
static size_t farthest_in(const struct kt_series *series, uint64_t window)
{
	uint64_t last = kt_last_point(series)->time;
	size_t found = first_since(series, last - MIN(window, last));

	for (size_t i = found; i < series->points->len; i++)
		if (distance(series, i) > distance(series, found))
			found = i;
	return found;
}

static uint64_t least_that_matters(const struct kt_vitals *vitals, const struct kt_series *series)
{
	const struct kt_series *total = kt_vitals_find(vitals, "total", NULL);

	if (series->sign->unit != KIB)
		return series->sign->least;
	return total ? kt_last_point(total)->value / MOVED_PART : 0;
}

static bool is_current(const struct kt_vitals *vitals, const struct kt_series *series)
{
	uint64_t age = kt_vitals_time(vitals, 0) - kt_last_point(series)->time;

	/* A disk that has stopped has no more latencies. */
	return !age || (*series->name && age < CENSUS_AGE &&
			(series->sign->unit == KIB || series->sign->unit == MICROSECONDS));
}

/*
 * Look ever further back, until the figure has moved enough and had been steady before. So a leak
 * of the last minutes is not dated from the boot, when all memory was free.
 */
bool kt_series_trend(const struct kt_vitals *vitals, const struct kt_series *series,
		     struct kt_trend *trend)
{
	uint64_t least = series ? least_that_matters(vitals, series) : 0, window = FIRST_WINDOW;
	uint64_t span, moved, near;
	size_t from, start;

	if (!least || !is_current(vitals, series))
		return false;
	span = kt_last_point(series)->time - point_at(series, 0)->time;
	for (;; window *= 4) {
		from = farthest_in(series, window);
		moved = distance(series, from);
		if (window >= span || window > UINT64_MAX / 16 ||
		    (moved >= least &&
		     distance(series, farthest_in(series, 4 * window)) < moved + moved / 4))
			break;
	}
	*trend = (struct kt_trend){ point_at(series, from)->value,
				    kt_last_point(series)->value, 0 };
	if (moved < least || (series->sign->unit > PERCENT && trend->to < 4 * trend->from))
		return false;
	/* Only a size is steady enough for a small step to mark the start. */
	near = series->sign->unit == KIB ? moved - moved / 20 : moved - moved / 4;
	for (start = series->points->len - 1; distance(series, start) < near; start--)
		;
	trend->since = point_at(series, start)->time;
	return true;
}

char *kt_series_label(const struct kt_series *series)
{
	return g_strconcat(series->sign->before, series->name, series->sign->after, NULL);
}

char *kt_series_value_text(const struct kt_series *series, uint64_t value)
{
	switch (series->sign->unit) {
	case KIB:
		return kt_mib_text(value);
	case MICROSECONDS:
		return value ? ktrace_duration_text(1000 * value) : g_strdup("under 1 ms");
	default:
		return g_strdup_printf("%" PRIu64 "%s", value, series->sign->unit == PERCENT ? "%" :
				       series->sign->unit == RATE ? " a second" : "");
	}
}

/* Each column has the highest figure of its time, and is blank if there is none. */
static char *sparkline(const struct kt_series *series, uint64_t start, uint64_t end)
{
	static const char *const bars[] = {
		"\u2581", "\u2582", "\u2583", "\u2584", "\u2585", "\u2586", "\u2587", "\u2588",
	};
	size_t first = first_since(series, start), count = series->points->len - first;
	size_t columns = CLAMP(MIN(count, (end - start) / KT_SECOND), 1, MAX_COLUMNS);
	uint64_t highest[MAX_COLUMNS] = { 0 }, top = 1, width = (end - start) / columns + 1;
	GString *line = g_string_new(NULL);
	bool filled[MAX_COLUMNS] = { false };

	for (size_t i = first; i < series->points->len; i++) {
		const struct kt_point *point = point_at(series, i);
		size_t column = MIN((point->time - start) / width, columns - 1);

		highest[column] = MAX(highest[column], point->value);
		filled[column] = true;
		top = MAX(top, point->value);
	}
	for (size_t i = 0; i < columns; i++)
		g_string_append(line, filled[i] ? bars[(7 * highest[i] + top / 2) / top] : " ");
	return g_string_free(line, false);
}

static void add_row(struct ktrace_table *table, const struct kt_series *series,
		    const struct kt_trend *trend, uint64_t end)
{
	static const char *const units[] = {
		[KIB] = "bytes", [PERCENT] = "percent", [COUNT] = "count", [RATE] = "per second",
		[MICROSECONDS] = "microseconds",
	};
	uint64_t age = end - MIN(trend->since, end);
	uint64_t start = MAX(trend->since - MIN(MAX(age, FIRST_WINDOW), trend->since),
			     point_at(series, 0)->time);
	g_autofree char *label = kt_series_label(series), *line = sparkline(series, start, end);
	g_autofree char *from = kt_series_value_text(series, trend->from);
	g_autofree char *to = kt_series_value_text(series, trend->to);
	g_autofree char *text = g_strdup_printf("from %s to %s", from, to);

	kt_table_add_row(table);
	kt_put_text(table, "name", label);
	kt_put_text(table, "sparkline", line);
	kt_put(table, "span_ns", KTRACE_COLUMN_DURATION, end - start);
	kt_put(table, "since_ns", KTRACE_COLUMN_DURATION, age);
	kt_put_text(table, "text", text);
	kt_put_text(table, "key", series->key);
	kt_put_number(table, "from", trend->from);
	kt_put_number(table, "to", trend->to);
	kt_put_text(table, "unit", units[series->sign->unit]);
}

struct ktrace_table *kt_vitals_table(const struct kt_vitals *vitals, uint64_t end)
{
	struct ktrace_table *table = kt_table_new("vital");
	struct kt_trend trend;

	for (size_t i = 0; i < G_N_ELEMENTS(signs); i++) {
		for (unsigned int k = 0; k < vitals->series->len; k++) {
			const struct kt_series *series = vitals->series->pdata[k];

			if (series->sign == &signs[i] && kt_series_trend(vitals, series, &trend))
				add_row(table, series, &trend, MAX(end, kt_vitals_time(vitals, 0)));
		}
	}
	return table;
}
