// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdlib.h>
#include <libktrace/blackbox.h>

#include "messages.h"
#include "report.h"
#include "report_last.h"
#include "report_sections.h"
#include "report_parts.h"
#include "terminal.h"

#define TASK_EVENTS	5
#define TASKS_WITH_EVENTS 3
/* Of a log that shows no trouble. */
#define QUIET_LINES	10
/* Of a longer log, a page has so many lines from the verdict's first, and so many last ones. */
#define FIRST_LINES	20
#define LAST_LINES	8
/* The kernel acts on trouble just after it has been noted. */
#define AFTERMATH_NS	10000000

static GPtrArray *choose_tasks(const struct ktrace_report *report, bool all)
{
	g_autoptr(GHashTable) chosen = g_hash_table_new(NULL, NULL);
	GPtrArray *tasks = g_ptr_array_new();

	for (const struct ktrace_task *const *task = report->involved; *task; task++)
		if (g_hash_table_add(chosen, (void *)*task))
			g_ptr_array_add(tasks, (void *)*task);
	for (const struct ktrace_task *const *task = report->tasks; *task; task++)
		if ((all || (*task)->state == 'D') && !g_hash_table_contains(chosen, *task))
			g_ptr_array_add(tasks, (void *)*task);
	return tasks;
}

/* The last events are those before the trouble, even if recording went on. */
static struct ktrace_selection *new_selection(const struct ktrace_report *report)
{
	g_autofree char *until = g_strdup_printf("%" PRIu64 "ns", report->uptime_ns + AFTERMATH_NS);
	struct ktrace_selection *selection = ktrace_selection_new();

	if (report->went_on || (report->live && !report->marker))
		ktrace_select_until(selection, until);
	return selection;
}

static int print_task_events(struct printer *printer, const struct ktrace_report *report)
{
	struct ktrace_selection *selection = new_selection(report);
	const struct ktrace_task *task = report->where ? report->where->task : NULL;
	uint32_t tid = task ? task->tid : report->marker ? report->marker->tid : 0;
	struct ktrace_item item;
	bool any = false;
	int ret;

	if (report->where && !report->where_matters && report->involved[0])
		tid = report->involved[0]->tid;
	if (report->from_log || (!task && !report->marker)) {
		ktrace_selection_free(selection);
		return 0;
	}
	ktrace_select_without(selection, KTRACE_BLACKBOX);
	ktrace_select_tid(selection, tid);
	/* Each CPU has a task 0. */
	if (!tid)
		ktrace_select_cpu(selection,
				  report->where ? report->where->number : report->marker->cpu);
	for (int i = 0; tid && i < TASKS_WITH_EVENTS && report->involved[i]; i++)
		ktrace_select_tid(selection, report->involved[i]->tid);
	ktrace_select_last(selection, TASK_EVENTS);
	ret = ktrace_selection_start(selection, printer->trace, 0);
	while (ret >= 0 && (ret = ktrace_selection_next(selection, &item)) > 0) {
		if (item.type != KTRACE_ITEM_EVENT)
			continue;
		if (!any)
			report_text_heading(&printer->out, "the last events of %s",
					    report->involved[0] ? "that task, and of those involved" :
					    "that task");
		any = true;
		item.event.stack = NULL;
		item.event.user_stack = NULL;
		printer_item(printer, &item);
	}
	ktrace_selection_free(selection);
	return ret;
}

/* The lines to print are those from @next up to @end, but for those from @gap up to @resume. */
struct log_window {
	size_t next, gap, resume, end;
	bool json;
};

static struct log_window choose_lines(const struct ktrace_report *report,
				      const struct report_options *options)
{
	struct log_window window = { .gap = SIZE_MAX, .end = report->nr_log,
				     .json = options->json };

	if (options->log_lines != REPORT_LOG_FROM_TROUBLE) {
		window.next = window.end - MIN(window.end, options->log_lines);
		return window;
	}
	window.next = options->json ? report->first_trouble : report->verdict_line;
	if (!options->json)
		window.end = report->nr_log_before;
	if (window.next >= window.end)
		window.next =
			window.end - MIN(window.end, options->json ? 2 * QUIET_LINES : QUIET_LINES);
	if (!options->json && window.end - window.next > FIRST_LINES + LAST_LINES + 1) {
		window.gap = window.next + FIRST_LINES;
		window.resume = window.end - LAST_LINES;
	}
	return window;
}

