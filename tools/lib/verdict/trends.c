// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <string.h>

#include "blackbox/recording.h"
#include "blackbox/values.h"
#include "consumers.h"
#include "ending.h"
#include "history.h"
#include "scene.h"
#include "trends.h"

/* Trouble counts once it has lasted so long. */
#define LASTING		(2 * KT_SECOND)
/* A disk that is well can take a few seconds to spin up or to flush its cache. */
#define STUCK		(4 * KT_SECOND)
/* A class of memory that has grown by so large a part of the RAM has made the shortage. */
#define GROWN_PART	8
/* A sampler that is well has written a sample in this time. */
#define SILENCE		(3 * KT_SECOND)
/* A sampler may stall long before a watchdog ends the machine. */
#define STALE		(600 * KT_SECOND)
/* A disk is failing if it has had so many errors in so short a time before the end. */
#define MIN_ERRORS	3
#define ERROR_AGE	(60 * KT_SECOND)
#define NEXT		"--section vitals,changes"

/* NULL unless the last sample can tell of the end. */
static const struct kt_vitals *last_vitals(const struct kt_inquiry *inquiry)
{
	const struct kt_vitals *vitals = inquiry->recording ? &inquiry->recording->vitals : NULL;

	return vitals && vitals->times->len &&
	       kt_vitals_time(vitals, 0) + (vitals->stopped ? SILENCE : STALE) >
	       inquiry->recording->end ? vitals : NULL;
}

static uint64_t last_figure(const struct kt_vitals *vitals, const char *sign, const char *name)
{
	return kt_series_at(kt_vitals_find(vitals, sign, name), kt_vitals_time(vitals, 0), 0);
}

bool kt_was_short_of_memory(const struct kt_inquiry *inquiry, unsigned int part)
{
	const struct kt_vitals *vitals = last_vitals(inquiry);

	return vitals && kt_vitals_find(vitals, "available", NULL) &&
	       last_figure(vitals, "available", NULL) <
		       (last_figure(vitals, "total", NULL) -
			MIN(last_figure(vitals, "total", NULL),
			    last_figure(vitals, "hugetlb", NULL))) / part;
}

/* The consumer of that sign that had most of @class when they were last counted; or NULL. */
static const struct kt_series *main_consumer(const struct kt_vitals *vitals, const char *class,
					     const char *sign)
{
	const struct kt_series *series, *found = NULL;
	uint64_t whole;

	for (unsigned int i = 0; (series = kt_vitals_next(vitals, sign, &i));)
		if (!found || kt_last_point(series)->time > kt_last_point(found)->time ||
		    (kt_last_point(series)->time == kt_last_point(found)->time &&
		     kt_last_point(series)->value > kt_last_point(found)->value))
			found = series;
	if (!found)
		return NULL;
	/* The class may have grown since, by something else. */
	whole = last_figure(vitals, class, NULL);
	return kt_last_point(found)->value > whole / 2 &&
	       kt_last_point(found)->value < whole + whole / 4 ? found : NULL;
}

