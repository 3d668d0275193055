// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "blackbox/recording.h"
#include "history.h"
#include "linux/stopped.h"

/* A module that was loaded, or a disk that was tuned, longer ago is no news. */
#define NEWS		(3600 * KT_SECOND)

const char *kt_age_text(struct kt_inquiry *inquiry, uint64_t time)
{
	uint64_t end = inquiry->recording->end;

	return kt_text(inquiry, "%s before", kt_duration(inquiry, end - MIN(time, end)));
}

static void tell_change(struct kt_finding *finding, const struct kt_change *change)
{
	g_autofree char *text = kt_change_text(change);

	kt_came_about(finding, "%s: %s%s", kt_age_text(finding->inquiry, change->time), text,
		      change->may_be_undone ? "; but later changes may have been lost" : "");
}

static bool is_about(const struct kt_change *change, const char *object)
{
	size_t length = strlen(change->object), own = strlen(object);

	if (g_str_has_suffix(object, "/"))
		return strstr(change->object, object);
	return g_str_has_suffix(change->object, object) &&
	       (length == own || *object == '/' || change->object[length - own - 1] == '/');
}

/* NULL also if the name fits two objects, as one of a cgroup may. */
static const struct kt_change *last_change(const struct kt_recording *recording, const char *kind,
					   const char *object, const char *value)
{
	const struct kt_change *found = NULL;

	for (unsigned int i = recording && object ? recording->changes.all->len : 0; i--;) {
		const struct kt_change *change = kt_change_at(&recording->changes, i);

		if (change->error || strcmp(change->kind, kind) != 0 || !is_about(change, object) ||
		    (value && g_strcmp0(change->value, value) != 0))
			continue;
		if (found && !g_str_has_suffix(object, "/") &&
		    strcmp(found->object, change->object) != 0)
			return NULL;
		found = found ?: change;
	}
	return found;
}

void kt_blame_change(struct kt_finding *finding, const char *kind, const char *object,
		     const char *value)
{
	const struct kt_recording *recording = finding->inquiry->recording;
	const struct kt_change *change = last_change(recording, kind, object, value);

	if (change && (change->time + NEWS > recording->end ||
		       (strcmp(kind, "load") != 0 && !g_str_has_suffix(object, "/"))))
		tell_change(finding, change);
}

void kt_blame_cgroup_file(struct kt_finding *finding, const char *cgroup, const char *file)
{
	if (cgroup)
		kt_blame_change(finding, "write",
				kt_text(finding->inquiry, "%s/%s", cgroup, file), NULL);
}

void kt_blame_policy(struct kt_finding *finding, uint32_t tid)
{
	kt_blame_change(finding, "policy", kt_text(finding->inquiry, "%u", tid), NULL);
	kt_blame_change(finding, "write", "/kernel/sched_rt_runtime_us", "-1");
}

static void blame_last_write(struct kt_finding *finding, uint32_t tid)
{
	const struct kt_recording *recording = finding->inquiry->recording;
	const struct kt_change *change =
		recording ? kt_last_change_of(&recording->changes, tid) : NULL;

	if (change && !change->error && !change->may_be_undone && !strcmp(change->kind, "write"))
		tell_change(finding, change);
}

void kt_blame_call_path(struct kt_finding *finding, const struct ktrace_chain *chain,
			uint32_t first, uint32_t end, uint32_t tid)
{
	static const char *const writers[] = {
		"sysfs_kf_write", "cgroup_file_write", "proc_sys_call_handler", NULL,
	};
	const char *module = NULL;
	bool in_writer = false;

	for (uint32_t i = first; i < end; i++) {
		in_writer |= kt_is_one_of(chain->frames[i]->symbol, writers);
		/* The handler of sysctls also serves reads. */
		if (in_writer && !g_strcmp0(chain->frames[i]->symbol, "vfs_write"))
			blame_last_write(finding, tid);
		if (!module && *chain->frames[i]->module)
			module = chain->frames[i]->module;
	}
	kt_blame_change(finding, "load", module, NULL);
}

void kt_tell_growth(struct kt_finding *finding, const char *sign, const char *name)
{
	struct kt_inquiry *inquiry = finding->inquiry;
	const struct kt_vitals *vitals = inquiry->recording ? &inquiry->recording->vitals : NULL;
	const struct kt_series *series = vitals ? kt_vitals_find(vitals, sign, name) : NULL;
	struct kt_trend trend;

	if (series && kt_series_trend(vitals, series, &trend))
		kt_came_about(finding, "since %s: %s grew from %s to %s",
			      kt_age_text(inquiry, trend.since),
			      (char *)kt_keep(inquiry, kt_series_label(series)),
			      (char *)kt_keep(inquiry, kt_series_value_text(series, trend.from)),
			      (char *)kt_keep(inquiry, kt_series_value_text(series, trend.to)));
}

const char *kt_most_grown_class(const struct kt_recording *recording, uint64_t *most)
{
	static const char *const classes[] = {
		"anon", "dirty", "shmem", "slab", "vmalloc", "stacks", "pagetables", "percpu",
		"hugetlb", "other",
	};
	const char *found = NULL;
	struct kt_trend trend;

	*most = 0;
	for (size_t i = 0; recording && i < G_N_ELEMENTS(classes); i++) {
		if (!kt_series_trend(&recording->vitals,
				     kt_vitals_find(&recording->vitals, classes[i], NULL),
				     &trend) ||
		    trend.to - trend.from <= *most)
			continue;
		*most = trend.to - trend.from;
		found = classes[i];
	}
	return found;
}

void kt_tell_memory_growth(struct kt_finding *finding)
{
	uint64_t growth;
	const char *found = kt_most_grown_class(finding->inquiry->recording, &growth);

	if (found)
		kt_tell_growth(finding, found, NULL);
}

uint64_t kt_disk_stuck_since(const struct kt_recording *recording, const char *disk)
{
	const struct kt_vitals *vitals = &recording->vitals;
	const struct kt_series *done = kt_vitals_find(vitals, "done", disk);
	const struct kt_series *in_flight = kt_vitals_find(vitals, "inflight", disk);
	uint64_t since = 0, time;

	for (unsigned int back = 0; (time = kt_vitals_time(vitals, back)); back++) {
		if (kt_series_at(done, time, 1) || !kt_series_at(in_flight, time, 0))
			break;
		since = time;
	}
	return since;
}

void kt_tell_disk_history(struct kt_finding *finding, const char *disk)
{
	struct kt_inquiry *inquiry = finding->inquiry;
	const struct kt_io_errors *errors;
	uint64_t since;

	if (!inquiry->recording)
		return;
	kt_blame_change(finding, "unplug", disk, NULL);
	kt_blame_change(finding, "write", kt_text(inquiry, "/%s/queue/", disk), NULL);
	kt_blame_change(finding, "write", kt_text(inquiry, "/block/%s/device/", disk), NULL);
	kt_tell_growth(finding, "latency", disk);
	errors = g_hash_table_lookup(inquiry->recording->io_errors, disk);
	if (errors)
		kt_came_about(finding, "since %s: %s failed %s%u request%s, the last %s",
			      kt_age_text(inquiry, g_array_index(errors->times, uint64_t, 0)), disk,
			      errors->times->len > 1 ? "at least " : "", errors->times->len,
			      errors->times->len > 1 ? "s" : "",
			      kt_age_text(inquiry, g_array_index(errors->times, uint64_t,
								 errors->times->len - 1)));
	since = kt_disk_stuck_since(inquiry->recording, disk);
	if (since)
		kt_came_about(finding, "since %s: %s completed no request",
			      kt_age_text(inquiry, since), disk);
}
