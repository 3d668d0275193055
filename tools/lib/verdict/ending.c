// SPDX-License-Identifier: GPL-2.0-only
#include "ending.h"
#include "globs.h"
#include "history.h"
#include "sanitizer.h"
#include "scene.h"

#define PANIC_PREFIX	"Kernel panic - not syncing: "
/* Backtraces of many CPUs on a serial console may lie between a complaint and its panic. */
#define MAX_DELAY	(120 * KT_SECOND)
/* A machine that did not panic may have got over anything older. */
#define STILL_FRESH	(5 * KT_SECOND)
/* The module notes trouble at about the time at which the kernel logs it. */
#define NOTED_WITHIN	(KT_SECOND / 20)

#define CLASS(class)	(1U << (class))
#define ANY_CLASS	(CLASS(KT_PANIC) - 1)

/* The panics that only end what has been reported before them. */
static const struct sequel {
	const char *message;
	unsigned int classes;
} sequels[] = {
	{ "*Fatal exception*", CLASS(KT_OOPS) | CLASS(KT_BY_HAND) },
	{ "Oopsed too often*", CLASS(KT_OOPS) },
	{ "Aiee, killing interrupt handler*", CLASS(KT_OOPS) },
	{ "Attempted to kill the idle task*", CLASS(KT_OOPS) },
	{ "Machine halted*", CLASS(KT_OOPS) },
	{ "kernel stack overflow*", CLASS(KT_OOPS) | CLASS(KT_WARNING) },
	{ "*panic_on_warn set*", CLASS(KT_WARNING) },
	{ "*warned too often*", CLASS(KT_WARNING) },
	{ "kasan.fault=panic*", CLASS(KT_WARNING) },
	{ "panic_on_taint set*", ANY_CLASS },
	{ "scheduling while atomic*", CLASS(KT_WARNING) },
	{ "hung_task: *", CLASS(KT_HUNG_TASK) },
	{ "softlockup: *", CLASS(KT_LOCKUP) },
	{ "Hard LOCKUP*", CLASS(KT_LOCKUP) },
	{ "workqueue: *stall*", CLASS(KT_LOCKUP) },
	{ "RCU Stall*", CLASS(KT_RCU_STALL) },
	{ "Out of memory*", CLASS(KT_OOM) },
	{ "System is deadlocked on memory*", CLASS(KT_OOM) },
	{ "sysrq triggered crash*", CLASS(KT_BY_HAND) },
	{ "NMI*: Not continuing*", CLASS(KT_BY_HAND) | CLASS(KT_HARDWARE) },
	{ "*[Mm]achine check*", CLASS(KT_HARDWARE) },
	{ "*MCE*", CLASS(KT_HARDWARE) },
	{ "*Fatal hardware error*", CLASS(KT_HARDWARE) },
	{ "UE *", CLASS(KT_HARDWARE) },
	{ "Asynchronous SError*", CLASS(KT_HARDWARE) },
};

static unsigned int classes_of_cause(uint32_t cause)
{
	static const unsigned int classes[KTRACE_NR_CAUSES] = {
		[KTRACE_CAUSE_OOPS] = CLASS(KT_OOPS), [KTRACE_CAUSE_WARN] = CLASS(KT_WARNING),
		[KTRACE_CAUSE_HUNG_TASK] = CLASS(KT_HUNG_TASK), [KTRACE_CAUSE_OOM] = CLASS(KT_OOM),
		[KTRACE_CAUSE_LOCKUP] = CLASS(KT_LOCKUP),
		[KTRACE_CAUSE_RCU_STALL] = CLASS(KT_RCU_STALL),
	};

	return cause < KTRACE_NR_CAUSES ? classes[cause] : 0;
}

static const struct kt_complaint *complaint_at(const struct kt_inquiry *inquiry, unsigned int index)
{
	return &g_array_index(inquiry->complaints, struct kt_complaint, index);
}

/* The last of @classes whose last line is at most @ns older than the end. */
static const struct kt_complaint *last_of(const struct kt_inquiry *inquiry, unsigned int classes,
					  uint64_t ns)
{
	for (unsigned int i = inquiry->complaints->len; i--;) {
		const struct kt_complaint *one = complaint_at(inquiry, i);

		if (CLASS(one->class) & classes &&
		    (!inquiry->panic_line || one <= inquiry->panic_line))
			return one->time + ns >= inquiry->end ? one : NULL;
	}
	return NULL;
}

/* The kernel may log it just before or just after the module has noted it. */
static const struct kt_complaint *nearest_of(const struct kt_inquiry *inquiry, unsigned int classes)
{
	const struct kt_complaint *found = NULL;

	for (unsigned int i = 0; i < inquiry->complaints->len; i++) {
		const struct kt_complaint *one = complaint_at(inquiry, i);

		if (!(CLASS(one->class) & classes) || one->time + STILL_FRESH < inquiry->end ||
		    one->time > inquiry->end + STILL_FRESH)
			continue;
		found = one;
		if (kt_log_time(inquiry->log, one->end - 1) + NOTED_WITHIN >=
		    inquiry->end)
			break;
	}
	return found;
}

