// SPDX-License-Identifier: GPL-2.0-only
#include "logged.h"
#include "verdict/scene.h"

static const struct ktrace_register *logged_registers(struct kt_report *r,
						      const struct kt_complaint *complaint)
{
	const struct kt_arch *arch = kt_logged_arch(r->inquiry.log, complaint);
	struct ktrace_register *all = kt_report_new0(r, struct ktrace_register,
						     KT_MAX_REGISTERS + 1);
	struct ktrace_register *next = all;

	for (const struct kt_register *reg = arch ? arch->unwind->registers : NULL;
	     reg && reg->name; reg++)
		if (kt_logged_register(r->inquiry.log, complaint, reg->name, &next->value))
			next++->name = reg->name;
	return all;
}

void kt_report_where_in_log(struct kt_report *r, const struct kt_finding *verdict)
{
	const struct kt_scene *scene =
		verdict->has_frames && verdict->complaint && !verdict->is_unnamed ?
		kt_scene_of(&r->inquiry, verdict->complaint) : NULL;
	struct ktrace_task *task;
	struct ktrace_cpu *cpu;

	if (!scene || !scene->comm)
		return;
	task = kt_report_new0(r, struct ktrace_task, 1);
	*task = (struct ktrace_task){
		.tid = scene->tid, .comm = scene->comm, .state = 'R', .chain = &scene->chain,
		.row = SIZE_MAX,
	};
	cpu = kt_report_new0(r, struct ktrace_cpu, 1);
	*cpu = (struct ktrace_cpu){
		.number = scene->cpu, .task = task, .chain = &scene->chain,
		.registers = logged_registers(r, verdict->complaint),
	};
	r->report.where = cpu;
	r->report.where_matters = true;
}
