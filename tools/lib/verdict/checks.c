// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <string.h>

#include "checks.h"
#include "sanitizer.h"
#include "scan.h"
#include "values.h"

#define MIN_RECURSION	4
#define MAX_MESSAGE	2
/* A driver often logs what is wrong just before its BUG(). */
#define JUST_BEFORE	(KT_SECOND / 10)

static bool tell_recursion(struct kt_finding *finding, const struct kt_scene *scene)
{
	uint32_t first = 0, period, repeats = 0, after;
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autofree char *cycle = NULL;
	const char *last;

	for (; first < scene->chain.nr_frames && repeats < MIN_RECURSION; first++)
		repeats = ktrace_chain_repeats(&scene->chain, first, &period);
	if (repeats < MIN_RECURSION)
		return false;
	after = --first + period * repeats;
	for (uint32_t i = first; i < first + period; i++)
		if (!g_ptr_array_find_with_equal_func(names, scene->chain.frames[i]->symbol ?: "?",
						      g_str_equal, NULL))
			g_ptr_array_add(names, (void *)(scene->chain.frames[i]->symbol ?: "?"));
	/* The stack may end at any point of the cycle, and the title must not depend on that. */
	g_ptr_array_sort(names, kt_compare_strings);
	while (after < scene->chain.nr_frames &&
	       g_ptr_array_find_with_equal_func(names, scene->chain.frames[after]->symbol ?: "?",
						g_str_equal, NULL))
		after++;
	while (g_strcmp0(scene->chain.frames[first]->symbol ?: "?", names->pdata[0]))
		first++;
	kt_title(finding, "stack-overflow", "Stack overflow by recursion in %s",
		 kt_function_of(scene, first) ?: "unknown code");
	last = g_ptr_array_steal_index(names, names->len - 1);
	g_ptr_array_add(names, NULL);
	cycle = g_strjoinv(", ", (char **)names->pdata);
	kt_say(finding, "%s%s%s call%s, %u times over.", cycle, *cycle ? " and " : "", last,
	       *cycle ? " each other" : "s itself", repeats);
	if (kt_function_of(scene, after))
		kt_say(finding, "%s entered that cycle.", kt_function_of(scene, after));
	return true;
}

void kt_judge_stack_overflow(struct kt_finding *finding, const struct kt_scene *scene)
{
	uint32_t largest = 0;

	if (tell_recursion(finding, scene))
		return;
	for (uint32_t i = 0; i < scene->chain.nr_frames; i++)
		if (scene->chain.frames[i]->stack_bytes > scene->chain.frames[largest]->stack_bytes)
			largest = i;
	if (!scene->chain.nr_frames || !scene->chain.frames[largest]->stack_bytes ||
	    !kt_function_of(scene, largest)) {
		kt_title(finding, "stack-overflow", "Stack overflow%s", kt_in_culprit(scene));
		kt_say(finding, "An access ran off the stack, and the frames that are known show no recursion.");
		return;
	}
	kt_title(finding, "stack-overflow", "Stack overflow with a large frame in %s",
		 kt_function_of(scene, largest));
	kt_say(finding, "Of the %u frames, that of %s is the largest, with %" PRIu64 " bytes.",
	       scene->chain.nr_frames, scene->chain.frames[largest]->symbol,
	       scene->chain.frames[largest]->stack_bytes);
}

static uint64_t address_after(const char *line, const char *key)
{
	const char *found = strstr(line, key);

	return found ? g_ascii_strtoull(found + strlen(key), NULL, 16) : 0;
}

static void tell_list(struct kt_finding *finding, const struct kt_scene *scene)
{
	struct kt_inquiry *inquiry = scene->inquiry;
	const struct ktrace_table *addresses = kt_table_of(inquiry, "address");
	const char *line = kt_line(inquiry, scene->complaint, KT_DETAIL);
	uint64_t previous = address_after(line, "(prev="), next = address_after(line, "(next=");
	uint64_t entry = previous ?: next ?: address_after(line, "new=") ?:
			 address_after(line, "corruption, ");
	const char *place = entry ? kt_place_text(inquiry, entry) : NULL;

	if (previous || next) {
		kt_say(finding, "The %s entry, 0x%" PRIx64 ", %s: its link is %s.",
		       previous ? "previous" : "next", entry,
		       kt_is_freed(inquiry, entry) ? "was freed while it was on the list" :
		       "was freed, overwritten or set up again while it was on the list, or changed with no lock",
		       kt_value_text(inquiry, address_after(line, "but was ")));
		kt_say(finding, "The code that found it may be only the victim.");
	}
	if (place)
		kt_because(finding, "the %sentry is %s",
			   previous ? "previous " :
			   next	    ? "next " :
				      "",
			   place);
	kt_for_each_row(row, addresses) {
		if (g_strcmp0(ktrace_table_text(addresses, row, "kind"), "list"))
			continue;
		kt_because(finding, "this is %s", ktrace_table_text(addresses, row, "text"));
		return;
	}
}

/* A register may point to what a check was about. */
static void tell_object(struct kt_finding *finding, const struct kt_scene *scene, bool only_freed)
{
	const struct ktrace_cpu *where = scene->inquiry->report->where;

	for (const struct ktrace_register *reg = where && scene->on_panic_cpu ? where->registers :
										NULL;
	     reg && reg->name; reg++) {
		if (!kt_explained(scene->inquiry, reg->value, "slab", "cache") ||
		    (only_freed && !kt_is_freed(scene->inquiry, reg->value)))
			continue;
		kt_because(finding, "the register %s points %s", reg->name,
			   kt_explained(scene->inquiry, reg->value, "slab", "text"));
		return;
	}
}