void kt_judge_sampled_memory(struct kt_finding *finding, const char *state)
{
	/* The titles are those that a dump would give, and NULL where that would know more. */
	static const struct class {
		const char *sign, *consumers, *title;
	} classes[] = {
		{ "anon", "process", NULL }, { "slab", "slab", NULL }, { "shmem", NULL, KT_SHARED },
		{ "dirty", NULL, "dirty pages" }, { "stacks", NULL, "kernel stacks" },
		{ "pagetables", NULL, "page tables" }, { "percpu", NULL, "per-CPU allocations" },
		{ "hugetlb", NULL, "the pool of huge pages" }, { "vmalloc", NULL, NULL },
		{ "other", NULL, NULL },
	};
	struct kt_inquiry *inquiry = finding->inquiry;
	const struct kt_vitals *vitals = last_vitals(inquiry);
	const struct kt_series *series, *consumer;
	const struct class *class = classes;
	const struct class *largest;
	const char *title, *label, *grown;
	uint64_t growth;

	for (size_t i = 1; i < G_N_ELEMENTS(classes); i++)
		if (last_figure(vitals, classes[i].sign, NULL) >
		    last_figure(vitals, class->sign, NULL))
			class = &classes[i];
	largest = class;
	grown = kt_most_grown_class(inquiry->recording, &growth);
	for (size_t i = 0; grown && i < G_N_ELEMENTS(classes); i++)
		if (!strcmp(classes[i].sign, grown) &&
		    growth > last_figure(vitals, "total", NULL) / GROWN_PART)
			class = &classes[i];
	series = kt_vitals_find(vitals, class->sign, NULL);
	consumer = class->consumers ? main_consumer(vitals, class->sign, class->consumers) : NULL;
	label = series ? kt_keep(inquiry, kt_series_label(series)) : "nothing that was sampled";
	title = consumer ? kt_keep(inquiry, kt_series_label(consumer)) : class->title;
	/* A process goes by its name, without its pid. */
	if (consumer && class == classes && strchr(title, ':'))
		title = kt_text(inquiry, "%.*s", (int)(strrchr(title, ':') - title), title);
	finding->is_unnamed = !title;
	finding->finding.next = NEXT;
	kt_title(finding, "oom", "%s; %s is in %s", state,
		 class == largest ? "the largest part" : "most of the growth", title ?: label);
	kt_say(finding, "In the last sample, %s, %s of the %s were %s, and %s were available.",
	       kt_age_text(inquiry, kt_vitals_time(vitals, 0)),
	       kt_size_text(inquiry, last_figure(vitals, class->sign, NULL)),
	       kt_size_text(inquiry, last_figure(vitals, "total", NULL)), label,
	       kt_size_text(inquiry, last_figure(vitals, "available", NULL)));
	if (consumer)
		kt_say(finding, "When they were last counted, %s, %s had %s.",
		       kt_age_text(inquiry, kt_last_point(consumer)->time),
		       (char *)kt_keep(inquiry, kt_series_label(consumer)),
		       kt_size_text(inquiry, kt_last_point(consumer)->value));
}

/* It explains what a watchdog has complained of, if @complaints has the class of that. */
static struct kt_finding *new_finding(struct kt_inquiry *inquiry, uint64_t since,
				      unsigned int complaints)
{
	bool explains = inquiry->trouble && complaints & 1U << inquiry->trouble->class;
	struct kt_finding *finding = kt_finding_new(inquiry, explains ? KT_RANK_FATAL :
						    inquiry->report->went_on ? KT_RANK_OLD :
									       KT_RANK_LASTING);

	inquiry->is_explained |= explains;
	finding->complaint = explains ? inquiry->trouble : NULL;
	/* Of several, the one that began first may have caused the others. */
	finding->weight = inquiry->recording->end - MIN(since, inquiry->recording->end);
	finding->finding.next = NEXT;
	kt_only_likely(finding);
	return finding;
}

static void tell_ending(struct kt_finding *finding)
{
	if (kt_ending_text(finding->inquiry))
		kt_because(finding, "that lasted until %s", kt_ending_text(finding->inquiry));
}

/* The requests of these wait for those of the disks under them. */
static bool is_stacked(const char *disk)
{
	return g_str_has_prefix(disk, "dm-") || g_str_has_prefix(disk, "md") ||
	       g_str_has_prefix(disk, "loop");
}

/* Returns the name of the disk, or NULL. */
static const char *judge_stuck_disk(struct kt_inquiry *inquiry, const struct kt_vitals *vitals)
{
	const struct kt_series *series, *found = NULL;
	struct kt_finding *finding;
	uint64_t first = 0, count;

	for (unsigned int i = 0; (series = kt_vitals_next(vitals, "inflight", &i));) {
		uint64_t since = kt_disk_stuck_since(inquiry->recording, series->name);

		if (!since || since + STUCK > kt_vitals_time(vitals, 0) ||
		    (found && (is_stacked(found->name) == is_stacked(series->name) ?
			       since >= first : is_stacked(series->name))))
			continue;
		found = series;
		first = since;
	}
	if (!found)
		return NULL;
	count = kt_last_point(found)->value;
	finding = new_finding(inquiry, first, 1U << KT_HUNG_TASK);
	kt_title(finding, "stuck-io", "Stuck I/O on %s", found->name);
	kt_say(finding, "It had %" PRIu64 " request%s in flight in the last sample, and had completed none for %s.",
	       count, count == 1 ? "" : "s",
	       kt_duration(inquiry, kt_vitals_time(vitals, 0) - first));
	tell_ending(finding);
	kt_tell_disk_history(finding, found->name);
	return found->name;
}

