// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <string.h>

#include "frames.h"
#include "kernel/symtab.h"
#include "history.h"
#include "linux/stopped.h"
#include "scene.h"

#define PATH_FRAMES	5

const char *kt_symbol_at(const struct kt_scene *scene, uint32_t frame)
{
	return frame < scene->chain.nr_frames ? scene->chain.frames[frame]->symbol : NULL;
}

/* The log has shown a frame there, but not whose it is. See is_past_the_end(). */
static bool has_lost_its_name(const struct ktrace_chain_frame *frame)
{
	return !frame->symbol && !frame->exact && !frame->address && !frame->offset;
}

static void look_at_frames(struct kt_scene *scene)
{
	uint32_t i = 0;

	for (; i < scene->chain.nr_frames && !scene->context; i++) {
		scene->context = kt_context_entered_by(kt_symbol_at(scene, i));
		if (!scene->callback && i) {
			scene->callback = kt_callback_run_by(kt_symbol_at(scene, i));
			scene->dispatcher = i;
		}
	}
	scene->nr_own = i;
	for (i = 0; i < scene->nr_own && !has_lost_its_name(scene->chain.frames[i]) &&
		    (!kt_symbol_at(scene, i) || kt_is_helper(kt_symbol_at(scene, i)));)
		i++;
	/* A callback that ends in a tail call of a helper leaves no frame. */
	if (i < scene->nr_own &&
	    !(scene->callback && i >= scene->dispatcher && kt_symbol_at(scene, 0)))
		scene->culprit = i;
}

struct kt_scene *kt_scene_of_chain(struct kt_inquiry *inquiry, const struct ktrace_chain *chain)
{
	struct kt_scene *scene = kt_keep(inquiry, g_new(struct kt_scene, 1));

	*scene = (struct kt_scene){ .inquiry = inquiry, .chain = *chain, .fault = KT_NO_ROW };
	look_at_frames(scene);
	return scene;
}

/* The kernel names an unloaded module's code after the __init code of one that lay there before. */
static void drop_stale_name(struct kt_inquiry *inquiry, const struct kt_complaint *complaint,
			    struct kt_logged_frame *frame)
{
	uint64_t address;

	if (!frame->module || !*frame->module ||
	    !kt_field(inquiry, complaint, "[last unloaded: ", "") ||
	    !kt_ran_unmapped_code(inquiry->log, complaint) ||
	    !kt_logged_address(inquiry->log, complaint, &address))
		return;
	g_clear_pointer(&frame->symbol, g_free);
	g_clear_pointer(&frame->module, g_free);
	frame->offset = address;
}

/*
 * A function may end with a call that does not return, such as one of panic(). arm64 then logs the
 * return address as the start of whatever function comes next in memory.
 */
static bool is_past_the_end(const struct kt_logged_frame *frame, const char *callee)
{
	return callee && frame->symbol && !frame->exact && !frame->offset &&
	       !kt_is_one_of(callee, KT_NAMES("el1*")) &&
	       !kt_is_one_of(frame->symbol, KT_NAMES("*trampoline*", "return_to_handler"));
}

static struct ktrace_chain logged_chain(struct kt_inquiry *inquiry,
					const struct kt_complaint *complaint)
{
	g_autoptr(GArray) logged = kt_logged_frames(inquiry->log, complaint);
	struct ktrace_chain_frame *frames = g_new0(struct ktrace_chain_frame, logged->len);
	struct ktrace_chain_frame **list = g_new(struct ktrace_chain_frame *, logged->len);

	if (logged->len)
		drop_stale_name(inquiry, complaint,
				&g_array_index(logged, struct kt_logged_frame, 0));
	for (unsigned int i = 0; i < logged->len; i++) {
		struct kt_logged_frame *one = &g_array_index(logged, struct kt_logged_frame, i);
		const struct kt_name name = { one->symbol, one->module, one->offset };

		list[i] = &frames[i];
		if (i && is_past_the_end(one, frames[i - 1].symbol)) {
			frames[i].name = kt_text(inquiry, "the function before %s", one->symbol);
			frames[i].module = "";
			continue;
		}
		frames[i].exact = one->exact;
		frames[i].offset = one->offset;
		frames[i].name = one->symbol ? kt_keep(inquiry, kt_name_text(&name, false)) :
					       kt_text(inquiry, "0x%" PRIx64, one->offset);
		frames[i].symbol = kt_keep(inquiry, g_steal_pointer(&one->symbol));
		frames[i].module = kt_keep(inquiry, g_steal_pointer(&one->module)) ?: "";
	}
	kt_keep(inquiry, frames);
	return (struct ktrace_chain){ .frames = kt_keep(inquiry, list), .nr_frames = logged->len };
}

