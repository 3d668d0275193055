// SPDX-License-Identifier: GPL-2.0-only
/*
 * The first run finds the system call that fails. Each later one probes the functions that are
 * known to have passed its error on, what they call, and their indirect calls, whose targets the
 * next run then probes. That ends when every callee of every function on the path was being probed.
 */
#include <inttypes.h>
#include <unistd.h>
#include <libktrace/calls.h>
#include <libktrace/why.h>

#include "failure.h"
#include "probe/place/callees.h"
#include "probe/plan/depth.h"
#include "probe/plan/plan.h"

/* Probing further down than is needed yet saves runs. */
#define LOOKAHEAD_DEPTH		4
#define LOOKAHEAD_FUNCTIONS	100

#define HIDDEN	"the budget or a full buffer has hidden some calls"

struct answer {
	struct ktrace_why why;
	GArray *steps;
	GStringChunk *strings;
};

struct search {
	struct kt_runner runner;
	struct kt_target target;
	struct kt_failure failure;
	struct kt_call_graph *graph;
	GArray *suspects;		/* whose callees have to be probed; the path comes first */
	struct kt_callees *probed;	/* in this run */
	struct answer *answer;
};

/* The first of the functions is that of the failure. */
static int probe_callees(struct ktrace_plan *plan, void *context)
{
	struct search *search = context;
	g_autoptr(GArray) places = g_array_new(false, true, sizeof(struct kt_place));
	g_autofree char *root = g_strdup_printf("0x%" PRIx64, search->failure.function);
	const GArray *functions = search->probed->functions;
	struct ktrace_probe_spec spec = {
		.buffer = KT_WHY_BUFFER, .options = KTRACE_SPEC_CALLS | KT_SPEC_SKIP_REFUSED,
		.tree = getpid(),
	};

	/* An fprobe hooks all of the functions in one step, where kretprobes take one for each. */
	if (!kt_kernel_address(search->target.kernel, "register_fprobe_ips"))
		spec.max_active = KT_WHY_MAX_ACTIVE;
	kt_add_place_at(&search->target, search->failure.function, places);
	if (kt_plan_add_places(plan, &spec, places))
		return kt_errno();
	g_array_set_size(places, 0);
	for (unsigned int i = 1; i < functions->len; i++)
		kt_add_place_at(&search->target, g_array_index(functions, uint64_t, i), places);
	spec.tree = 0;
	spec.under = root;
	return kt_plan_add_places(plan, &spec, places) ?:
	       kt_plan_add_sites(plan, &spec, search->probed->sites);
}

static const struct kt_ksym *function_of(const struct search *search,
					 const struct ktrace_probe_info *probe)
{
	return kt_symtab_at(search->target.kernel->symtab, probe->address);
}

static bool is_end_of_root(const struct search *search, const struct ktrace_item *item,
			   enum ktrace_call_end end)
{
	const struct ktrace_probe_info *probe = ktrace_event_probe(&item->event);

	return probe->call == end &&
	       function_of(search, probe)->address == search->failure.function;
}

/* The events of the call that failed, in their order; none if it did not. */
static GPtrArray *events_of_failure(const struct search *search, const struct kt_run *run)
{
	GPtrArray *events = g_ptr_array_new();
	unsigned int later = search->failure.later, end = run->events->len, start, depth = 0;
	struct ktrace_item *const *all = (void *)run->events->pdata;

	while (end && !(is_end_of_root(search, all[end - 1], KTRACE_CALL_EXIT) &&
			kt_event_errno(all[end - 1]) == search->failure.error && !later--))
		end--;
	for (start = end; start && (start == end || depth); start--)
		if (all[start - 1]->tid == all[end - 1]->tid)
			depth += is_end_of_root(search, all[start - 1], KTRACE_CALL_EXIT) -
				 is_end_of_root(search, all[start - 1], KTRACE_CALL_ENTRY);
	for (; start < end; start++)
		if (all[start]->tid == all[end - 1]->tid)
			g_ptr_array_add(events, all[start]);
	return events;
}

