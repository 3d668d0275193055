// SPDX-License-Identifier: GPL-2.0-only
/* Choose among a trace's items and print them. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "terminal.h"
#include "view.h"

#define FLUSH_SIZE	((size_t)128 << 10)
/* With --last, how many events beyond twice that may pile up before a trim. */
#define TRIM_SLACK	1024
#define MAX_NAME_WIDTH	32

struct known_probe {
	struct output label;
	bool seen;
	bool wanted;
};

struct printer {
	const struct view *view;
	const struct format *format;
	struct ktrace_trace *trace;
	struct style style;
	uint64_t since, until;
	struct output out;
	GArray *probes;		/* by probe_index */
	GArray *ends;		/* with --last: where each event ends in the output */
	GHashTable *past;	/* rings that have had an event after @until */
	GTree *held;		/* gaps, by ring */
	bool holding;
};

/* Before anything is consumed: a misspelt name would cost all the events. */
static int check_probes(const struct view *view, const struct ktrace_inventory *inventory)
{
	const struct ktrace_probe_entry *probe;

	for (unsigned int i = 0; view->style.probes && i < view->style.probes->len; i++) {
		const char *pattern = view->style.probes->pdata[i];

		ktrace_for_each_entry(probe, inventory, KTRACE_ENTRY_PROBE)
			if (g_pattern_match_simple(pattern, probe->name))
				break;
		if (!probe)
			return fail("no probe is named '%s'", pattern);
	}
	return EXIT_SUCCESS;
}

static const struct known_probe *know_probe(struct printer *printer,
					    const struct ktrace_event *event)
{
	struct known_probe *known;

	if (event->probe_index >= printer->probes->len)
		g_array_set_size(printer->probes, event->probe_index + 1);
	known = &g_array_index(printer->probes, struct known_probe, event->probe_index);
	if (known->seen)
		return known;
	known->seen = true;
	known->wanted = style_shows(&printer->style, event->probe);
	printer->format->label(&known->label, event->probe);
	return known;
}

static bool allows(GHashTable *set, uint32_t number)
{
	return !set || g_hash_table_contains(set, GUINT_TO_POINTER(number));
}

/* Keep the last events, and the gaps from just before the first of them on. */
static void trim(struct printer *printer)
{
	GArray *ends = printer->ends;
	size_t cut;

	if (!printer->out.data || ends->len <= printer->view->last)
		return;
	cut = g_array_index(ends, size_t, ends->len - printer->view->last - 1);
	g_array_remove_range(ends, 0, ends->len - printer->view->last);
	for (unsigned int i = 0; i < ends->len; i++)
		g_array_index(ends, size_t, i) -= cut;
	printer->out.length -= cut;
	memmove(printer->out.data, printer->out.data + cut, printer->out.length);
}

/* A buffer's name has one address, whose top bits are clear. */
static void *ring_key(const struct ktrace_item *item)
{
	return GSIZE_TO_POINTER((uintptr_t)item->buffer ^ (uint64_t)item->cpu << 48);
}

static void print_gap(struct printer *printer, const struct ktrace_item *item)
{
	if (allows(printer->view->cpus, item->cpu) &&
	    !g_hash_table_contains(printer->past, ring_key(item)))
		printer->format->gap(&printer->out, item);
}

/*
 * A gap's events were somewhere between its ring's event before and the one after.
 * So a gap from before @since is held, until an event shows that it had ended by then.
 */
static void skip_early(struct printer *printer, const struct ktrace_item *item)
{
	struct ktrace_item *held = g_tree_lookup(printer->held, ring_key(item));

	if (item->type == KTRACE_ITEM_GAP && held)
		add_gap(&held->gap, &item->gap);
	else if (item->type == KTRACE_ITEM_GAP)
		g_tree_insert(printer->held, ring_key(item), g_memdup2(item, sizeof(*item)));
	else if (held)
		g_tree_remove(printer->held, ring_key(item));
	printer->holding = true;
}

static gboolean print_held(void *key, void *item, void *printer)
{
	print_gap(printer, item);
	return false;
}

static void release_held(struct printer *printer)
{
	g_tree_foreach(printer->held, print_held, printer);
	g_tree_remove_all(printer->held);
	printer->holding = false;
}