static const struct kt_complaint *what_panic_follows(struct kt_inquiry *inquiry)
{
	const struct kt_complaint *oops = last_of(inquiry, CLASS(KT_OOPS), MAX_DELAY);
	struct kt_logged_task task;

	/* With kdump, an oops ends the machine before any panic. */
	if (!inquiry->panic)
		return last_of(inquiry, CLASS(KT_OOPS) | CLASS(KT_BY_HAND), MAX_DELAY);
	if (g_str_has_prefix(inquiry->panic, "Attempted to kill init"))
		return oops && kt_logged_task(inquiry->log, oops, &task) && task.tid == 1 ? oops :
											    NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(sequels); i++) {
		inquiry->is_sequel = kt_glob_matches(sequels[i].message, inquiry->panic);
		if (inquiry->is_sequel)
			return last_of(inquiry, sequels[i].classes, MAX_DELAY);
	}
	return NULL;
}

/*
 * Trouble comes in runs, whose first tells most. But a warning that panics is the cause itself,
 * and what KASAN has caught is graver than any other warning.
 */
static const struct kt_complaint *first_of_run(const struct kt_inquiry *inquiry,
					       const struct kt_complaint *last)
{
	unsigned int classes = CLASS(KT_OOPS) | CLASS(KT_HUNG_TASK) | CLASS(KT_LOCKUP) |
			       CLASS(KT_HARDWARE) | (inquiry->panicked ? 0 : CLASS(KT_WARNING));
	const struct kt_complaint *first = last;

	if (!last || !(CLASS(last->class) & classes))
		return last;
	for (const struct kt_complaint *one = last; one != complaint_at(inquiry, 0) &&
	     one[-1].time + KT_AFTERSHOCK_NS >= first->time;)
		if ((--one)->class == last->class &&
		    (one->class != KT_HARDWARE || one->type == last->type) &&
		    (kt_is_caught_misuse(inquiry, one) || !kt_is_caught_misuse(inquiry, first)))
			first = one;
	return first;
}

/*
 * A log that just ends tells of no death, so its last trouble is what was asked about, however old.
 * If another boot follows, only what came near the end can be why.
 */
static const struct kt_complaint *last_in_log(const struct kt_inquiry *inquiry)
{
	uint64_t age = kt_was_restarted(inquiry) ? MAX_DELAY : inquiry->end;

	for (unsigned int i = inquiry->complaints->len; i--;) {
		const struct kt_complaint *one = complaint_at(inquiry, i);

		if ((one->class != KT_WARNING || kt_is_caught_misuse(inquiry, one)) &&
		    !kt_is_corrected(one->type) && one->time + age >= inquiry->end)
			return one;
	}
	return kt_was_restarted(inquiry) ? NULL : last_of(inquiry, CLASS(KT_WARNING), MAX_DELAY);
}

void kt_find_ending(struct kt_inquiry *inquiry, size_t nr_lines)
{
	const struct ktrace_marker *marker = inquiry->report->marker;
	const char *line;

	inquiry->complaints = kt_find_complaints(inquiry->log, nr_lines);
	inquiry->panic = ktrace_table_text(kt_table_of(inquiry, "machine"), 0, "panic_message");
	if (marker && marker->cause != KTRACE_CAUSE_PANIC && !inquiry->panicked) {
		inquiry->last = nearest_of(inquiry, classes_of_cause(marker->cause));
		inquiry->trouble = inquiry->last;
		return;
	}
	/* A running kernel has not panicked, whatever has been written to its log. */
	if (!inquiry->report->live)
		inquiry->panic_line = last_of(inquiry, CLASS(KT_PANIC), inquiry->end);
	if (inquiry->panic_line) {
		line = kt_line(inquiry, inquiry->panic_line, KT_HEADLINE);
		inquiry->panic =
			line + (g_str_has_prefix(line, PANIC_PREFIX) ? strlen(PANIC_PREFIX) : 0);
		inquiry->panicked = true;
		inquiry->end = inquiry->panic_line->time;
	}
	if (inquiry->panicked)
		inquiry->last = what_panic_follows(inquiry);
	else if (inquiry->report->from_log)
		inquiry->last = last_in_log(inquiry);
	else
		inquiry->last = last_of(inquiry, ANY_CLASS & ~CLASS(KT_WARNING), STILL_FRESH);
	if (inquiry->report->from_log && inquiry->last && !strcmp(inquiry->last->type->name, "SysRq"))
		inquiry->panicked = true;
	inquiry->trouble = first_of_run(inquiry, inquiry->last);
}

static bool is_by_hand(const struct kt_inquiry *inquiry)
{
	return inquiry->panicked &&
	       (inquiry->trouble ? inquiry->trouble->class == KT_BY_HAND :
				   inquiry->panic && g_str_has_prefix(inquiry->panic, "sysrq "));
}

