// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "checks.h"
#include "ending.h"
#include "oops.h"
#include "pointer.h"
#include "sanitizer.h"
#include "scene.h"

/* An oops that is older is not why anyone ended the machine. */
#define RECENT		(60 * KT_SECOND)
/* A double fault with more frames than this comes from a full stack. */
#define DEEP_STACK	64

/* If the log has lost the first lines of a page fault, the instruction still tells the address. */
static bool is_bad_access(const struct kt_scene *scene, const char *access)
{
	const struct kt_complaint *complaint = scene->complaint;
	bool has_operand = access && *access != 'd';

	if (!complaint)
		return has_operand;
	return !g_strcmp0(complaint->type->kind, "bad-pointer") ||
	       (has_operand && !strcmp(complaint->type->name, "Page fault"));
}

static void judge(struct kt_finding *finding, const struct kt_scene *scene)
{
	const struct ktrace_table *faults = kt_table_of(scene->inquiry, "fault");
	const char *instruction = ktrace_table_text(faults, scene->fault, "instruction");
	const char *access = ktrace_table_text(faults, scene->fault, "access");
	const char *kind = scene->complaint ? scene->complaint->type->kind : NULL;
	bool jumped = !g_strcmp0(access, "execute");

	if (!g_strcmp0(kind, "stack-overflow") ||
	    (kind && !strcmp(scene->complaint->type->name, "Double fault") &&
	     scene->chain.nr_frames > DEEP_STACK)) {
		kt_judge_stack_overflow(finding, scene);
		instruction = NULL;
	} else if (jumped || is_bad_access(scene, access)) {
		kt_judge_pointer(finding, scene);
	} else if (kind) {
		kt_judge_check(finding, scene);
	} else {
		kt_title(finding, "bug", "Oops%s", kt_in_culprit(scene));
		kt_say(finding, "The log has lost the oops, but its registers and its stack are left.");
	}
	kt_describe_scene(finding, scene);
	if (!g_strcmp0(access, "check"))
		kt_because(finding, "what faulted is KASAN's check of that address, at %s",
			   ktrace_table_text(faults, scene->fault, "place") ?: "?");
	else if (instruction && access && !jumped)
		kt_because(finding, "the instruction is `%s`, at %s", instruction,
			   ktrace_table_text(faults, scene->fault, "place") ?: "?");
	finding->finding.next = scene->fault != KT_NO_ROW ? "--section fault,origin,address" :
							    "--log all";
}

/*
 * Sleeping in atomic context wrecks the CPU's state, and KASAN lets a bad access go ahead. But if
 * that access faults, as it does outside a vmalloc area, the oops tells more than KASAN.
 */
static bool leads_to_oops(struct kt_inquiry *inquiry, const struct kt_complaint *complaint)
{
	const char *line = kt_line(inquiry, complaint, KT_HEADLINE);

	if (kt_is_caught_misuse(inquiry, complaint))
		return !strstr(line, " vmalloc-out-of-bounds ");
	return g_str_has_prefix(line, "BUG: scheduling while atomic") &&
	       kt_scene_of(inquiry, complaint)->context != KT_IN_TASK;
}

/* The first such complaint of the same task, just before @oops; or NULL. */
static const struct kt_complaint *cause_before(struct kt_inquiry *inquiry,
					       const struct kt_complaint *oops)
{
	const struct kt_complaint *one = oops, *found = NULL;
	struct kt_logged_task victim, task;

	if (!kt_logged_task(inquiry->log, oops, &victim))
		return NULL;
	while ((one = kt_complaint_before(inquiry, one, KT_AFTERSHOCK_NS)) &&
	       one->time + KT_AFTERSHOCK_NS >= oops->time)
		if (kt_logged_task(inquiry->log, one, &task) && task.tid == victim.tid &&
		    (task.tid || task.cpu == victim.cpu) && leads_to_oops(inquiry, one))
			found = one;
	return found;
}

static void judge_fatal(struct kt_inquiry *inquiry)
{
	const struct kt_complaint *first = cause_before(inquiry, inquiry->trouble) ?:
					   inquiry->trouble;
	struct kt_finding *finding = kt_finding_new(inquiry, KT_RANK_FATAL);

	judge(finding, kt_scene_of(inquiry, first));
	if (first != inquiry->last) {
		kt_only_likely(finding);
		kt_because(finding, "%s later it was followed by: %s",
			   kt_log_span(inquiry,
				       inquiry->last->time - MIN(first->time, inquiry->last->time)),
			   kt_log_text(inquiry->log, inquiry->last->head));
	} else if (first->class == KT_WARNING && inquiry->panic && strstr(inquiry->panic, " set")) {
		kt_because(finding, "the machine would have gone on, but %s",
			   kt_ending_text(inquiry));
	}
}

static void judge_outlived(struct kt_inquiry *inquiry)
{
	const struct kt_complaint *oops = kt_first_of_last_oopses(inquiry->complaints, NULL);
	struct kt_finding *finding;
	uint64_t age;

	if (!oops || (inquiry->trouble && inquiry->trouble->class == KT_OOPS))
		return;
	age = inquiry->end - MIN(oops->time, inquiry->end);
	finding = kt_finding_new(
		inquiry, age < RECENT && !inquiry->report->went_on ? KT_RANK_RECENT : KT_RANK_OLD);
	judge(finding, kt_scene_of(inquiry, oops));
	kt_only_likely(finding);
	g_ptr_array_insert(finding->evidence, 0,
			   (void *)kt_text(inquiry, "the oops killed only its task; the machine ran on for %s%s%s",
					   kt_log_span(inquiry, age),
					   kt_ending_text(inquiry) ? ", until " : "",
					   kt_ending_text(inquiry) ?: ""));
}

void kt_judge_oopses(struct kt_inquiry *inquiry)
{
	struct kt_scene *scene = kt_scene_of_panic(inquiry);

	if (inquiry->trouble && inquiry->trouble->class <= KT_OOPS) {
		judge_fatal(inquiry);
	} else if (!inquiry->trouble && scene->fault != KT_NO_ROW) {
		scene->complaint = NULL;
		judge(kt_finding_new(inquiry, KT_RANK_FATAL), scene);
	}
	judge_outlived(inquiry);
}
