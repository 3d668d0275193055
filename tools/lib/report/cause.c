// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "cause.h"
#include "globs.h"

#define MAX_CAUSES	4
#define MAX_LARGEST	10
/* The module logs a freeze just after it. */
#define AFTERMATH_NS	100000000

#define OOM		"* invoked oom-killer: gfp_mask=*"

/* "Tainted: G    D W  OE   6.1.0": the letters, up to the release. */
static const char *taints_in(struct kt_report *r, const char *line)
{
	const char *from = strstr(line, " Tainted: ");
	char *letters, *to;

	if (!from)
		return strstr(line, " Not tainted ") ? "" : NULL;
	from += strlen(" Tainted: ");
	letters = kt_report_new0(r, char, strlen(from) + 1);
	for (to = letters; *from == ' ' || g_ascii_isupper(*from); from++)
		if (*from != ' ' && *from != 'G')
			*to++ = *from;
	return letters;
}

static void add_lines(struct kt_report *r, const struct kt_complaint *complaint)
{
	for (int stage = 0; stage <= KT_DIE; stage++)
		if (complaint->lines[stage] != KT_NO_LINE)
			g_ptr_array_add(r->cause, r->log->pdata[complaint->lines[stage]]);
}

void kt_report_find_taints(struct kt_report *r)
{
	struct ktrace_log **log = (struct ktrace_log **)r->log->pdata;

	for (size_t i = r->log->len; i-- && !r->report.taints;)
		r->report.taints = taints_in(r, log[i]->text);
}

static void find_cause(struct kt_report *r, const struct kt_complaint *told)
{
	const struct kt_inquiry *inquiry = &r->inquiry;
	const struct kt_complaint *first = inquiry->trouble;
	struct ktrace_log *lost;

	/* The verdict may have gone back to an earlier OOM kill, of which the last is a sequel. */
	if (first && first->class == KT_OOM && told->class == KT_OOM)
		first = MIN(first, told);
	for (const struct kt_complaint *one = first; one && one <= inquiry->last; one++)
		if (one->class == first->class)
			add_lines(r, one);
	if (inquiry->panic_line) {
		add_lines(r, inquiry->panic_line);
	} else if (inquiry->panic) {
		lost = kt_report_new0(r, struct ktrace_log, 1);
		lost->text = kt_report_own(r, g_strconcat("Kernel panic - not syncing: ",
							  inquiry->panic, NULL));
		lost->time = r->now;
		g_ptr_array_add(r->cause, lost);
	}
	/* The first lines say what went wrong, and the last what the kernel did about it. */
	if (r->cause->len > MAX_CAUSES)
		g_ptr_array_remove_range(r->cause, MAX_CAUSES - 1, r->cause->len - MAX_CAUSES);
}

void kt_report_find_lines(struct kt_report *r, const struct kt_finding *verdict)
{
	const struct kt_inquiry *inquiry = &r->inquiry;
	const struct kt_complaint *first = (const void *)inquiry->complaints->data;
	const struct kt_complaint *told =
		verdict->complaint ?: inquiry->trouble ?: inquiry->panic_line;
	struct ktrace_log **log = (struct ktrace_log **)r->log->pdata;
	size_t count = r->log->len;

	find_cause(r, told);
	r->report.first_trouble = inquiry->complaints->len ? first->first : count;
	if (inquiry->complaints->len && !g_ptr_array_find(r->cause, log[first->head], NULL))
		r->report.earlier = log[first->head];
	r->report.verdict_line = MIN(verdict->first_line, told ? told->first : count);
	while (r->report.marker && !inquiry->panicked && count > (told ? told->end : 0) &&
	       log[count - 1]->time > inquiry->end + AFTERMATH_NS)
		count--;
	r->report.nr_log_before = count;
}

static void involve(struct kt_report *r, GHashTable *known, const struct ktrace_task *task)
{
	for (; task && g_hash_table_add(known, (void *)task); task = task->holder)
		g_ptr_array_add(r->involved, (void *)task);
}

static int largest_first(const void *a, const void *b)
{
	uint64_t left = (*(struct ktrace_task *const *)a)->rss,
		 right = (*(struct ktrace_task *const *)b)->rss;

	return (left < right) - (left > right);
}

static void find_largest(struct kt_report *r)
{
	for (size_t i = 0; i < r->waits.nr_tasks; i++)
		if (((struct ktrace_task *)r->tasks->pdata[i])->rss)
			g_ptr_array_add(r->largest, r->tasks->pdata[i]);
	g_ptr_array_sort(r->largest, largest_first);
	g_ptr_array_set_size(r->largest, MIN(r->largest->len, MAX_LARGEST));
}

void kt_report_find_involved(struct kt_report *r)
{
	g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
	struct ktrace_task **tasks = (struct ktrace_task **)r->tasks->pdata;

	for (unsigned int i = 0; i < r->inquiry.findings->len; i++) {
		const GPtrArray *own = ((struct kt_finding *)r->inquiry.findings->pdata[i])->tasks;

		for (unsigned int k = 0; k < own->len; k++)
			involve(r, known, own->pdata[k]);
	}
	for (size_t i = 0; i < r->cause->len; i++) {
		const char *line = ((struct ktrace_log *)r->cause->pdata[i])->text;

		if (!r->largest->len &&
		    (kt_glob_matches(OOM, line) || strcasestr(line, "out of memory")))
			find_largest(r);
	}
	for (size_t i = 0; i < r->waits.nr_tasks; i++)
		if (tasks[i]->waits_for)
			involve(r, known, tasks[i]);
}