static size_t fault_at_line(const struct kt_inquiry *inquiry, size_t line)
{
	const struct ktrace_table *faults = kt_table_of(inquiry, "fault");

	kt_for_each_row(row, faults)
		if (kt_cell_or(faults, row, "log_line", KT_NO_LINE) == line)
			return row;
	return KT_NO_ROW;
}

static struct kt_scene *scene_in_log(struct kt_inquiry *inquiry,
				     const struct kt_complaint *complaint)
{
	const struct kt_complaint *traced =
		complaint ? kt_traced_by(inquiry->log, inquiry->complaints, complaint) : NULL;
	struct ktrace_chain chain = traced ? logged_chain(inquiry, traced) :
					     (struct ktrace_chain){ 0 };
	struct kt_scene *scene = kt_scene_of_chain(inquiry, &chain);
	struct kt_logged_task task;

	scene->complaint = complaint;
	if (!complaint)
		return scene;
	scene->fault = fault_at_line(inquiry, complaint->head);
	if (kt_logged_task(inquiry->log, traced, &task)) {
		scene->cpu = task.cpu;
		scene->tid = task.tid;
		scene->comm = kt_text(inquiry, "%s", task.comm);
	}
	return scene;
}

/* The stack has more than the log, unless it is damaged. */
static struct kt_scene *prefer_stack(struct kt_scene *logged)
{
	const struct ktrace_cpu *where = logged->inquiry->report->where;
	struct kt_scene *scene;

	if (!where || logged->fault != KT_NO_ROW)
		return logged;
	scene = where->chain->note && where->chain->nr_frames < logged->chain.nr_frames ? logged :
		kt_scene_of_chain(logged->inquiry, where->chain);
	scene->complaint = logged->complaint;
	scene->on_panic_cpu = true;
	scene->fault = fault_at_line(logged->inquiry, KT_NO_LINE);
	scene->cpu = where->number;
	scene->tid = where->task ? where->task->tid : logged->tid;
	scene->comm = where->task ? where->task->comm : logged->comm;
	return scene;
}

struct kt_scene *kt_scene_of(struct kt_inquiry *inquiry, const struct kt_complaint *complaint)
{
	struct kt_scene *scene = scene_in_log(inquiry, complaint);

	return complaint == inquiry->last && complaint->class <= KT_OOPS ? prefer_stack(scene) :
									   scene;
}

struct kt_scene *kt_scene_of_panic(struct kt_inquiry *inquiry)
{
	return prefer_stack(scene_in_log(inquiry, inquiry->panic_line));
}

const char *kt_function_of(const struct kt_scene *scene, uint32_t frame)
{
	const char *symbol = kt_symbol_at(scene, frame), *module;

	if (!symbol)
		return NULL;
	module = scene->chain.frames[frame]->module;
	return kt_text(scene->inquiry, "%.*s%s%s%s", (int)strcspn(symbol, "."), symbol,
		       *module ? " [" : "", module, *module ? "]" : "");
}

const char *kt_in_culprit(const struct kt_scene *scene)
{
	const char *function = kt_function_of(scene, scene->culprit);

	return function ? kt_text(scene->inquiry, " in %s", function) : "";
}

uint32_t kt_find_frame(const struct kt_scene *scene, const char *const *functions)
{
	for (uint32_t i = 0; i < scene->nr_own; i++)
		if (kt_is_one_of(kt_symbol_at(scene, i), functions))
			return i;
	return UINT32_MAX;
}

const char *kt_path_of(const struct kt_scene *scene)
{
	uint32_t first = scene->culprit - !!scene->culprit;
	GString *path;

	if (scene->chain.nr_frames < 2)
		return NULL;
	path = g_string_new(NULL);
	for (uint32_t i = first; i < MIN(scene->chain.nr_frames, first + PATH_FRAMES); i++)
		g_string_append_printf(path, "%s%s", i > first ? " <- " : "",
				       kt_symbol_at(scene, i) ?: scene->chain.frames[i]->name);
	return kt_keep(scene->inquiry, g_string_free(path, false));
}

