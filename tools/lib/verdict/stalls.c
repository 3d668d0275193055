// SPDX-License-Identifier: GPL-2.0-only
/* A hang may have ended since, or the log may be all that is left of it. */
#include <string.h>

#include "linux/stopped.h"
#include "scene.h"
#include "stalls.h"

#define MAX_VICTIMS	3

/* Such as "a lock"; or NULL if it waits for nothing that its frames tell. */
static const char *what_it_waits_for(const struct kt_scene *scene)
{
	static const struct {
		const char *functions[6], *what;
	} waits[] = {
		{ { "*queued_*_lock_slowpath", "_raw_*lock*", "do_raw_*lock", "osq_lock" },
		  "a spinlock" },
		{ { "smp_call_function*", "csd_lock_wait*", "multi_cpu_stop" }, "another CPU" },
		{ { "*mutex_lock*", "rwsem_down_*", "*rwsem_wait", "mutex_spin_on_owner" },
		  "a lock" },
		{ { "io_schedule*", "submit_bio_wait", "jbd2_log_wait_commit" }, "I/O" },
		{ { "*flush_work*", "*cancel_work*" }, "a work item" },
		{ { "*timer_delete_sync", "*del_timer_sync", "hrtimer_cancel", "tasklet_kill",
		    "*synchronize_irq" }, "a callback to end" },
		{ { "synchronize_rcu*", "*synchronize_srcu*" }, "a grace period" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(waits); i++)
		if (kt_find_frame(scene, waits[i].functions) <= scene->culprit)
			return waits[i].what;
	return NULL;
}

/* A CPU that reports itself, and waits for nothing, is the root. Any CPU may be in a softirq. */
static bool is_root(const struct kt_scene *scene)
{
	const char *line = kt_line(scene->inquiry, scene->complaint, KT_HEADLINE);

	return (strstr(line, "soft lockup") || strstr(line, "hard LOCKUP") ||
		strstr(line, "self-detected stall")) && *kt_in_culprit(scene) &&
	       !what_it_waits_for(scene) &&
	       !kt_is_one_of(kt_symbol_at(scene, scene->culprit),
			     KT_NAMES("*softirq*", "*irq_exit*", "*idle*", "finish_task_switch"));
}

static void tell_victim(struct kt_finding *finding, const struct kt_scene *scene)
{
	const char *line = kt_line(finding->inquiry, scene->complaint, KT_HEADLINE);
	const char *name = line + strlen("INFO: task "), *end = g_strrstr(line, " blocked ");
	const char *what = what_it_waits_for(scene), *who = "A CPU";

	if (scene->complaint->class == KT_HUNG_TASK && end && end > name)
		who = kt_text(finding->inquiry, "%.*s", (int)(end - name), name);
	else if (scene->comm)
		who = kt_text(finding->inquiry, "%s:%u", scene->comm, scene->tid);
	if (*kt_in_culprit(scene))
		kt_say(finding, "%s %s%s%s.", who, what ? "waits for " : "is held up", what ?: "",
		       kt_in_culprit(scene));
}

static void judge_victims(struct kt_finding *finding, const struct kt_complaint *last)
{
	struct kt_inquiry *inquiry = finding->inquiry;
	const struct kt_complaint *first = finding->complaint;
	const char *owner = kt_field(inquiry, first, " likely owned by task ", "");
	unsigned int told = 0;

	finding->is_unnamed = true;
	finding->finding.confidence = "unknown";
	kt_title(finding, first->type->kind, "%s, whose root is unknown", first->type->name);
	kt_say(finding, "Only the log tells of it, and that shows who was held up but not by what.");
	for (const struct kt_complaint *one = first; one <= last && told < MAX_VICTIMS; one++)
		if (one->class == first->class && ++told)
			tell_victim(finding, kt_scene_of(inquiry, one));
	if (owner)
		kt_because(finding, "the kernel thinks that the holder is %s", owner);
	kt_describe_scene(finding, kt_scene_of(inquiry, first));
}

void kt_judge_stalls(struct kt_inquiry *inquiry)
{
	const struct kt_complaint *trouble = inquiry->trouble;
	struct kt_finding *finding;

	if (!trouble || trouble->class < KT_HUNG_TASK || trouble->class > KT_RCU_STALL ||
	    inquiry->is_explained)
		return;
	finding = kt_finding_new(inquiry, trouble->class == KT_LOCKUP ?
					  KT_RANK_FATAL : KT_RANK_LASTING);
	finding->complaint = trouble;
	finding->finding.next = "--tasks all --log all";
	for (const struct kt_complaint *one = trouble; one <= inquiry->last; one++) {
		struct kt_scene *scene =
			one->class == trouble->class ? kt_scene_of(inquiry, one) : NULL;

		if (!scene || !is_root(scene))
			continue;
		kt_only_likely(finding);
		kt_title(finding, "lockup", "A CPU is stuck%s", kt_in_culprit(scene));
		kt_say(finding, "It loops there and waits for no lock, as far as one backtrace can tell.");
		kt_describe_scene(finding, scene);
		return;
	}
	judge_victims(finding, inquiry->last);
}
