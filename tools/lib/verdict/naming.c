// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "ending.h"
#include "linux/logged/logged.h"
#include "naming.h"
#include "oops.h"
#include "panic.h"

#define SIGNATURE_LENGTH	16

/* A check may warn of what it has found just before its oops. */
static struct kt_state *own_lines(const struct kt_finding *finding)
{
	const struct kt_inquiry *inquiry = finding->inquiry;
	const struct kt_complaint *own = finding->complaint;
	const struct kt_complaint *before = kt_complaint_before(inquiry, own, KT_AFTERSHOCK_NS);
	bool with_detail = own->class == KT_OOPS && before && before->class == KT_WARNING;
	size_t end = kt_traced_by(inquiry->log, inquiry->complaints, own)->end;
	struct kt_state *state = kt_state_new();

	for (size_t row = (with_detail ? before : own)->first; row < end; row++)
		kt_state_add_line(state, kt_log_time(inquiry->log, row),
				  kt_log_text(inquiry->log, row));
	kt_read_logged(state);
	return state;
}

/* Judge its lines as if they were all that is left. What only memory shows becomes a sentence. */
static void name_by_log(struct kt_finding *finding)
{
	static const void *const none[1];
	const struct ktrace_report report = {
		.cpus = (const void *)none, .tasks = (const void *)none, .from_log = true,
	};
	g_autoptr(kt_state) state = own_lines(finding);
	const char *title = finding->finding.title;
	struct kt_inquiry twin = {
		.report = &report, .state = state, .log = kt_state_find(state, "log"),
		.end = kt_log_time(finding->inquiry->log, finding->complaint->end - 1),
		.findings = kt_findings_new(), .owned = finding->inquiry->owned,
	};
	const struct kt_finding *logged;

	kt_find_ending(&twin, ktrace_table_rows(twin.log));
	kt_judge_oopses(&twin);
	kt_judge_panic(&twin);
	logged = twin.findings->len ? twin.findings->pdata[0] : NULL;
	if (logged && logged->has_frames && !logged->is_unnamed) {
		finding->finding.title = logged->finding.title;
		finding->identity = logged->identity;
	}
	if (strcmp(title, finding->finding.title) != 0)
		kt_say_first(finding, kt_text(&twin, "The memory tells more: %c%s.",
					      g_ascii_islower(title[1]) || title[1] == ' ' ?
					      g_ascii_tolower(*title) : *title, title + 1));
	kt_inquiry_clear(&twin);
}

void kt_name_finding(struct kt_finding *finding)
{
	const struct kt_complaint *complaint = finding->complaint;
	g_autofree char *name = NULL;
	char *signature;

	if (complaint && !finding->inquiry->report->from_log &&
	    (complaint->class <= KT_OOPS || complaint->class == KT_PANIC))
		name_by_log(finding);
	if (finding->is_unnamed)
		return;
	name = g_strjoin("\n", finding->finding.title, finding->identity, NULL);
	signature = g_compute_checksum_for_string(G_CHECKSUM_SHA256, name, -1);
	signature[SIGNATURE_LENGTH] = '\0';
	finding->finding.signature = kt_keep(finding->inquiry, signature);
}
