// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "listing.h"

struct probe_totals {
	struct ktrace_counters counters;
	unsigned int count, armed, disarmed;
};

static struct probe_totals add_up_probes(const struct overview *overview)
{
	const struct ktrace_probe_entry *probe;
	struct probe_totals totals = {};

	ktrace_for_each_entry(probe, overview->inventory, KTRACE_ENTRY_PROBE) {
		if (probe->state == KTRACE_STATE_DELETED)
			continue;
		totals.count++;
		if (probe_is_disarmed(probe))
			totals.disarmed++;
		else if (probe->state == KTRACE_STATE_ARMED)
			totals.armed++;
		ktrace_counters_add(&totals.counters, &probe->counters);
	}
	return totals;
}

static void print_json(const struct overview *overview, const struct probe_totals *totals)
{
	json_object *object = json_object_new_object(), *buffers = json_object_new_array();
	const struct ktrace_buffer_entry *buffer;

	json_put_string(object, "kernel", ktrace_inventory_header(overview->inventory)->release);
	json_put_number(object, "probes", totals->count);
	json_put_number(object, "armed", totals->armed);
	json_put_number(object, "disarmed", totals->disarmed);
	probe_counters_json(object, &totals->counters);
	ktrace_for_each_entry(buffer, overview->inventory, KTRACE_ENTRY_BUFFER)
		json_object_array_add(buffers, buffer_json(overview, buffer));
	json_object_object_add(object, "buffers", buffers);
	json_print(object);
}

static void print_text(const struct overview *overview, const struct probe_totals *totals)
{
	const struct ktrace_counters *sum = &totals->counters;

	printf("kernel  %s\n", ktrace_inventory_header(overview->inventory)->release);
	printf("probes  %u, %u armed", totals->count, totals->armed);
	if (totals->disarmed)
		printf(", %u disarmed", totals->disarmed);
	printf("\nhits    %llu: %llu recorded, %llu filtered, %" PRIu64 " dropped", sum->hits,
	       sum->recorded, sum->filtered, probe_dropped(sum));
	if (probe_dropped(sum))
		printf(" (%llu full, %llu stopped, %llu recursion, %llu no ring, %llu missed)",
		       sum->full, sum->stopped, sum->recursion, sum->no_ring, sum->missed);
	printf("\n\n");
	buffers_print(overview);
}

/* What keeps probes from firing, or new ones from being added. */
static void warn_of_obstacles(const struct overview *overview, const struct probe_totals *totals)
{
	const struct ktrace_probe_entry *probe;
	char *value = NULL;

	ktrace_for_each_entry(probe, overview->inventory, KTRACE_ENTRY_PROBE)
		warn_if_probe_failed(probe);
	if (totals->disarmed)
		warn_of_disarmed_kprobes();
	else
		warn_if_kprobes_disarmed();
	if (g_file_get_contents("/proc/sys/kernel/kptr_restrict", &value, NULL, NULL) &&
	    *value == '2')
		note("warning: sysctl kernel.kptr_restrict=2 hides the kernel's symbols: probes go on recording, but none can be added, and addresses in vmlinux stay unnamed");
	g_free(value);
}

static int run_status(int argc, char **argv)
{
	bool json = listing_options(argc, argv);
	struct probe_totals totals;
	struct overview overview;

	operands(argc, argv, 0, 0, NULL);
	if (overview_get(&overview))
		return EXIT_FAILURE;
	totals = add_up_probes(&overview);
	if (json)
		print_json(&overview, &totals);
	else
		print_text(&overview, &totals);
	warn_of_obstacles(&overview, &totals);
	overview_free(&overview);
	return EXIT_SUCCESS;
}

const struct command cmd_status = {
	.name = "status",
	.summary = "show what is being recorded, and what was lost",
	.help = "Usage: ktracectl status [OPTION]\n"
		"\n"
		LISTING_HELP
		"\n"
		"Example:\n"
		"  ktracectl status\n",
	.run = run_status,
};
