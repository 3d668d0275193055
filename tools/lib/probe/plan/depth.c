// SPDX-License-Identifier: GPL-2.0-only
/*
 * Add a spec to a plan, with the callees that its depth asks for.
 *
 * The code shows a function's direct calls. Where an indirect call leads is known only once it
 * has been made, so a probe records that, and the next plan reads it from the buffer.
 */
#include <inttypes.h>
#include <libktrace/trace.h>

#include "arch/choose.h"
#include "depth.h"
#include "item.h"
#include "plan.h"
#include "probe/place/callees.h"

#define TARGET		"target"
#define MAX_FUNCTIONS	(KTRACE_MAX_PROBES / 2)

struct indirect_call {
	uint64_t site, target;
};

static int add_site(struct ktrace_plan *plan, const struct ktrace_probe_spec *callees,
		    const struct kt_call_site *site)
{
	g_autoptr(GArray) places = g_array_new(false, true, sizeof(struct kt_place));
	const struct kt_register *reg = kt_native_arch->unwind->registers;
	g_autofree char *fetch = NULL;

	while (reg->name && reg->offset != site->reg * sizeof(uint64_t))
		reg++;
	if (!reg->name)
		return 0;
	fetch = site->is_in_memory ?
		g_strdup_printf(TARGET "=%+" PRId64 "(%%%s):symbol", site->offset, reg->name) :
		g_strdup_printf(TARGET "=%%%s:symbol", reg->name);
	kt_add_place_at(&plan->target, site->address, places);
	return kt_plan_add_places(plan, &(struct ktrace_probe_spec){
		.fetches = (const char *const[]){ fetch, NULL }, .buffer = callees->buffer,
		.under = callees->under,
		.options = KTRACE_SPEC_EXACT | KTRACE_SPEC_ONCE | KT_SPEC_SKIP_REFUSED,
	}, places);
}

int kt_plan_add_sites(struct ktrace_plan *plan, const struct ktrace_probe_spec *callees,
		      const GArray *sites)
{
	int err = 0;

	for (unsigned int i = 0; !err && i < sites->len; i++)
		err = add_site(plan, callees, &g_array_index(sites, struct kt_call_site, i));
	return err;
}

static bool is_at_site(const struct ktrace_probe_info *probe)
{
	return probe->under_id && !probe->call && probe->nr_fields == 1 &&
	       !strcmp(probe->fields[0]->name, TARGET);
}

/* Fill @calls with each distinct struct indirect_call that the buffer holds, as GBytes. */
static int read_indirect_calls(const struct kt_target *target, const char *buffer,
			       GHashTable *calls)
{
	const struct ktrace_probe_info *probe;
	struct ktrace_trace *trace;
	struct ktrace_item item;
	int ret = 0;

	ktrace_for_each_probe(probe, target->inventory)
		ret |= is_at_site(probe);
	if (!ret)
		return 0;
	trace = ktrace_trace_open_snapshot(buffer ?: "default");
	if (!trace)
		return kt_errno();
	kt_mute_notes(true);
	while ((ret = ktrace_trace_next(trace, &item)) > 0)
		if (item.type == KTRACE_ITEM_EVENT && is_at_site(item.event.probe))
			g_hash_table_add(calls, g_bytes_new(&(struct indirect_call){
				item.event.probe->address, item.event.values->number,
			}, sizeof(struct indirect_call)));
	kt_mute_notes(false);
	ktrace_trace_close(trace);
	return ret;
}

/*
 * The graph takes a target only for a site that it has reached, and each target may lead to more.
 */
static struct kt_callees *search_graph(struct kt_target *target, uint64_t root, uint32_t depth,
				       GHashTable *calls)
{
	g_autoptr(GArray) roots = g_array_new(false, false, sizeof(uint64_t));
	struct kt_call_graph *graph = kt_call_graph_new(target, false);
	struct kt_callees *callees = kt_callees_of(graph, g_array_append_val(roots, root), depth,
						   MAX_FUNCTIONS);
	GHashTableIter each;
	void *bytes;

	for (uint32_t level = 0; level < depth && g_hash_table_size(calls); level++) {
		for (g_hash_table_iter_init(&each, calls);
		     g_hash_table_iter_next(&each, &bytes, NULL);) {
			const struct indirect_call *call = g_bytes_get_data(bytes, NULL);

			kt_call_graph_add_target(graph, call->site, call->target);
		}
		kt_callees_free(callees);
		callees = kt_callees_of(graph, roots, depth, MAX_FUNCTIONS);
	}
	kt_call_graph_free(graph);
	return callees;
}

static struct kt_callees *find_callees(struct kt_target *target,
				       const struct ktrace_probe_spec *spec,
				       const struct kt_place *root)
{
	g_autoptr(GHashTable) calls = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
							    (GDestroyNotify)g_bytes_unref, NULL);
	g_autoptr(kt_callees) callees = NULL;

	if (!root->start || root->offset || root->optional) {
		kt_set_error(EINVAL, "--depth takes the entry of one function or system call; --exact leaves clones out");
		return NULL;
	}
	if (read_indirect_calls(target, spec->buffer, calls))
		return NULL;
	callees = search_graph(target, root->start, spec->depth, calls);
	if (callees->functions->len < MAX_FUNCTIONS)
		return g_steal_pointer(&callees);
	kt_set_error(ENOSPC, "that depth reaches too many functions, as there can be at most %d probes",
		     KTRACE_MAX_PROBES);
	return NULL;
}

/*
 * The fetches, the filter and the limits are the function's, and decide for all that is under it.
 */
static int add_with_callees(struct ktrace_plan *plan, const struct ktrace_probe_spec *spec,
			    GArray *places)
{
	g_autoptr(GArray) found = g_array_new(false, true, sizeof(struct kt_place));
	/* A system call's first place is that of the native ABI. */
	const struct kt_place *root = (void *)places->data;
	g_autofree char *address = g_strdup_printf("0x%" PRIx64, root->start);
	g_autoptr(kt_callees) callees = find_callees(&plan->target, spec, root);
	struct ktrace_probe_spec once = *spec, under = {
		.buffer = spec->buffer, .origin = spec->origin, .max_active = spec->max_active,
		.flags = spec->flags & KTRACE_PROBE_KPROBE, .under = address,
		.options = spec->options | KT_SPEC_SKIP_REFUSED,
	};

	if (!callees)
		return kt_plan_fail_or_skip(spec->options, spec->origin);
	for (unsigned int i = 1; i < callees->functions->len; i++)
		kt_add_place_at(&plan->target,
				g_array_index(callees->functions, uint64_t, i), found);
	once.options |= KTRACE_SPEC_ONCE;
	return kt_plan_add_places(plan, &once, g_array_set_size(places, 1)) ?:
	       kt_plan_add_places(plan, &under, found) ?:
	       kt_plan_add_sites(plan, &under, callees->sites);
}

int ktrace_plan_add(struct ktrace_plan *plan, const struct ktrace_probe_spec *spec)
{
	g_autoptr(GArray) places = g_array_new(false, true, sizeof(struct kt_place));

	return kt_plan_find_places(plan, spec, places) ?:
	       (spec->depth && places->len ? add_with_callees(plan, spec, places) :
					     kt_plan_add_places(plan, spec, places));
}
