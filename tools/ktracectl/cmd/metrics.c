// SPDX-License-Identifier: GPL-2.0-only
/* The recorder's health, its blindness, its cost and its incidents, for Prometheus. */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <ktrace/version.h>
#include <libktrace/blackbox.h>

#include "buffer_list.h"
#include "metrics.h"
#include "probe_list.h"

#define INCIDENTS	"/var/lib/ktrace/incidents/[0-9]*"

/* A metric whose name ends in _total is a counter. */
static void describe(const char *name, const char *help)
{
	printf("# HELP ktrace_%s %s\n# TYPE ktrace_%s %s\n", name, help, name,
	       g_str_has_suffix(name, "_total") ? "counter" : "gauge");
}

static void put_metric(const char *name, const char *help, double value)
{
	describe(name, help);
	printf("ktrace_%s %.15g\n", name, value);
}

static double blind_now(const struct overview *overview, const struct ktrace_buffer_info *buffer)
{
	return ktrace_span_lasts(buffer_totals(overview, buffer).blindness.last, ktrace_now());
}

static double blind_lately(const struct overview *overview, const struct ktrace_buffer_info *buffer)
{
	uint64_t now = ktrace_now();

	return ktrace_blindness_of(overview->inventory, buffer->id, now - MIN(now, RECENT_NS),
				   now).time / 1e9;
}

static double history(const struct overview *overview, const struct ktrace_buffer_info *buffer)
{
	return buffer_totals(overview, buffer).history_ns / 1e9;
}

static double recorded(const struct overview *overview, const struct ktrace_buffer_info *buffer)
{
	return buffer_totals(overview, buffer).recorded;
}

static double discarded(const struct overview *overview, const struct ktrace_buffer_info *buffer)
{
	return buffer_totals(overview, buffer).discarded;
}

static double persistent(const struct overview *overview, const struct ktrace_buffer_info *buffer)
{
	return !!(buffer->state & KTRACE_BUFFER_PERSISTENT);
}

/* The module allows no character in a buffer's name that a label would have to escape. */
static void put_buffers(const struct overview *overview)
{
	static const struct {
		const char *name, *help;
		double (*value)(const struct overview *overview,
				const struct ktrace_buffer_info *buffer);
	} metrics[] = {
		{ "buffer_blind", "Whether the buffer, or one of its probes, cannot record now.",
		  blind_now },
		{ "buffer_blind_seconds", "For how much of the last 10 minutes it could not.",
		  blind_lately },
		{ "buffer_history_seconds", "How far back the buffer has all events.", history },
		{ "buffer_persistent", "Whether the buffer outlasts a reset.", persistent },
		{ "buffer_recorded_total", "Events that were written to the buffer.", recorded },
		{ "buffer_discarded_total", "Events for which the buffer had no room.", discarded },
	};
	const struct ktrace_buffer_info *buffer;

	for (size_t i = 0; i < G_N_ELEMENTS(metrics); i++) {
		describe(metrics[i].name, metrics[i].help);
		ktrace_for_each_buffer(buffer, overview->inventory)
			printf("ktrace_%s{buffer=\"%s\"} %.15g\n", metrics[i].name, buffer->name,
			       metrics[i].value(overview, buffer));
	}
}

static void put_probes(const struct overview *overview)
{
	unsigned int armed = 0, failed = 0, throttled = 0;
	const struct ktrace_probe_info *probe;
	double share = 0;

	ktrace_for_each_probe(probe, overview->inventory) {
		armed += probe->state == KTRACE_STATE_ARMED && !probe_is_disarmed(probe);
		failed += probe_is_disarmed(probe) ||
			  (probe->error && probe->state != KTRACE_STATE_DELETED);
	}
	for (int i = 0; i < overview->nr_costs; i++) {
		share += (double)overview->costs[i].spent / MAX(overview->costs[i].period, 1);
		throttled += !!overview->costs[i].throttle;
	}
	put_metric("probes_armed", "Probes that are in place.", armed);
	put_metric("probes_failed", "Probes that should be in place, and are not.", failed);
	put_metric("probes_throttled", "Probes that the budget holds back.", throttled);
	put_metric("cost_ratio", "The share of one CPU that all probes have taken of late.", share);
	put_metric("budget_ratio", "The share of each CPU that they may take, or 0 for no limit.",
		   overview->budget / 1e6);
}

/* Their folders are numbered from 1, and only the oldest are ever removed. */
static void put_incidents(void)
{
	uint64_t count = 0;
	struct stat last = { 0 };
	glob_t found = { 0 };

	if (!glob(INCIDENTS, 0, NULL, &found)) {
		const char *newest = found.gl_pathv[found.gl_pathc - 1];

		count = g_ascii_strtoull(strrchr(newest, '/') + 1, NULL, 10);
		stat(newest, &last);
	}
	globfree(&found);
	put_metric("incidents_total", "Incidents that ktrace-watch has saved.", count);
	if (last.st_mtime)
		put_metric("last_incident_timestamp_seconds", "When it saved the last.",
			   last.st_mtime);
}

int print_metrics(void)
{
	g_autofree char *loaded = NULL;
	struct overview overview;
	bool is_up = !overview_get(&overview);
	uint64_t age;

	/* Someone who may not ask must not be told that the recorder is down. */
	if (!is_up && errno == EPERM)
		return fail_library();
	if (!is_up)
		note("%s", ktrace_error());
	put_metric("up", "Whether the module is loaded, and answers.", is_up);
	describe("build_info", "The version of ktracectl.");
	puts("ktrace_build_info{version=\"" KTRACE_VERSION "\"} 1");
	g_file_get_contents("/sys/kernel/kexec_crash_loaded", &loaded, NULL, NULL);
	put_metric("crash_kernel_loaded", "Whether a panic would make a dump.",
		   loaded && *loaded == '1');
	put_incidents();
	if (!is_up)
		return EXIT_SUCCESS;
	put_probes(&overview);
	put_buffers(&overview);
	if (!ktrace_vitals_age(&age))
		put_metric("vitals_age_seconds", "The age of the last sample of the vital signs.",
			   MIN(age, ktrace_now()) / 1e9);
	overview_free(&overview);
	return EXIT_SUCCESS;
}
