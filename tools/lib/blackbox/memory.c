// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "memory.h"

/* Such as /kubepods/burstable/POD. */
#define CGROUP_DEPTH	3

/* @key starts with the end of the line before. */
static uint64_t figure(const char *meminfo, const char *key)
{
	const char *line = strstr(meminfo, key);
	uint64_t kib = 0;

	if (line)
		kt_scan_counts(line + strlen(key), &kib, 1);
	return kib;
}

static uint64_t less(uint64_t whole, uint64_t part)
{
	return whole - MIN(whole, part);
}

struct kt_memory_level kt_sample_memory(GString *sample, const char *meminfo)
{
	uint64_t shmem = figure(meminfo, "\nShmem:"), stacks = figure(meminfo, "\nKernelStack:");
	uint64_t files = figure(meminfo, "\nCached:") + figure(meminfo, "\nBuffers:");
	uint64_t dirty = figure(meminfo, "\nDirty:") + figure(meminfo, "\nWriteback:");
	const struct kt_memory_level level = {
		figure(meminfo, "MemTotal:"), figure(meminfo, "\nMemAvailable:"),
	};
	const struct {
		const char *sign;
		uint64_t kib;
	} classes[] = {
		{ "anon", figure(meminfo, "\nAnonPages:") },
		{ "cache", less(files, shmem + dirty) },
		{ "dirty", dirty },
		{ "shmem", shmem },
		{ "slab", figure(meminfo, "\nSUnreclaim:") },
		{ "reclaimable", figure(meminfo, "\nKReclaimable:") },
		{ "vmalloc", less(figure(meminfo, "\nVmallocUsed:"), stacks) },
		{ "stacks", stacks },
		{ "pagetables", figure(meminfo, "\nPageTables:") },
		{ "percpu", figure(meminfo, "\nPercpu:") },
		{ "hugetlb", figure(meminfo, "\nHugetlb:") },
	};
	uint64_t other = less(level.total, figure(meminfo, "\nMemFree:"));

	if (!level.total)
		return level;
	kt_sample_add(sample, "total", NULL, level.total);
	kt_sample_add(sample, "available", NULL, level.available);
	for (size_t i = 0; i < G_N_ELEMENTS(classes); i++) {
		kt_sample_add(sample, classes[i].sign, NULL, classes[i].kib);
		other = less(other, classes[i].kib);
	}
	kt_sample_add(sample, "other", NULL, other);
	kt_sample_add(sample, "swap", NULL,
		      less(figure(meminfo, "\nSwapTotal:"), figure(meminfo, "\nSwapFree:")));
	return level;
}

static uint64_t kib_of_pages(uint64_t pages)
{
	return pages * (sysconf(_SC_PAGESIZE) >> 10);
}

/* A line is "NAME ACTIVE OBJECTS SIZE PER_SLAB PAGES : tunables ... : slabdata ACTIVE SLABS". */
static void add_slab_caches(GString *sample, GString *buffer)
{
	char *rest = kt_read_text_at(AT_FDCWD, "/proc/slabinfo", buffer);
	struct kt_leaders leaders = { 0 };

	for (char *line; (line = strsep(&rest, "\n"));) {
		const char *name = strsep(&line, " "),
			   *data = line ? strstr(line, "slabdata") : NULL;
		uint64_t shape[5], slabs[2];

		if (!data)
			continue;
		kt_scan_counts(line, shape, G_N_ELEMENTS(shape));
		kt_scan_counts(data + strlen("slabdata"), slabs, G_N_ELEMENTS(slabs));
		kt_leaders_offer(&leaders, name, kib_of_pages(shape[4] * slabs[1]));
	}
	kt_sample_add_leaders(sample, "slab", &leaders);
}

/* Unlike most files of a process, statm and comm wait for none of its locks. */
static void add_processes(GString *sample, GString *buffer)
{
	struct kt_leaders leaders = { 0 };
	DIR *proc = opendir("/proc");
	char text[PATH_MAX];

	if (!proc)
		return;
	for (const struct dirent *entry; (entry = readdir(proc));) {
		uint64_t pages[3];

		if (!g_ascii_isdigit(*entry->d_name))
			continue;
		g_snprintf(text, sizeof(text), "%s/statm", entry->d_name);
		kt_scan_counts(kt_read_text_at(dirfd(proc), text, buffer), pages,
			       G_N_ELEMENTS(pages));
		kt_leaders_offer(&leaders, entry->d_name, kib_of_pages(less(pages[1], pages[2])));
	}
	for (size_t i = 0; i < KT_MAX_LEADERS && leaders.best[i].value; i++) {
		const char *comm;

		g_snprintf(text, sizeof(text), "%s/comm", leaders.best[i].name);
		comm = g_strchomp(kt_read_text_at(dirfd(proc), text, buffer));
		g_snprintf(text, sizeof(text), "%.15s:%s", comm, leaders.best[i].name);
		if (*comm)
			kt_sample_add(sample, "process", text, leaders.best[i].value);
	}
	closedir(proc);
}

/* Offer the deepest cgroups under @name, which @path leads to. Returns true if there are any. */
static bool offer_cgroups(struct kt_leaders *leaders, int parent, const char *name, GString *path,
			  GString *buffer, int depth)
{
	int fd = depth ? openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
	DIR *folder = fd < 0 ? NULL : fdopendir(fd);
	size_t length = path->len;
	bool any = false;

	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		char file[NAME_MAX + sizeof("/memory.current")];
		uint64_t bytes;

		if (entry->d_type != DT_DIR || *entry->d_name == '.')
			continue;
		g_snprintf(file, sizeof(file), "%s/memory.current", entry->d_name);
		kt_scan_counts(kt_read_text_at(fd, file, buffer), &bytes, 1);
		if (bytes >> 10 <= leaders->best[KT_MAX_LEADERS - 1].value)
			continue;
		any = true;
		g_string_append_printf(path, "/%s", entry->d_name);
		if (!offer_cgroups(leaders, fd, entry->d_name, path, buffer, depth - 1))
			kt_leaders_offer(leaders, path->str, bytes >> 10);
		g_string_truncate(path, length);
	}
	if (folder)
		closedir(folder);
	else if (fd >= 0)
		close(fd);
	return any;
}

void kt_sample_consumers(GString *sample, GString *buffer)
{
	g_autoptr(GString) path = g_string_new(NULL);
	struct kt_leaders cgroups = { 0 };

	add_slab_caches(sample, buffer);
	add_processes(sample, buffer);
	offer_cgroups(&cgroups, AT_FDCWD, "/sys/fs/cgroup", path, buffer, CGROUP_DEPTH);
	kt_sample_add_leaders(sample, "cgroup", &cgroups);
}
