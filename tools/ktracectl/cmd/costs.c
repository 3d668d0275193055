// SPDX-License-Identifier: GPL-2.0-only
/* What probes have cost of late, for 'status'. */
#include <inttypes.h>
#include <stdio.h>

#include "costs.h"

#define TOP	20

static double per_second(const struct ktrace_probe_cost *cost)
{
	return cost->hits * 1e9 / MAX(cost->period, 1);
}

static double share(const struct ktrace_probe_cost *cost)
{
	return (double)cost->spent / MAX(cost->period, 1);
}

static int dearest_first(const void *a, const void *b)
{
	const struct ktrace_probe_cost *left = a, *right = b;

	if (left->throttle != right->throttle)
		return (int)right->throttle - (int)left->throttle;
	return (share(left) < share(right)) - (share(left) > share(right));
}

void costs_sort(struct overview *overview)
{
	if (overview->nr_costs)
		qsort(overview->costs, overview->nr_costs, sizeof(*overview->costs), dearest_first);
}

static const char *throttle_name(uint32_t throttle)
{
	return throttle == KTRACE_THROTTLE_NONE ? "none" :
	       throttle == KTRACE_THROTTLE_COUNTED ? "throttled" : "unhooked";
}

/* NULL for one that was deleted or added between the two questions. */
static const struct ktrace_probe_info *probe_of(const struct overview *overview, int i)
{
	const struct ktrace_probe_info *probe = ktrace_inventory_probe(overview->inventory,
								       overview->costs[i].probe);

	return probe && probe->state != KTRACE_STATE_DELETED ? probe : NULL;
}

void put_costs_members(struct output *out, const struct overview *overview)
{
	json_number(out, "budget_ppm", overview->budget);
	json_open(out, "costs", '[');
	for (int i = 0; i < overview->nr_costs; i++) {
		const struct ktrace_probe_info *probe = probe_of(overview, i);
		const struct ktrace_probe_cost *cost = &overview->costs[i];

		if (!probe)
			continue;
		json_open(out, NULL, '{');
		json_string(out, "probe", probe->name);
		json_number(out, "hits_per_second", per_second(cost));
		json_number(out, "share_ppm", share(cost) * 1e6);
		json_string(out, "throttle", throttle_name(cost->throttle));
		put_char(out, '}');
	}
	put_char(out, ']');
}

void costs_print_total(const struct overview *overview)
{
	double sum = 0;

	for (int i = 0; i < overview->nr_costs; i++)
		sum += share(&overview->costs[i]);
	printf("time    %.2f%% of one CPU; ", 100 * sum);
	if (overview->budget)
		printf("the budget is %g%% of each\n", overview->budget / 1e4);
	else
		puts("there is no budget");
}

void costs_print(const struct overview *overview)
{
	struct table *table = table_new("PROBE\t>HITS/S\t>TIME\t>THROTTLED\tBUDGET");
	int count = 0;

	for (int i = 0; i < overview->nr_costs; i++) {
		const struct ktrace_probe_info *probe = probe_of(overview, i);
		const struct ktrace_probe_cost *cost = &overview->costs[i];

		if (probe && count++ < TOP)
			table_row(table, "%s\t%.1f\t%.3f%%\t%" PRIu64 "\t%s", probe->name,
				  per_second(cost), 100 * share(cost),
				  probe->counters[KTRACE_COUNTER_THROTTLED],
				  cost->throttle ? throttle_name(cost->throttle) : "");
	}
	if (!count) {
		table_free(table);
		return;
	}
	putchar('\n');
	table_print(table);
	if (count > TOP)
		printf("and %d that cost less; --format json has all\n", count - TOP);
}

const struct ktrace_probe_info *costs_flooder(const struct overview *overview, uint32_t buffer,
					      double *rate)
{
	const struct ktrace_probe_info *most = NULL;

	*rate = 0;
	for (int i = 0; i < overview->nr_costs; i++) {
		const struct ktrace_probe_info *probe = probe_of(overview, i);
		double events;

		if (!probe || probe->buffer != buffer)
			continue;
		events = per_second(&overview->costs[i]) *
			 probe->counters[KTRACE_COUNTER_RECORDED] /
			 MAX(probe->counters[KTRACE_COUNTER_HITS], 1);
		if (events > *rate) {
			*rate = events;
			most = probe;
		}
	}
	return most;
}
