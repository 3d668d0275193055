// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "listing.h"

struct probe_totals {
	struct ktrace_counters counters;
	unsigned int count, armed;
};

static struct probe_totals add_up_probes(const struct overview *overview)
{
	const struct ktrace_probe_entry *probe;
	struct probe_totals totals = {};

	ktrace_for_each_entry(probe, overview->inventory, KTRACE_ENTRY_PROBE) {
		if (probe->state == KTRACE_STATE_DELETED)
			continue;
		totals.count++;
		totals.armed += probe->state == KTRACE_STATE_ARMED;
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
	printf("probes  %u, %u armed\n", totals->count, totals->armed);
	printf("hits    %llu: %llu recorded, %llu filtered, %" PRIu64 " dropped", sum->hits,
	       sum->recorded, sum->filtered, probe_dropped(sum));
	if (probe_dropped(sum))
		printf(" (%llu full, %llu stopped, %llu recursion, %llu no ring, %llu missed)",
		       sum->full, sum->stopped, sum->recursion, sum->no_ring, sum->missed);
	printf("\n\n");
	buffers_print(overview);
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
	overview_free(&overview);
	warn_if_kprobes_disarmed();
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
