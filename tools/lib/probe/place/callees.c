// SPDX-License-Identifier: GPL-2.0-only
#include "arch/choose.h"
#include "callees.h"
#include "linux/function.h"
#include "linux/stopped.h"

/* So many functions that cannot be probed are looked through, one inside the other. */
#define MAX_UNPROBED	2

/* A function or an indirect call, and where it leads. */
struct node {
	struct kt_call_site site;
	GArray *callees;	/* uint64_t */
	GPtrArray *sites;	/* struct node */
	bool is_cut;		/* It may lead to more. */
};

struct kt_call_graph {
	struct kt_target *target;
	struct kt_linux sys;
	bool only_failing;
	GHashTable *functions, *sites;	/* struct node, by address */
};

static void free_node(void *data)
{
	struct node *node = data;

	g_array_unref(node->callees);
	g_ptr_array_unref(node->sites);
	g_free(node);
}

static struct node *new_node(GHashTable *table, struct kt_call_site site)
{
	struct node *node = g_new(struct node, 1);

	*node = (struct node){ site, g_array_new(false, false, sizeof(uint64_t)),
			       g_ptr_array_new(), false };
	g_hash_table_insert(table, GSIZE_TO_POINTER(site.address), node);
	return node;
}

struct kt_call_graph *kt_call_graph_new(struct kt_target *target, bool only_failing)
{
	struct kt_call_graph *graph = g_new(struct kt_call_graph, 1);

	*graph = (struct kt_call_graph){
		target, { .kernel = target->kernel, .arch = kt_native_arch }, only_failing,
		g_hash_table_new_full(NULL, NULL, NULL, free_node),
		g_hash_table_new_full(NULL, NULL, NULL, free_node),
	};
	return graph;
}

void kt_call_graph_free(struct kt_call_graph *graph)
{
	g_hash_table_destroy(graph->functions);
	g_hash_table_destroy(graph->sites);
	g_free(graph);
}

/* A clone returns what its function does. One that BTF lacks may return anything. */
static bool can_fail(struct kt_kernel *kernel, const struct kt_ksym *symbol)
{
	g_autofree char *name = g_strndup(symbol->name, strcspn(symbol->name, "."));
	struct kt_type result = kt_prototype(kernel, &(struct kt_name){ name, symbol->module, 0 });

	if (!result.btf)
		return true;
	result.id = kt_type_resolve(&result)->type;
	return result.id && (kt_type_kind(&result) == KT_POINTER ||
			     kt_type_size(&result) == sizeof(uint64_t) ||
			     (kt_type_size(&result) == sizeof(int) && kt_type_is_signed(&result)));
}

/* The compiler or a debugging option adds these calls to nearly every function. */
static bool is_instrumentation(const char *symbol)
{
	return kt_is_one_of(symbol, KT_NAMES("*_thunk*", "__asan_*", "__kasan_check_*", "__msan_*",
					     "__tsan_*", "__kcsan_*", "__ubsan_*", "__sanitizer_*",
					     "__might_*", "lock_acquire*", "lock_release",
					     "lock_is_held_type", "*lockdep*", "rcu_is_watching",
					     "trace_hardirqs_*", "preempt_count_add",
					     "preempt_count_sub"));
}

/* The function that a branch to @address enters, after its landing pad too; or NULL. */
static const struct kt_ksym *entered_at(const struct kt_call_graph *graph, uint64_t address)
{
	const struct kt_ksym *symbol = kt_target_code_at(graph->target, address);

	if (!symbol || !kt_ksym_is_function(symbol) ||
	    address - symbol->address >= kt_native_arch->operations->entry_size ||
	    is_instrumentation(symbol->name))
		return NULL;
	return !graph->only_failing || can_fail(graph->target->kernel, symbol) ? symbol : NULL;
}

static void scan(struct kt_call_graph *graph, struct node *node, uint64_t address, int nesting);

static void add_callees(struct kt_call_graph *graph, struct node *node, const GArray *found,
			int nesting)
{
	const uint64_t *addresses = (const void *)found->data;
	g_autofree uint8_t *verdicts = found->len ?
		kt_target_check(graph->target, addresses, found->len) : NULL;

	node->is_cut |= found->len && !verdicts;
	for (unsigned int i = 0; verdicts && i < found->len; i++)
		if (verdicts[i] == KTRACE_PLACE_OK)
			g_array_append_val(node->callees, addresses[i]);
		else if (verdicts[i] != KTRACE_PLACE_OURS && nesting < MAX_UNPROBED)
			scan(graph, node, addresses[i], nesting + 1);
}

/* Returns false if no probe can see where that call leads. */
static bool find_site(struct kt_call_graph *graph, const struct kt_function *function, int index,
		      struct kt_call_site *site)
{
	const struct kt_operation *call = kt_operation(function, index),
				  *before = call - (index > 0);
	const struct kt_memory_operand *operand = call->operands;
	g_autofree uint8_t *verdict = kt_target_check(graph->target, &call->address, 1);

