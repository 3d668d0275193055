// SPDX-License-Identifier: GPL-2.0-only
#include <libktrace/report.h>

#include "analysis/backlog.h"
#include "report_last.h"
#include "report_parts.h"

#define EVENTS_EACH	4
#define MAX_TEXT_TASKS	20

static bool is_stuck(const struct ktrace_task *task)
{
	return task->state == 'D' || task->waits_for;
}

/* An interrupt's events are not the task's doing. */
static int gather(struct ktrace_trace *trace, GHashTable *by_tid)
{
	struct ktrace_selection *selection = ktrace_selection_new();
	int ret = ktrace_selection_start(selection, trace, 0);
	struct ktrace_item item;

	while (ret >= 0 && (ret = ktrace_selection_next(selection, &item)) > 0) {
		struct ktrace_origin origin = { 0 };
		struct kt_backlog *last = item.type == KTRACE_ITEM_EVENT ?
						  g_hash_table_lookup(by_tid,
								      GUINT_TO_POINTER(item.tid)) :
						  NULL;

		if (!last || (ktrace_event_origin(&item.event, &origin) && origin.context))
			continue;
		item.event.stack = NULL;
		kt_backlog_push(last, &item);
		if (last->events > EVENTS_EACH)
			kt_backlog_pop(last, &item);
	}
	ktrace_selection_free(selection);
	return ret;
}

static void free_backlog(void *backlog)
{
	kt_backlog_clear(backlog);
	g_free(backlog);
}

int print_last_of_stuck(struct printer *printer, const GPtrArray *tasks, bool json)
{
	g_autoptr(GHashTable) by_tid = g_hash_table_new_full(NULL, NULL, NULL, free_backlog);
	unsigned int shown = 0;
	struct ktrace_item item;
	int ret;

	for (unsigned int i = 0; i < tasks->len; i++)
		if (is_stuck(tasks->pdata[i]))
			g_hash_table_insert(by_tid,
					    GUINT_TO_POINTER(
						    ((struct ktrace_task *)tasks->pdata[i])->tid),
					    g_new0(struct kt_backlog, 1));
	ret = g_hash_table_size(by_tid) ? gather(printer->trace, by_tid) : 0;
	for (unsigned int i = 0; i < tasks->len && !ret; i++) {
		const struct ktrace_task *task = tasks->pdata[i];
		struct kt_backlog *last = g_hash_table_lookup(by_tid, GUINT_TO_POINTER(task->tid));

		if (!last || !last->events || (!json && ++shown > MAX_TEXT_TASKS))
			continue;
		if (!json)
			report_text_heading(&printer->out, "what %s:%u last did", task->comm,
					    task->tid);
		while (kt_backlog_pop(last, &item))
			if (json)
				json_put_event_as(&printer->out, "last", printer->trace, &item);
			else
				printer_item(printer, &item);
	}
	if (shown > MAX_TEXT_TASKS)
		report_text_heading(&printer->out,
				    "%u more stuck tasks have events; --format json has them all",
				    shown - MAX_TEXT_TASKS);
	return ret;
}