const char *kt_ending_text(struct kt_inquiry *inquiry)
{
	if (is_by_hand(inquiry))
		return "it was crashed by hand";
	if (inquiry->panicked)
		return inquiry->panic ?
			       kt_text(inquiry, "it panicked with \"%s\"", inquiry->panic) :
			       "it crashed";
	if (inquiry->report->from_log)
		return kt_was_restarted(inquiry) ? "it started again with no shutdown" : NULL;
	if (inquiry->report->live || inquiry->report->marker)
		return NULL;
	return inquiry->report->ending ? "it was reset" : "it was dumped from outside";
}

static void say_what_is_ruled_out(struct kt_inquiry *inquiry, struct kt_finding *finding)
{
	if (inquiry->report->nr_log)
		kt_because(finding, "the end of the log has no oops, stall, shortage of memory or hardware error");
	if (inquiry->report->tasks[0] && !inquiry->report->from_log)
		kt_because(finding, "no task is deadlocked, or has waited 2 s for a lock, a disk, a work item, RCU or a CPU");
}

void kt_tell_end_of_log(struct kt_finding *verdict)
{
	struct kt_inquiry *inquiry = verdict->inquiry;
	uint64_t after;

	if (inquiry->panicked || !inquiry->trouble || verdict->rank == KT_RANK_ENDING)
		return;
	after = inquiry->end - MIN(kt_log_time(inquiry->log, inquiry->last->end - 1), inquiry->end);
	if (after > STILL_FRESH)
		kt_say_first(verdict, kt_text(inquiry, "The machine outlived it: the log goes on for %s.",
					      kt_log_span(inquiry, after)));
	else
		kt_because(verdict, "the log has no panic, and %s", kt_was_restarted(inquiry) ?
			   "the next boot follows" : "ends here");
}

static void judge_by_hand(struct kt_inquiry *inquiry, struct kt_finding *finding)
{
	const struct ktrace_cpu *where = inquiry->report->where;
	bool is_nmi = inquiry->trouble && !strcmp(inquiry->trouble->type->name, "NMI");
	struct kt_scene *scene = kt_scene_of_panic(inquiry);

	kt_title(finding, "by-hand", "Crashed by hand, with %s", is_nmi ? "an NMI" : "SysRq");
	if (is_nmi) {
		kt_only_likely(finding);
		kt_say(finding, "An NMI came from outside the kernel: from an operator, a hypervisor or a hardware watchdog.");
	} else if ((where || inquiry->report->from_log) && scene->context == KT_IN_TASK &&
		   scene->comm) {
		kt_say(finding, "%s:%u asked for the crash through /proc/sysrq-trigger.",
		       scene->comm, scene->tid);
	} else {
		kt_say(finding, "Someone asked for the crash with the sysrq key or its trigger.");
	}
	kt_say(finding, "%s", inquiry->report->from_log ?
	       "The log does not show why; only a dump has a hang that no watchdog has reported." :
	       "Nothing was found to be wrong with the machine.");
	finding->is_unnamed = inquiry->report->from_log;
	kt_blame_change(finding, "sysrq", "c", NULL);
	say_what_is_ruled_out(inquiry, finding);
}

void kt_judge_ending(struct kt_inquiry *inquiry)
{
	struct kt_finding *finding = kt_finding_new(inquiry, KT_RANK_ENDING);
	const struct ktrace_report *report = inquiry->report;

	finding->finding.next = "--tasks all --log all";
	if (is_by_hand(inquiry)) {
		judge_by_hand(inquiry, finding);
		return;
	}
	if (report->ending == KTRACE_ENDING_RESET)
		kt_blame_change(finding, "sysrq", "b", NULL);
	finding->finding.confidence = "unknown";
	finding->is_unnamed = true;
	kt_title(finding, "unknown", "%s",
		 inquiry->panicked || inquiry->trouble || report->ending ||
		 kt_was_restarted(inquiry) ? "The cause is unknown" : KTRACE_NO_TROUBLE);
	if (inquiry->trouble)
		kt_say(finding, "The kernel reported \"%s\", and there is too little to tell why.",
		       kt_log_text(inquiry->log, inquiry->trouble->head));
	else if (inquiry->panicked)
		kt_say(finding, "All that is known is that %s.", kt_ending_text(inquiry));
	else if (inquiry->probe)
		kt_say(finding, "The probe %s froze a buffer, and the machine went on.",
		       inquiry->probe);
	else if (report->marker)
		kt_say(finding, "A buffer noted trouble (%s) that the log does not show.",
		       ktrace_cause_name(report->marker->cause));
	else if (kt_was_restarted(inquiry))
		kt_say(finding, "The log breaks off with no shutdown, and the next boot follows.");
	else if (report->from_log)
		kt_say(finding, "The log tells of no trouble%s.",
		       inquiry->complaints->len ? " but for old warnings" : "");
	else if (kt_ending_text(inquiry))
		kt_say(finding, "The kernel did not panic; %s.", kt_ending_text(inquiry));
	else
		kt_say(finding, "The machine is running.");
	finding->on_panic_cpu = inquiry->panicked && !inquiry->trouble;
	if (!inquiry->trouble && !inquiry->panicked)
		say_what_is_ruled_out(inquiry, finding);
}