/* Print the lines that come before @time. */
static void print_log(struct printer *printer, const struct ktrace_report *report,
		      struct log_window *window, uint64_t time)
{
	for (; window->next < window->end; window->next++) {
		struct ktrace_item item = { .type = KTRACE_ITEM_LOG };

		if (window->next == window->gap) {
			put_line(&printer->out, "(%zu lines are left out; --log all shows them)",
				 window->resume - window->gap);
			window->next = window->resume;
		}
		item.log = *report->log[window->next];
		if (time != UINT64_MAX && (int64_t)(item.log.time + report->log_offset - time) > 0)
			break;
		/* The first would get a banner. */
		item.log.index = 1;
		if (report->untimed && !window->json)
			put_line(&printer->out, "%s", item.log.text);
		else
			printer_item(printer, &item);
	}
}

/* Print the black box's events from *@next on that come before @time, each after its lines. */
static void print_picked(struct printer *printer, const struct ktrace_report *report,
			 struct log_window *window, size_t *next, uint64_t time)
{
	for (; report->picked[*next] && report->picked[*next]->time <= time; ++*next) {
		print_log(printer, report, window, report->picked[*next]->time);
		printer_item(printer, report->picked[*next]);
	}
}

static int print_timeline(struct printer *printer, const struct ktrace_report *report,
			  const struct report_options *options, struct ktrace_selection *selection)
{
	struct log_window window = choose_lines(report, options);
	struct ktrace_item item;
	size_t picked = 0;
	int ret;

	ktrace_select_without(selection, KTRACE_BLACKBOX);
	ktrace_select_last(selection, options->last_events);
	ret = ktrace_selection_start(selection, printer->trace, 0);
	while (ret >= 0 && (ret = ktrace_selection_next(selection, &item)) > 0) {
		if (item.type == KTRACE_ITEM_LOG || item.type == KTRACE_ITEM_BACKTRACE)
			continue;
		/* The marker of the freeze says as much. */
		if (item.type == KTRACE_ITEM_BLIND && report->marker &&
		    item.time >= report->uptime_ns)
			continue;
		print_picked(printer, report, &window, &picked, item.time);
		print_log(printer, report, &window, item.time);
		printer_item(printer, &item);
	}
	print_picked(printer, report, &window, &picked, UINT64_MAX);
	print_log(printer, report, &window, UINT64_MAX);
	return ret;
}

static int print_page(struct ktrace_trace *trace, const struct ktrace_report *report,
		      const struct report_options *options, FILE *to)
{
	g_autoptr(GPtrArray) tasks = choose_tasks(report, options->all_tasks);
	struct style style = { .json = options->json, .selection = new_selection(report) };
	bool has_events = ktrace_inventory_machine(ktrace_trace_inventory(trace))->session;
	struct printer printer;
	int ret = 0;

	printer_start(&printer, options->json ? &format_json : &format_text, &style, trace, to);
	if (options->json) {
		report_json(&printer.out, trace, report, tasks);
		ret = print_last_events(&printer, tasks, false, true);
	} else {
		report_text_opening(&printer.out, report, options->source);
		report_text_where(&printer.out, report, options->all_tasks);
		ret = print_task_events(&printer, report);
		report_text_black_box(&printer.out, report);
		report_text_rest(&printer.out, trace, report, tasks, options->all_tasks);
		ret = ret ?: print_last_events(&printer, tasks, false, false);
		report_text_heading(&printer.out, has_events ? "the log and the last events" :
					report->may_lack_events ? "the log" :
					"the log; there are no events, as ktrace was not loaded");
	}
	ret = printer_finish(&printer,
			     ret ?: print_timeline(&printer, report, options, style.selection));
	ktrace_selection_free(style.selection);
	return ret;
}

char *report_source(const char *const *paths)
{
	GString *words = g_string_new(NULL);

	for (; *paths; paths++) {
		bool is_plain =
			!(*paths)[strspn(*paths, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "/._-+:")];
		g_autofree char *word = is_plain ? g_strdup(*paths) : g_shell_quote(*paths);

		g_string_append_printf(words, "%s%s", words->len ? " " : "", word);
	}
	return g_string_free(words, false);
}

int print_report(struct ktrace_trace *trace, const struct report_options *options, FILE *to)
{
	struct ktrace_report *report;
	int status;

	busy("reading the kernel's state");
	report = ktrace_report_new(trace);
	status = ktrace_report_add_source(report, options->debug_info);
	busy(NULL);
	if (status)
		status = fail_library();
	else if (options->sections)
		status = print_sections(report, options->sections, options->json, to);
	else if (options->task)
		status = print_one_task(trace, report, options->task, options->json, to);
	else
		status = print_page(trace, report, options, to);
	ktrace_report_free(report);
	return status;
}