static bool is_out_of_tree(const struct kt_scene *scene, const char *module)
{
	const struct ktrace_table *modules = kt_table_of(scene->inquiry, "module");
	const char *taints = kt_field(scene->inquiry, scene->complaint,
				      kt_text(scene->inquiry, " %s(", module), ")");

	kt_for_each_row(row, modules)
		if (kt_cell_or(modules, row, "out_of_tree", false) &&
		    !g_strcmp0(ktrace_table_text(modules, row, "name"), module))
			return true;
	return taints && strchr(taints, 'O');
}

const char *kt_module_remark(const struct kt_scene *scene)
{
	for (uint32_t i = scene->culprit; i < scene->nr_own; i++) {
		const char *module = scene->chain.frames[i]->module;

		if (*module)
			return kt_text(scene->inquiry, "; %s is of the module %s%s",
				       kt_symbol_at(scene, i), module,
				       is_out_of_tree(scene, module) ? ", which is out of tree" :
								       "");
	}
	return "";
}

void kt_name_suspects(struct kt_finding *finding)
{
	const struct ktrace_table *modules = kt_table_of(finding->inquiry, "module");
	g_autoptr(GString) names = g_string_new(NULL);

	kt_for_each_row(row, modules)
		if (kt_cell_or(modules, row, "out_of_tree", false))
			g_string_append_printf(names, "%s%s", names->len ? ", " : "",
					       ktrace_table_text(modules, row, "name") ?: "?");
	if (names->len && strcmp(finding->finding.kind, "unloaded-module") != 0)
		kt_because(finding, "the loaded modules that are out of tree are: %s", names->str);
}

static const char *workqueue_remark(const struct kt_scene *scene)
{
	const struct ktrace_table *workers = kt_table_of(scene->inquiry, "worker");

	kt_for_each_row(row, workers)
		if (scene->context == KT_IN_TASK && scene->on_panic_cpu &&
		    kt_cell_or(workers, row, "tid", 0) == scene->tid)
			return kt_text(scene->inquiry, " of the queue %s",
				       ktrace_table_text(workers, row, "queue") ?: "?");
	return "";
}

const char *kt_context_name(enum kt_context context)
{
	static const char *const names[] = { "a task", "a softirq", "an interrupt", "an NMI" };

	return names[context];
}

void kt_identify_by_caller(struct kt_finding *finding, const struct kt_scene *scene)
{
	uint32_t caller = scene->culprit + 1;

	while (caller < scene->nr_own && kt_is_helper(kt_symbol_at(scene, caller)))
		caller++;
	if (caller < scene->nr_own && *scene->chain.frames[caller]->module)
		finding->identity = kt_function_of(scene, caller);
}

void kt_describe_scene(struct kt_finding *finding, const struct kt_scene *scene)
{
	const char *from = scene->callback ? kt_text(scene->inquiry, ", from %s%s", scene->callback,
						     workqueue_remark(scene)) : "";
	const char *path = kt_path_of(scene);

	finding->complaint = scene->complaint;
	finding->on_panic_cpu = scene->on_panic_cpu;
	finding->has_frames = scene->chain.nr_frames;
	finding->is_unnamed |= !kt_symbol_at(scene, scene->culprit);
	/*
	 * A victim's caller is chance, and so is the frame in which a stack runs out. After a call
	 * to where no code is, only some unwinders get that far.
	 */
	if (!finding->found_by_victim && strcmp(finding->finding.kind, "stack-overflow") != 0 &&
	    strstr(finding->finding.title, " in ") && kt_symbol_at(scene, 0))
		kt_identify_by_caller(finding, scene);
	if (scene->comm && scene->context == KT_IN_TASK)
		kt_say(finding, "It ran in the task %s:%u on CPU %u%s.", scene->comm, scene->tid,
		       scene->cpu, from);
	else if (scene->comm)
		kt_say(finding, "It ran in %s on CPU %u%s, and %s %s:%u.",
		       kt_context_name(scene->context), scene->cpu, from,
		       g_str_has_prefix(scene->comm, "ksoftirqd/") ? "was run by" :
								     "only interrupted",
		       scene->comm, scene->tid);
	if (path)
		kt_because(finding, "the path is %s%s", path,
			   finding->found_by_victim ? "" : kt_module_remark(scene));
	if (finding->found_by_victim)
		kt_name_suspects(finding);
	else
		kt_blame_call_path(finding, &scene->chain, scene->culprit, scene->nr_own,
				   scene->tid);
}