static void tell_message(struct kt_finding *finding, const struct kt_scene *scene)
{
	const struct kt_complaint *complaint = scene->complaint;
	const struct kt_complaint *before =
		kt_complaint_before(scene->inquiry, complaint, UINT64_MAX / 2);
	const struct ktrace_table *log = scene->inquiry->log;
	size_t row = complaint->first + 1;

	if (row >= complaint->head && complaint->first > (before ? before->end : 0) &&
	    kt_log_time(log, complaint->first - 1) + JUST_BEFORE >= complaint->time)
		kt_because(finding, "logged just before: %s",
			   kt_log_text(log, complaint->first - 1));
	for (; row < MIN(complaint->head, complaint->first + 1 + MAX_MESSAGE); row++)
		kt_say(finding, "Its message is \"%s\".", kt_log_text(log, row));
}

static void tell_source_line(struct kt_finding *finding, const struct kt_scene *scene)
{
	const char *line = kt_line(scene->inquiry, scene->complaint, KT_HEADLINE),
		   *at = strstr(line, " at ");
	bool is_bug = g_str_has_prefix(line, "kernel BUG at ");

	if (!is_bug && !g_str_has_prefix(line, "WARNING: "))
		return;
	/* From 6.19 on, a warning starts with its file. */
	at = is_bug || g_str_has_prefix(line, "WARNING: CPU: ") ? at + strlen(" at ") :
								  line + strlen("WARNING: ");
	if (memchr(at, ':', strcspn(at, " ")))
		kt_say(finding, "The %s() at %.*s was hit.", is_bug ? "BUG" : "WARN",
		       (int)strcspn(at, " !"), at);
}

static void tell_wrong_context(struct kt_finding *finding, const struct kt_scene *scene)
{
	static const char *const sleeping[] = {
		"__get_vm_area*",	"*vmalloc*", "vunmap", "iounmap", "mutex_*",
		"*smp_call_function_*", NULL,
	};

	if (scene->context != KT_IN_TASK && scene->culprit && !kt_find_frame(scene, sleeping))
		kt_say(finding, "%s may be called only in a task.",
		       kt_function_of(scene, scene->culprit - 1));
}

static bool tell_double_free(struct kt_finding *finding, const struct kt_scene *scene)
{
	static const char *const freeing[] = { "*slab_free*", "kfree", "*kmem_cache_free*", NULL };

	if (!g_str_has_prefix(kt_line(scene->inquiry, scene->complaint, KT_HEADLINE),
			      "kernel BUG at mm/slub.c") || kt_find_frame(scene, freeing))
		return false;
	kt_title(finding, "use-after-free", "Double free%s", kt_in_culprit(scene));
	kt_say(finding, "The object that was freed is at the head of the free list already.");
	tell_object(finding, scene, true);
	return true;
}

static void tell_divisor(struct kt_finding *finding, const struct kt_scene *scene)
{
	struct kt_subject subject = kt_subject_of(scene);

	if (subject.is_known && (uint32_t)subject.value) {
		kt_title(finding, "bug", "Overflow in a division%s", kt_in_culprit(scene));
		kt_say(finding, "The quotient does not fit its register.");
		return;
	}
	kt_say(finding, "%s is 0.", kt_capital(scene->inquiry, subject.name ?: "the divisor"));
	kt_tell_source(finding, scene, &subject);
}

/* FORTIFY_SOURCE first warns, and then dies in a BUG() that says nothing. */
static const struct kt_complaint *detail_of(const struct kt_scene *scene)
{
	static const char *const fortify[] = { "*fortify_panic", NULL };
	const struct kt_complaint *before = kt_complaint_before(scene->inquiry, scene->complaint,
								KT_AFTERSHOCK_NS);

	return before && scene->complaint->type->stage != KT_DETAIL &&
			       !kt_find_frame(scene, fortify) ?
		       before :
		       scene->complaint;
}

void kt_judge_check(struct kt_finding *finding, const struct kt_scene *scene)
{
	const struct kt_complaint *detail = detail_of(scene);
	const struct kt_complaint_type *type = detail->type;

	if (tell_double_free(finding, scene))
		return;
	kt_title(finding, type->kind, "%s%s", type->name, kt_in_culprit(scene));
	if (type->meaning)
		kt_say(finding, "%s", type->meaning);
	if (detail != scene->complaint)
		kt_because(finding, "%s", kt_log_text(scene->inquiry->log, detail->head));
	if (kt_is_caught_misuse(scene->inquiry, detail)) {
		kt_tell_caught_misuse(finding, detail);
	} else if (!strcmp(type->name, "List corruption")) {
		tell_list(finding, scene);
	} else if (!strcmp(type->name, "Division by zero")) {
		tell_divisor(finding, scene);
	} else if (type->stage == KT_HEADLINE && !type->meaning) {
		tell_source_line(finding, scene);
		tell_wrong_context(finding, scene);
		tell_message(finding, scene);
		tell_object(finding, scene, true);
	} else if (g_str_has_prefix(type->name, "Reference")) {
		tell_object(finding, scene, true);
	}
}
