// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <libktrace/trace.h>

#include "counters.h"
#include "scan.h"

#define NSEC_PER_MSEC	1000000
#define NR_PRESSURES	(KT_NR_PROC_FILES - KT_PROC_CPU_PRESSURE)
/* Less of a CPU's time in the kernel, and fewer interrupts a second, are not worth a name. */
#define BUSY_PERCENT	50
#define BUSY_IRQ_RATE	100
#define MAX_SILENT	4
/* In a shorter time, a CPU that is well may have had no tick counted. */
#define MIN_SILENCE_MS	500

/* The columns of /proc/stat. */
enum { USER, NICE, SYSTEM, IDLE, IOWAIT, IRQ, SOFTIRQ, STEAL, NR_TIMES };
/* Those of /proc/diskstats that matter. */
enum {
	READS = 0, READ_MS = 3, WRITES = 4, WRITE_MS = 7, IN_FLIGHT = 8, DISCARDS = 11,
	DISCARD_MS = 14, FLUSHES = 15, FLUSH_MS = 16, NR_DISK_COUNTS
};

struct times {
	uint64_t ticks[NR_TIMES];
};

struct disk {
	char name[KT_MAX_SIGN_NAME];
	uint64_t done, busy_ms, in_flight;
};

struct kt_counters {
	uint64_t time;
	struct times all;
	GArray *cpus;		/* struct times, by number; zeros for one that is offline */
	GArray *irqs;		/* the sum of all, and then the count of each by number */
	uint64_t runnable, iowaiting;
	uint64_t stalled_us[NR_PRESSURES];	/* UINT64_MAX if the kernel has no PSI */
	GHashTable *disks;	/* by name, those that have ever been used */
};

static void read_irqs(GArray *irqs, const char *line)
{
	for (uint64_t count; *line == ' '; line += 1 + strcspn(line + 1, " ")) {
		kt_scan_counts(line, &count, 1);
		g_array_append_val(irqs, count);
	}
}

static void read_stat(struct kt_counters *counters, char *rest)
{
	for (const char *line; (line = strsep(&rest, "\n"));) {
		uint64_t cpu;

		if (kt_scan(&line, "cpu ")) {
			kt_scan_counts(line, counters->all.ticks, NR_TIMES);
		} else if (kt_scan(&line, "cpu") && kt_scan_number(&line, &cpu)) {
			g_array_set_size(counters->cpus, cpu + 1);
			kt_scan_counts(line, g_array_index(counters->cpus, struct times, cpu).ticks,
				       NR_TIMES);
		} else if (kt_scan(&line, "intr")) {
			read_irqs(counters->irqs, line);
		} else if (kt_scan(&line, "procs_running")) {
			kt_scan_counts(line, &counters->runnable, 1);
		} else if (kt_scan(&line, "procs_blocked")) {
			kt_scan_counts(line, &counters->iowaiting, 1);
		}
	}
}

static void read_disks(GHashTable *disks, char *rest)
{
	for (const char *line; (line = strsep(&rest, "\n"));) {
		const char *name = line + strspn(line, " 0123456789");
		size_t length = strcspn(name, " ");
		uint64_t counts[NR_DISK_COUNTS];
		struct disk *disk;

		kt_scan_counts(name + length, counts, NR_DISK_COUNTS);
		if (!counts[READS] && !counts[WRITES] && !counts[IN_FLIGHT])
			continue;
		disk = g_new(struct disk, 1);
		*disk = (struct disk){
			.done = counts[READS] + counts[WRITES] + counts[DISCARDS] + counts[FLUSHES],
			.busy_ms = counts[READ_MS] + counts[WRITE_MS] + counts[DISCARD_MS] +
				   counts[FLUSH_MS],
			.in_flight = counts[IN_FLIGHT],
		};
		g_strlcpy(disk->name, name, MIN(length + 1, sizeof(disk->name)));
		g_hash_table_replace(disks, disk->name, disk);
	}
}

struct kt_counters *kt_counters_read(const int *files, GString *buffer)
{
	struct kt_counters *counters = g_rc_box_new0(struct kt_counters);