static int by_ring(const void *a, const void *b, void *unused)
{
	return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

static void print_event(struct printer *printer, const struct ktrace_item *item)
{
	const struct known_probe *known = know_probe(printer, &item->event);
	const struct view *view = printer->view;

	if (item->time > printer->until) {
		g_hash_table_add(printer->past, ring_key(item));
		return;
	}
	if (!known->wanted || !allows(view->cpus, item->cpu) || !allows(view->tids, item->tid))
		return;
	printer->format->event(&printer->out, printer->trace, item, &known->label);
	if (!view->last)
		return;
	g_array_append_val(printer->ends, printer->out.length);
	if (printer->ends->len > 2 * view->last + TRIM_SLACK)
		trim(printer);
}

static void print_marker(struct printer *printer, const struct ktrace_item *item)
{
	static const char *const causes[] = {
		[KTRACE_CAUSE_PANIC] = "panic",
		[KTRACE_CAUSE_OOPS] = "oops",
		[KTRACE_CAUSE_WARN] = "warn",
		[KTRACE_CAUSE_PROBE] = "probe",
	};
	const struct ktrace_probe_entry *probe = NULL;

	if (item->marker->cause == KTRACE_CAUSE_PROBE)
		probe = ktrace_inventory_find(ktrace_trace_inventory(printer->trace),
					      KTRACE_ENTRY_PROBE, item->marker->probe);
	printer->format->marker(&printer->out, item, causes[item->marker->cause], probe);
}

static bool flush(struct output *out)
{
	size_t length = out->length;

	out->length = 0;
	if (!length || (fwrite(out->data, 1, length, stdout) == length && !fflush(stdout)))
		return true;
	/* By the time that main() looks, errno would no longer say why. */
	if (errno != EPIPE)
		fail("cannot write the output: %s", g_strerror(errno));
	clearerr(stdout);
	return false;
}

static void print_item(struct printer *printer, const struct ktrace_item *item)
{
	const struct format *format = printer->format;

	if (item->time < printer->since && item->type <= KTRACE_ITEM_GAP) {
		skip_early(printer, item);
		return;
	}
	if (printer->holding)
		release_held(printer);

	if (item->type == KTRACE_ITEM_EVENT)
		print_event(printer, item);
	else if (item->type == KTRACE_ITEM_GAP)
		print_gap(printer, item);
	else if ((item->type == KTRACE_ITEM_FREEZE || item->type == KTRACE_ITEM_PANIC) &&
		 format->marker)
		print_marker(printer, item);
	else if (item->type == KTRACE_ITEM_LOG && format->log)
		format->log(&printer->out, &item->log);
	else if (item->type == KTRACE_ITEM_BACKTRACE && format->backtrace &&
		 allows(printer->view->cpus, item->cpu))
		format->backtrace(&printer->out, item);
}

static bool pass_on(struct printer *printer)
{
	if (!printer->format->digest)
		return flush(&printer->out);
	printer->format->digest(&printer->out);
	printer->out.length = 0;
	return true;
}

static int print_all(struct printer *printer)
{
	const struct format *format = printer->format;
	struct ktrace_item item;
	int ret = 0;
	bool ok;

	if (format->start)
		format->start(&printer->out, printer->trace, &printer->style);
	ok = flush(&printer->out);
	while (ok && (ret = ktrace_trace_next(printer->trace, &item)) > 0) {
		print_item(printer, &item);
		if (!printer->view->last &&
		    (printer->out.length >= FLUSH_SIZE || item.type == KTRACE_ITEM_IDLE))
			ok = pass_on(printer);
	}
	release_held(printer);
	trim(printer);
	ok = ok && pass_on(printer);
	if (format->finish)
		format->finish(&printer->out);
	if (!ok || !flush(&printer->out))
		return EXIT_FAILURE;
	return ret ? fail_library() : EXIT_SUCCESS;
}

bool view_lacks_end(const struct view *view, const struct ktrace_trace *trace)
{
	return (view->since.kind == MOMENT_BEFORE_END || view->until.kind == MOMENT_BEFORE_END) &&
	       !view->end && !ktrace_inventory_header(ktrace_trace_inventory(trace))->panic.cause;
}

static int choose_times(struct printer *printer, const struct ktrace_catalog *catalog)
{
	const struct view *view = printer->view;
	uint64_t end = catalog->panic.cause ? catalog->panic.time : view->end;

	if (view_lacks_end(view, printer->trace))
		return fail("there is no panic to count back from; save the trace with -o, and 'show' counts from its last event");
	printer->since = moment_in(view->since, catalog, end);
	printer->until = view->until.kind ? moment_in(view->until, catalog, end) : UINT64_MAX;
	return printer->since > printer->until ? fail("--since is later than --until") : 0;
}

/* Scripts get neither colour nor padding. */
static void suit_terminal(struct style *style, const struct ktrace_inventory *inventory)
{
	const struct ktrace_probe_entry *probe;

	style->colour = terminal_has_colour();
	if (!isatty(STDOUT_FILENO))
		return;
	ktrace_for_each_entry(probe, inventory, KTRACE_ENTRY_PROBE)
		if (style_shows(style, probe) && strlen(probe->name) <= MAX_NAME_WIDTH)
			style->name_width = MAX(style->name_width, strlen(probe->name));
}

int view_print(const struct view *view, struct ktrace_trace *trace)
{
	const struct ktrace_inventory *inventory = ktrace_trace_inventory(trace);
	struct printer printer = {
		.view = view,
		.format = view->format,
		.trace = trace,
		.style = view->style,
		.probes = g_array_new(false, true, sizeof(struct known_probe)),
		.ends = g_array_new(false, false, sizeof(size_t)),
		.past = g_hash_table_new(NULL, NULL),
		.held = g_tree_new_full(by_ring, NULL, NULL, g_free),
	};
	int status;

	suit_terminal(&printer.style, inventory);
	status = check_probes(view, inventory) ?:
		 choose_times(&printer, ktrace_inventory_header(inventory)) ?: print_all(&printer);

	for (unsigned int i = 0; i < printer.probes->len; i++)
		g_free(g_array_index(printer.probes, struct known_probe, i).label.data);
	g_array_unref(printer.probes);
	g_array_unref(printer.ends);
	g_hash_table_destroy(printer.past);
	g_tree_destroy(printer.held);
	g_free(printer.out.data);
	return status;
}