static void add_step(struct search *search, const struct kt_ksym *function, uint32_t error)
{
	struct answer *answer = search->answer;
	const struct ktrace_why_step step = {
		g_string_chunk_insert_const(answer->strings, function->name),
		g_string_chunk_insert_const(answer->strings, function->module), error,
	};

	g_array_append_val(answer->steps, step);
	g_array_append_val(search->suspects, function->address);
}

/*
 * Each call that failed with @error may have it from a callee that has no probe yet. So may one
 * that returned an object just before.
 */
static void suspect_others(struct search *search, const GPtrArray *events, uint32_t error)
{
	g_autoptr(GHashTable) failed = g_hash_table_new(NULL, NULL);
	const struct ktrace_item *next = NULL;

	for (unsigned int i = events->len; i--; next = events->pdata[i]) {
		const struct ktrace_item *item = events->pdata[i];
		const struct ktrace_probe_info *probe = ktrace_event_probe(&item->event);

		if (kt_event_errno(item) == error)
			g_hash_table_add(failed, GUINT_TO_POINTER(probe->entry_id));
		else if (!next || !ktrace_event_returns_object(&item->event) ||
			 !g_hash_table_contains(failed, GUINT_TO_POINTER(next->event.probe->id)))
			continue;
		g_array_append_val(search->suspects, function_of(search, probe)->address);
	}
}

/* The call that failed is the last to end. Others are there only if its entry is missing. */
static const struct ktrace_error_path *last_path(const struct ktrace_error_count *const *counts)
{
	const struct ktrace_error_count *last = NULL;

	for (; *counts; counts++)
		if (!last || (*counts)->time > last->time)
			last = *counts;
	return last ? last->path : NULL;
}

/* Returns false if some of its calls are missing. */
static bool follow_error(struct search *search, const struct kt_run *run, const GPtrArray *events)
{
	const struct ktrace_error_count *const *counts;
	bool whole = !run->has_holes &&
		     ((struct ktrace_item *)events->pdata[0])->time > run->lost_before;

	ktrace_error_paths_start(ktrace_trace_inventory(run->trace));
	for (unsigned int i = 0; i < events->len; i++) {
		const struct ktrace_item *item = events->pdata[i];
		const struct ktrace_probe_info *probe = ktrace_event_probe(&item->event);

		if (probe->call)
			ktrace_error_paths_add(item);
		else
			kt_call_graph_add_target(search->graph, probe->address,
						 item->event.values->number);
	}
	counts = ktrace_error_paths_finish();
	g_array_set_size(search->answer->steps, 0);
	g_array_set_size(search->suspects, 0);
	for (const struct ktrace_error_path *path = last_path(counts); path; path = path->below) {
		add_step(search, function_of(search, path->probe), path->error);
		whole &= !path->incomplete;
		if (!path->below)
			suspect_others(search, events, path->error);
	}
	ktrace_error_paths_free();
	return whole;
}

static bool were_probed(const struct search *search, const struct kt_callees *needed)
{
	GHashTableIter each;
	void *address;

	for (g_hash_table_iter_init(&each, needed->reached);
	     g_hash_table_iter_next(&each, &address, NULL);)
		if (!g_hash_table_contains(search->probed->reached, address))
			return false;
	return true;
}

/* The kernel may also refuse a probe on a function that it had no objection to. */
static bool saw_all_calls_of_origin(const struct search *search, const struct kt_run *run)
{
	g_autoptr(GArray) origin = g_array_new(false, false, sizeof(uint64_t));
	g_autoptr(GHashTable) hooked = g_hash_table_new(NULL, NULL);
	g_autoptr(kt_callees) needed = NULL;
	const struct ktrace_probe_info *probe;

	g_array_append_val(origin, g_array_index(search->suspects, uint64_t,
						 search->answer->steps->len - 1));
	needed = kt_callees_of(search->graph, origin, 1, 0);
	ktrace_for_each_probe(probe, ktrace_trace_inventory(run->trace))
		if (probe->call && probe->address)
			g_hash_table_add(hooked,
					 GSIZE_TO_POINTER(function_of(search, probe)->address));
	for (unsigned int i = 0; i < needed->functions->len; i++)
		if (!g_hash_table_contains(hooked,
					   GSIZE_TO_POINTER(g_array_index(needed->functions,
									  uint64_t, i))))
			return false;
	return !needed->may_lack_some;
}