	counters->time = ktrace_now();
	counters->cpus = g_array_new(false, true, sizeof(struct times));
	counters->irqs = g_array_new(false, true, sizeof(uint64_t));
	counters->disks = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	read_stat(counters, kt_reread(files[KT_PROC_STAT], buffer));
	read_disks(counters->disks, kt_reread(files[KT_PROC_DISKSTATS], buffer));
	for (int i = 0; i < NR_PRESSURES; i++) {
		const char *total = strstr(kt_reread(files[KT_PROC_CPU_PRESSURE + i], buffer), "total=");

		counters->stalled_us[i] = UINT64_MAX;
		if (total)
			kt_scan_counts(total + strlen("total="), &counters->stalled_us[i], 1);
	}
	return counters;
}

struct kt_counters *kt_counters_ref(struct kt_counters *counters)
{
	return g_rc_box_acquire(counters);
}

static void clear_counters(void *data)
{
	struct kt_counters *counters = data;

	g_array_unref(counters->cpus);
	g_array_unref(counters->irqs);
	g_hash_table_destroy(counters->disks);
}

void kt_counters_unref(struct kt_counters *counters)
{
	g_rc_box_release_full(counters, clear_counters);
}

/* Some counts can step back, as iowait does. */
static uint64_t growth(uint64_t before, uint64_t now)
{
	return now - MIN(before, now);
}

/* Fill @spent with each growth, and return their sum. */
static uint64_t time_spent(const struct times *before, const struct times *now, uint64_t *spent)
{
	uint64_t sum = 0;

	for (int i = 0; i < NR_TIMES; i++) {
		spent[i] = growth(before->ticks[i], now->ticks[i]);
		sum += spent[i];
	}
	return sum;
}

static void add_times(GString *sample, const struct kt_counters *before,
		      const struct kt_counters *now)
{
	uint64_t spent[NR_TIMES], sum = time_spent(&before->all, &now->all, spent);

	if (!sum)
		return;
	kt_sample_add(sample, "busy", NULL,
		      100 * (sum - spent[IDLE] - spent[IOWAIT] - spent[STEAL]) / sum);
	kt_sample_add(sample, "system", NULL, 100 * spent[SYSTEM] / sum);
	kt_sample_add(sample, "irqtime", NULL, 100 * (spent[IRQ] + spent[SOFTIRQ]) / sum);
	kt_sample_add(sample, "steal", NULL, 100 * spent[STEAL] / sum);
}

/* The time of a busy CPU is counted by its own timer interrupt, and that of an idle one is not. */
static void add_cpus(GString *sample, const struct kt_counters *before,
		     const struct kt_counters *now, uint64_t ms)
{
	static const struct times offline;
	struct kt_leaders leaders = { 0 };
	unsigned int silent = 0;

	for (unsigned int cpu = 0; cpu < MIN(before->cpus->len, now->cpus->len); cpu++) {
		const struct times *first = &g_array_index(before->cpus, struct times, cpu);
		const struct times *second = &g_array_index(now->cpus, struct times, cpu);
		uint64_t spent[NR_TIMES], sum = time_spent(first, second, spent);
		uint64_t percent =
			100 * (spent[SYSTEM] + spent[IRQ] + spent[SOFTIRQ]) / MAX(sum, 1);
		char name[sizeof("4294967295")];

		if ((sum && percent < BUSY_PERCENT) || !memcmp(first, &offline, sizeof(offline)) ||
		    !memcmp(second, &offline, sizeof(offline)))
			continue;
		g_snprintf(name, sizeof(name), "%u", cpu);
		kt_leaders_offer(&leaders, name, percent);
		if (!sum && ms >= MIN_SILENCE_MS && silent++ < MAX_SILENT)
			kt_sample_add(sample, "silent", name, 1);
	}
	kt_sample_add_leaders(sample, "kernel", &leaders);
}