	*site = (struct kt_call_site){ .address = call->address, .reg = call->input };
	if (verdict && *verdict == KTRACE_PLACE_OK && call->input != KT_NO_REGISTER)
		return true;
	/* kprobes takes no call through memory either, and the instruction before will do. */
	if (!verdict || before == call || before->flow == KT_FLOW_CALL ||
	    g_hash_table_contains(function->jumps, GSIZE_TO_POINTER(call->address)))
		return false;
	site->address = before->address;
	if (call->input == KT_NO_REGISTER) {
		if (!call->nr_operands || operand->base == KT_NO_REGISTER ||
		    before->written >> operand->base & 1)
			return false;
	} else if (!(before->written >> call->input & 1)) {
		return true;
	} else if (before->move == KT_MOVE_COPY && !before->addend) {
		site->reg = (int)before->from;
		return true;
	} else if (before->move == KT_MOVE_LOAD) {
		operand = before->operands;
	} else {
		return false;
	}
	*site = (struct kt_call_site){ before->address, operand->base, true, operand->offset };
	return operand->base != KT_NO_REGISTER && operand->index == KT_NO_REGISTER;
}

static bool add_site(struct kt_call_graph *graph, struct node *node,
		     const struct kt_function *function, int index)
{
	struct kt_call_site site;

	if (!find_site(graph, function, index, &site))
		return false;
	g_ptr_array_add(node->sites,
			g_hash_table_lookup(graph->sites, GSIZE_TO_POINTER(site.address)) ?:
			new_node(graph->sites, site));
	return true;
}

/* Add to @node what the function at @address calls. */
static void scan(struct kt_call_graph *graph, struct node *node, uint64_t address, int nesting)
{
	g_autoptr(kt_function) function = kt_function_at(&graph->sys, address, false);
	g_autoptr(GArray) found = g_array_new(false, false, sizeof(uint64_t));

	for (int i = 0; function && i < (int)function->operations->len; i++) {
		const struct kt_operation *operation = kt_operation(function, i);
		const struct kt_ksym *callee;

		if (operation->flow == KT_FLOW_NEXT || operation->flow == KT_FLOW_RETURN)
			continue;
		/*
		 * A jump through memory is a switch, and a call through a variable is paravirt's.
		 */
		if (!nesting && !operation->target &&
		    (operation->input != KT_NO_REGISTER ||
		     (operation->flow == KT_FLOW_CALL &&
		      operation->operands->base != KT_NO_REGISTER)))
			node->is_cut |= !add_site(graph, node, function, i);
		callee = operation->target ? entered_at(graph, operation->target) : NULL;
		if (callee && callee->address != address)
			g_array_append_val(found, callee->address);
	}
	node->is_cut |= !nesting && (!function || function->is_cut);
	add_callees(graph, node, found, nesting);
}

void kt_call_graph_add_target(struct kt_call_graph *graph, uint64_t site, uint64_t target)
{
	g_autoptr(GArray) found = g_array_new(false, false, sizeof(uint64_t));
	struct node *node = g_hash_table_lookup(graph->sites, GSIZE_TO_POINTER(site));
	const struct kt_ksym *callee = node ? entered_at(graph, target) : NULL;

	for (unsigned int i = 0; callee && i < node->callees->len; i++)
		if (g_array_index(node->callees, uint64_t, i) == callee->address)
			return;
	if (callee)
		add_callees(graph, node, g_array_append_val(found, callee->address), 0);
}

static void reach(struct kt_callees *callees, uint64_t address)
{
	if (g_hash_table_add(callees->reached, GSIZE_TO_POINTER(address)))
		g_array_append_val(callees->functions, address);
}

static void reach_all(struct kt_callees *callees, const struct node *node)
{
	callees->may_lack_some |= node->is_cut;
	for (unsigned int i = 0; i < node->callees->len; i++)
		reach(callees, g_array_index(node->callees, uint64_t, i));
	for (unsigned int i = 0; i < node->sites->len; i++) {
		const struct node *site = node->sites->pdata[i];

		if (!g_hash_table_add(callees->reached, GSIZE_TO_POINTER(site->site.address)))
			continue;
		g_array_append_val(callees->sites, site->site);
		reach_all(callees, site);
	}
}

static const struct node *function_at(struct kt_call_graph *graph, uint64_t address)
{
	struct node *node = g_hash_table_lookup(graph->functions, GSIZE_TO_POINTER(address));

	if (!node) {
		node = new_node(graph->functions, (struct kt_call_site){ .address = address });
		scan(graph, node, address, 0);
	}
	return node;
}

struct kt_callees *kt_callees_of(struct kt_call_graph *graph, const GArray *functions,
				 unsigned int depth, unsigned int enough)
{
	struct kt_callees *callees = g_new(struct kt_callees, 1);
	unsigned int next = 0;

	*callees = (struct kt_callees){
		g_array_new(false, false, sizeof(uint64_t)),
		g_array_new(false, false, sizeof(struct kt_call_site)),
		g_hash_table_new(NULL, NULL), false,
	};
	for (unsigned int i = 0; i < functions->len; i++)
		reach(callees, g_array_index(functions, uint64_t, i));
	for (unsigned int level = 0; level < depth; level++)
		for (unsigned int end = callees->functions->len;
		     next < end && (!level || callees->functions->len < enough); next++)
			reach_all(callees,
				  function_at(graph,
					      g_array_index(callees->functions, uint64_t, next)));
	return callees;
}

void kt_callees_free(struct kt_callees *callees)
{
	g_array_unref(callees->functions);
	g_array_unref(callees->sites);
	g_hash_table_destroy(callees->reached);
	g_free(callees);
}

void kt_add_place_at(struct kt_target *target, uint64_t address, GArray *places)
{
	const struct kt_ksym *symbol = kt_symtab_at(target->kernel->symtab, address);
	struct kt_place place;

	kt_place_init(&place, target->kernel->symtab, symbol, address - symbol->address);
	place.optional = true;
	g_array_append_val(places, place);
}