static unsigned int recent_errors(const struct kt_io_errors *errors, uint64_t end)
{
	unsigned int count = 0;

	for (unsigned int i = 0; i < errors->times->len; i++)
		count += g_array_index(errors->times, uint64_t, i) + ERROR_AGE > end;
	return count;
}

/* Errors hold nobody up, so this ranks below any hang. */
static void judge_failing_disk(struct kt_inquiry *inquiry, const char *stuck)
{
	const struct kt_io_errors *errors, *found = NULL;
	uint64_t end = inquiry->recording->end;
	struct kt_finding *finding;
	GHashTableIter iter;

	g_hash_table_iter_init(&iter, inquiry->recording->io_errors);
	while (g_hash_table_iter_next(&iter, NULL, (void **)&errors))
		if (g_strcmp0(errors->disk, stuck) != 0 &&
		    recent_errors(errors, end) >
		    (found ? recent_errors(found, end) : MIN_ERRORS - 1))
			found = errors;
	if (!found)
		return;
	finding = new_finding(inquiry, end, 0);
	kt_title(finding, "hardware", "The disk %s fails requests", found->disk);
	kt_say(finding, "It failed at least %u in the last minute.", recent_errors(found, end));
	if (kt_ending_text(inquiry))
		kt_say(finding, "Nothing shows that this is why %s.", kt_ending_text(inquiry));
	kt_tell_disk_history(finding, found->disk);
}

/* The frames of @item from number @first on. */
static struct kt_scene *scene_of_sample(struct kt_inquiry *inquiry, const struct ktrace_item *item,
					unsigned int first)
{
	unsigned int count = item->event.stack->nr_frames - first;
	struct ktrace_chain_frame *frames =
		kt_keep(inquiry, g_new0(struct ktrace_chain_frame, count));
	struct ktrace_chain_frame **list =
		kt_keep(inquiry, g_new(struct ktrace_chain_frame *, count));

	for (unsigned int i = 0; i < count; i++) {
		const char *name = kt_text(inquiry, "%s",
					   ktrace_trace_frame(inquiry->recording->trace, item,
							      first + i));
		const char *offset = strstr(name, "+0x"), *module = strstr(name, " [");

		frames[i] = (struct ktrace_chain_frame){
			.name = name, .exact = item->event.stack->exact >> (first + i) & 1,
			.symbol = offset ?
				kt_text(inquiry, "%.*s", (int)(offset - name), name) : NULL,
			.module = module ? kt_text(inquiry, "%.*s", (int)strcspn(module + 2, "]"),
						   module + 2) : "",
		};
		list[i] = &frames[i];
	}
	return kt_scene_of_chain(inquiry,
				 &(struct ktrace_chain){ .frames = list, .nr_frames = count });
}

static void judge_hog(struct kt_inquiry *inquiry, const struct kt_hogging *hogging)
{
	const struct ktrace_item *last = hogging->last;
	unsigned int nr_frames = last->event.stack->nr_frames;
	bool is_real_time = kt_event_number(last, "rt_priority", 0);
	const char *lasted = kt_duration(inquiry, last->time - hogging->since);
	struct kt_finding *finding;
	struct kt_scene *scene;

	/* A CPU that has been isolated for a task is that task's to keep. */
	if (hogging->in_user_mode && !is_real_time)
		return;
	finding = new_finding(inquiry, hogging->since,
			      1U << KT_HUNG_TASK | 1U << KT_LOCKUP | 1U << KT_RCU_STALL);
	if (hogging->in_user_mode) {
		kt_title(finding, "starvation", "A real-time task, %s, starves a CPU", last->comm);
		kt_say(finding, "%s:%u kept CPU %u from other tasks for %s.", last->comm, last->tid,
		       last->cpu, lasted);
		kt_blame_policy(finding, last->tid);
	} else {
		/* The loop is in the function that the frames which never changed have called. */
		scene = scene_of_sample(inquiry, last,
					nr_frames - MIN(hogging->shared + 1, nr_frames));
		kt_title(finding, "lockup", "A CPU is stuck%s", kt_in_culprit(scene));
		kt_identify_by_caller(finding, scene);
		kt_say(finding, "%s:%u was in the kernel on CPU %u for %s, and did not give it up to tasks that were runnable.",
		       last->comm, last->tid, last->cpu, lasted);
		if (kt_path_of(scene))
			kt_because(finding, "the path in all %u samples of the profile is %s%s",
				   hogging->samples, kt_path_of(scene), kt_module_remark(scene));
	}
	tell_ending(finding);
}

