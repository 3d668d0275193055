// SPDX-License-Identifier: GPL-2.0-only
/* Choose among a trace's items and print them. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "view.h"

#define FLUSH_SIZE	((size_t)128 << 10)
/* With --last, how many events beyond twice that may pile up before a trim. */
#define TRIM_SLACK	1024

enum { OPT_FORMAT = 0x100, OPT_LAST, OPT_PROBE, OPT_CPU, OPT_TID, OPT_RAW, OPT_LTTNG };

struct known_probe {
	struct output label;	/* empty until the probe is first seen */
	bool wanted;
};

struct printer {
	const struct view *view;
	const struct format *format;
	struct ktrace_trace *trace;
	struct output out;
	GArray *probes;		/* by probe_index */
	GArray *ends;		/* with --last: where each event ends in the output */
	struct tally *tally;	/* for the folded format */
};

static void add_number(GHashTable **set, const char *option)
{
	if (!*set)
		*set = g_hash_table_new(NULL, NULL);
	g_hash_table_add(*set, GUINT_TO_POINTER(parse_number(option, optarg, INT32_MAX)));
}

static void take_option(struct view *view, int option)
{
	static const struct format *const formats[] = { &format_text, &format_json, &format_folded };
	static const char *const names[] = { "text", "json", "folded", NULL };

	switch (option) {
	case 'b':
		view->buffer = optarg;
		break;
	case OPT_FORMAT:
		view->format = formats[parse_choice("--format", optarg, names)];
		break;
	case OPT_LAST:
		view->last = parse_number("--last", optarg, INT32_MAX / 2);
		if (!view->last)
			usage_error("--last must be at least 1");
		break;
	case OPT_PROBE:
		if (!view->probes)
			view->probes = g_ptr_array_new();
		g_ptr_array_add(view->probes, optarg);
		break;
	case OPT_CPU:
		add_number(&view->cpus, "--cpu");
		break;
	case OPT_TID:
		add_number(&view->tids, "--tid");
		break;
	case OPT_RAW:
		view->form = MAX(view->form, KTRACE_FORM_RAW);
		break;
	case OPT_LTTNG:
		view->form = KTRACE_FORM_LTTNG;
		break;
	}
}

bool view_parse(struct view *view, int argc, char **argv, struct option own,
		const char **argument)
{
	const char letters[] = { (char)own.val, own.has_arg ? ':' : 0, 0 };
	const struct option options[] = {
		BUFFER_OPTION,
		{ "format", required_argument, NULL, OPT_FORMAT },
		{ "last", required_argument, NULL, OPT_LAST },
		{ "probe", required_argument, NULL, OPT_PROBE },
		{ "cpu", required_argument, NULL, OPT_CPU },
		{ "tid", required_argument, NULL, OPT_TID },
		own,
		{ view->takes_raw ? "raw" : NULL, no_argument, NULL, OPT_RAW },
		{ "lttng", no_argument, NULL, OPT_LTTNG },
		{ 0 }
	};
	bool given = false;
	int option;

	while ((option = next_option(argc, argv, letters, options)) != -1) {
		if (option != own.val)
			take_option(view, option);
		else if (argument)
			*argument = optarg;
		given |= option == own.val;
	}
	return given;
}

void view_clear(struct view *view)
{
	g_clear_pointer(&view->probes, g_ptr_array_unref);
	g_clear_pointer(&view->cpus, g_hash_table_unref);
	g_clear_pointer(&view->tids, g_hash_table_unref);
}

/* Before anything is consumed: a misspelt name would cost all the events. */
static int check_probes(const struct view *view, const struct ktrace_inventory *inventory)
{
	const struct ktrace_probe_entry *probe;

	for (unsigned int i = 0; view->probes && i < view->probes->len; i++) {
		const char *pattern = view->probes->pdata[i];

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
	const GPtrArray *patterns = printer->view->probes;
	struct known_probe *known;

	if (event->probe_index >= printer->probes->len)
		g_array_set_size(printer->probes, event->probe_index + 1);
	known = &g_array_index(printer->probes, struct known_probe, event->probe_index);
	if (known->label.length)
		return known;
	printer->format->label(&known->label, event->probe);
	known->wanted = !patterns;
	for (unsigned int i = 0; patterns && i < patterns->len; i++)
		known->wanted |= g_pattern_match_simple(patterns->pdata[i], event->probe->name);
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

static void print_event(struct printer *printer, const struct ktrace_item *item)
{
	const struct known_probe *known = know_probe(printer, &item->event);
	const struct view *view = printer->view;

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
	fail("cannot write the output: %s", g_strerror(errno));
	clearerr(stdout);
	return false;
}

static void print_item(struct printer *printer, const struct ktrace_item *item)
{
	const struct format *format = printer->format;
	bool on_cpu = allows(printer->view->cpus, item->cpu);

	if (printer->tally) {
		if (item->type == KTRACE_ITEM_GAP && on_cpu)
			tally_gap(printer->tally, &item->gap);
	} else if (item->type == KTRACE_ITEM_GAP && on_cpu) {
		format->gap(&printer->out, item);
	} else if (item->type == KTRACE_ITEM_FREEZE || item->type == KTRACE_ITEM_PANIC) {
		print_marker(printer, item);
	} else if (item->type == KTRACE_ITEM_LOG) {
		format->log(&printer->out, &item->log);
	} else if (item->type == KTRACE_ITEM_BACKTRACE && on_cpu) {
		format->backtrace(&printer->out, item);
	}
}

static int print_all(struct printer *printer)
{
	struct ktrace_item item;
	int ret;

	if (printer->format == &format_folded)
		printer->tally = tally_new();
	while ((ret = ktrace_trace_next(printer->trace, &item)) > 0) {
		if (item.type == KTRACE_ITEM_EVENT)
			print_event(printer, &item);
		else
			print_item(printer, &item);

		if (printer->view->last ||
		    (printer->out.length < FLUSH_SIZE && item.type != KTRACE_ITEM_IDLE))
			continue;
		if (printer->tally)
			tally_lines(printer->tally, &printer->out);
		else if (!flush(&printer->out))
			return EXIT_FAILURE;
	}
	trim(printer);
	if (printer->tally)
		tally_finish(printer->tally, &printer->out);
	if (!flush(&printer->out))
		return EXIT_FAILURE;
	return ret ? fail_library() : EXIT_SUCCESS;
}

int view_print(const struct view *view, struct ktrace_trace *trace)
{
	struct printer printer = {
		.view = view,
		.format = view->format ?: &format_text,
		.trace = trace,
		.probes = g_array_new(false, true, sizeof(struct known_probe)),
		.ends = g_array_new(false, false, sizeof(size_t)),
	};
	int status = check_probes(view, ktrace_trace_inventory(trace)) ?: print_all(&printer);

	for (unsigned int i = 0; i < printer.probes->len; i++)
		g_free(g_array_index(printer.probes, struct known_probe, i).label.data);
	g_array_unref(printer.probes);
	g_array_unref(printer.ends);
	g_free(printer.out.data);
	return status;
}