static void add_irqs(GString *sample, const struct kt_counters *before,
		     const struct kt_counters *now, uint64_t ms, GString *buffer)
{
	struct kt_leaders leaders = { 0 };
	char text[PATH_MAX];

	for (unsigned int i = 0; i < MIN(before->irqs->len, now->irqs->len); i++) {
		uint64_t rate = 1000 * growth(g_array_index(before->irqs, uint64_t, i),
					      g_array_index(now->irqs, uint64_t, i)) / ms;

		if (!i)
			kt_sample_add(sample, "irqs", NULL, rate);
		if (!i || rate < BUSY_IRQ_RATE)
			continue;
		g_snprintf(text, sizeof(text), "%u", i - 1);
		kt_leaders_offer(&leaders, text, rate);
	}
	for (size_t i = 0; i < KT_MAX_LEADERS && leaders.best[i].value; i++) {
		g_snprintf(text, sizeof(text), "/sys/kernel/irq/%s/actions", leaders.best[i].name);
		kt_read_text_at(AT_FDCWD, text, buffer);
		g_snprintf(text, sizeof(text), "%s:%.20s", leaders.best[i].name,
			   g_strchomp(buffer->str));
		kt_sample_add(sample, "irq", text, leaders.best[i].value);
	}
}

struct disk_figures {
	const char *name;
	uint64_t in_flight, done, latency_us;
};

/* One that completes nothing comes first, so that a sample that is cut keeps it. */
static int worst_first(const void *a, const void *b)
{
	const struct disk_figures *one = a, *other = b;

	if (!one->done != !other->done)
		return one->done ? 1 : -1;
	if (one->latency_us != other->latency_us)
		return one->latency_us < other->latency_us ? 1 : -1;
	return strcmp(one->name, other->name);
}

static bool is_whole_disk(const char *name)
{
	char path[PATH_MAX];

	g_snprintf(path, sizeof(path), "/sys/block/%s", name);
	g_strdelimit(path + strlen("/sys/block/"), "/", '!');
	return !access(path, F_OK);
}

static void add_disks(GString *sample, const struct kt_counters *before,
		      const struct kt_counters *now)
{
	static const struct disk unused;
	g_autoptr(GArray) active = g_array_new(false, false, sizeof(struct disk_figures));
	const struct disk *disk;
	GHashTableIter iter;

	g_hash_table_iter_init(&iter, now->disks);
	while (g_hash_table_iter_next(&iter, NULL, (void **)&disk)) {
		const struct disk *old = g_hash_table_lookup(before->disks, disk->name) ?: &unused;
		struct disk_figures one = { disk->name, disk->in_flight,
					    growth(old->done, disk->done), 0 };

		one.latency_us = 1000 * growth(old->busy_ms, disk->busy_ms) / MAX(one.done, 1);
		if ((one.done || one.in_flight) && is_whole_disk(disk->name))
			g_array_append_val(active, one);
	}
	g_array_sort(active, worst_first);
	for (unsigned int i = 0; i < active->len; i++) {
		const struct disk_figures *one = &g_array_index(active, struct disk_figures, i);

		kt_sample_add(sample, "done", one->name, one->done);
		kt_sample_add(sample, "inflight", one->name, one->in_flight);
		if (one->done)
			kt_sample_add(sample, "latency", one->name, one->latency_us);
	}
}

void kt_sample_counters(GString *sample, const struct kt_counters *before,
			const struct kt_counters *now, GString *buffer)
{
	static const char *const pressures[NR_PRESSURES] = { "psi_cpu", "psi_memory", "psi_io" };
	uint64_t ms = MAX(growth(before->time, now->time) / NSEC_PER_MSEC, 1);

	/* The sampler is one of those that run. */
	kt_sample_add(sample, "runnable", NULL, growth(1, now->runnable));
	kt_sample_add(sample, "iowaiting", NULL, now->iowaiting);
	for (int i = 0; i < NR_PRESSURES; i++)
		if (now->stalled_us[i] != UINT64_MAX)
			kt_sample_add(sample, pressures[i], NULL,
				      MIN(growth(before->stalled_us[i],
						 now->stalled_us[i]) / 10 / ms, 100));
	add_times(sample, before, now);
	add_cpus(sample, before, now, ms);
	add_irqs(sample, before, now, ms, buffer);
	add_disks(sample, before, now);
}