static void judge_hogs(struct kt_inquiry *inquiry)
{
	const struct kt_hogging *hogging, *first = NULL;
	GHashTableIter iter;

	g_hash_table_iter_init(&iter, inquiry->recording->cpus);
	while (g_hash_table_iter_next(&iter, NULL, (void **)&hogging))
		if (hogging->samples && hogging->since + LASTING <= hogging->last->time &&
		    hogging->last->time + LASTING > inquiry->recording->end &&
		    (!first || hogging->since < first->since))
			first = hogging;
	if (first)
		judge_hog(inquiry, first);
}

static void judge_silent_cpu(struct kt_inquiry *inquiry, const struct kt_vitals *vitals)
{
	const struct kt_series *series;

	for (unsigned int i = 0; (series = kt_vitals_next(vitals, "silent", &i));) {
		const struct kt_hogging *hogging = g_hash_table_lookup(
			inquiry->recording->cpus,
			GSIZE_TO_POINTER(g_ascii_strtoull(series->name, NULL, 10)));
		struct kt_finding *finding;
		unsigned int back = 0;
		uint64_t since;

		while (kt_vitals_time(vitals, back) &&
		       kt_series_at(series, kt_vitals_time(vitals, back), 0))
			back++;
		since = kt_vitals_time(vitals, back);
		/* The profile has a sample only from a timer interrupt. */
		if (back < 2 || !since ||
		    (hogging && hogging->last->time > kt_vitals_time(vitals, 1)))
			continue;
		finding = new_finding(inquiry, since, 0);
		finding->is_unnamed = true;
		kt_title(finding, "lockup", "A CPU takes no interrupts");
		kt_say(finding, "CPU %s was not idle, and had no timer interrupt for %s.",
		       series->name, kt_duration(inquiry, kt_vitals_time(vitals, 0) - since));
		kt_say(finding, "It spins with interrupts off, or a hypervisor or the firmware keeps it.");
		tell_ending(finding);
		if (hogging)
			kt_because(finding, "it was last seen %s, in %s:%u%s",
				   kt_age_text(inquiry, hogging->last->time), hogging->last->comm,
				   hogging->last->tid,
				   kt_in_culprit(scene_of_sample(inquiry, hogging->last, 0)));
		return;
	}
}

void kt_judge_trends(struct kt_inquiry *inquiry)
{
	const struct kt_vitals *vitals = last_vitals(inquiry);

	if (!inquiry->recording || inquiry->report->tasks[0])
		return;
	judge_failing_disk(inquiry, vitals ? judge_stuck_disk(inquiry, vitals) : NULL);
	judge_hogs(inquiry);
	if (vitals)
		judge_silent_cpu(inquiry, vitals);
}

void kt_tell_silence(struct kt_finding *verdict)
{
	struct kt_inquiry *inquiry = verdict->inquiry;
	const struct kt_vitals *vitals = last_vitals(inquiry);

	if (vitals && !vitals->stopped &&
	    kt_vitals_time(vitals, 0) + SILENCE < inquiry->recording->end)
		kt_because(verdict, "the sampler of vital signs last ran %s, so it had stalled or was killed",
			   kt_age_text(inquiry, kt_vitals_time(vitals, 0)));
}