/* Returns 1 if it takes another run. */
static int run_again(struct search *search, bool must_fail)
{
	struct ktrace_why *why = &search->answer->why;
	g_autoptr(GPtrArray) events = NULL;
	g_autoptr(kt_callees) needed = NULL;
	g_autoptr(kt_run) run = NULL;
	bool whole;

	g_clear_pointer(&search->probed, kt_callees_free);
	search->probed = kt_callees_of(search->graph, search->suspects, LOOKAHEAD_DEPTH,
				       LOOKAHEAD_FUNCTIONS);
	run = kt_run_command(&search->runner, search->target.kernel, probe_callees, search);
	if (!run)
		return kt_errno();
	events = events_of_failure(search, run);
	if (!events->len || (must_fail && !run->failed)) {
		why->unfinished = run->failed && (run->has_holes || run->lost_before) ? HIDDEN :
				  "the command stopped failing in that way";
		return 0;
	}
	whole = follow_error(search, run, events);
	needed = kt_callees_of(search->graph, search->suspects, 1, 0);
	if (were_probed(search, needed)) {
		why->unfinished = !whole ? HIDDEN : saw_all_calls_of_origin(search, run) ? NULL :
				  "some of that function's calls cannot be followed";
		return 0;
	}
	why->unfinished = "the command has been run as often as it may be";
	return search->runner.runs < KTRACE_WHY_MAX_RUNS;
}

static int find_failure(struct search *search, const char *syscall)
{
	g_autoptr(kt_run) run = kt_run_command(&search->runner, NULL, kt_probe_failures, NULL);

	/* The symbols are loaded now, as the command may have made the kernel load modules. */
	if (!run || kt_target_init(&search->target, search->runner.control, NULL))
		return kt_errno();
	if (!run->failed && !syscall)
		return kt_fail(ENODATA, "the command has succeeded; --syscall NAME follows a failure all the same");
	if (kt_choose_failure(&search->target, run, syscall, &search->failure))
		return kt_errno();
	add_step(search, kt_symtab_at(search->target.kernel->symtab, search->failure.function),
		 search->failure.error);
	return 0;
}

static int search_for_origin(struct search *search, const char *syscall)
{
	struct answer *answer = search->answer;
	int ret = find_failure(search, syscall);

	if (ret)
		return ret;
	search->graph = kt_call_graph_new(&search->target, true);
	while ((ret = run_again(search, !syscall)) > 0)
		;
	answer->why = (struct ktrace_why){
		search->failure.call, search->failure.error,
		g_string_chunk_insert(answer->strings, search->failure.comm),
		search->failure.guessed, search->runner.runs, answer->why.unfinished,
		answer->steps->len, (const void *)answer->steps->data,
	};
	return ret;
}

struct ktrace_why *ktrace_why(struct ktrace_control *control, char *const *command,
			      const char *syscall)
{
	struct search search = {
		.suspects = g_array_new(false, false, sizeof(uint64_t)),
		.answer = g_new0(struct answer, 1),
	};
	int err;

	search.answer->steps = g_array_new(false, false, sizeof(struct ktrace_why_step));
	search.answer->strings = g_string_chunk_new(1024);
	err = kt_runner_start(&search.runner, control, command) ?:
	      search_for_origin(&search, syscall);
	g_clear_pointer(&search.probed, kt_callees_free);
	g_clear_pointer(&search.graph, kt_call_graph_free);
	g_array_unref(search.suspects);
	if (search.target.inventory)
		kt_target_release(&search.target);
	kt_runner_finish(&search.runner);
	if (!err)
		return &search.answer->why;
	ktrace_why_free(&search.answer->why);
	errno = -err;
	return NULL;
}

void ktrace_why_free(struct ktrace_why *why)
{
	struct answer *answer = (struct answer *)why;

	if (!answer)
		return;
	g_array_unref(answer->steps);
	g_string_chunk_free(answer->strings);
	g_free(answer);
}
