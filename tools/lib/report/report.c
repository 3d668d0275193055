// SPDX-License-Identifier: GPL-2.0-only
/* Put a report together, and find where its trouble happened. */
#include <string.h>
#include <libktrace/blind.h>

#include "catalog/inventory.h"
#include "arch/arch.h"
#include "blackbox/recording.h"
#include "cause.h"
#include "linux/logged/logged.h"
#include "linux/stopped.h"
#include "load.h"
#include "logged.h"
#include "trace/state.h"
#include "verdict/earlier.h"
#include "verdict/ending.h"
#include "verdict/verdict.h"

#define NSEC_PER_SEC	1000000000
#define RECENT_NS	(60ULL * NSEC_PER_SEC)

static const struct ktrace_register *registers_at(const struct kt_report_cpu *cpu, uint32_t frame)
{
	return g_hash_table_lookup(cpu->registers, GUINT_TO_POINTER(frame));
}

static void start_at_the_fault(struct kt_report *r, struct kt_report_cpu *cpu)
{
	const struct ktrace_chain *whole = cpu->cpu.chain;
	struct ktrace_chain *chain = kt_report_new0(r, struct ktrace_chain, 1);
	uint32_t first = cpu->first_frame;

	*chain = (struct ktrace_chain){
		whole->frames + first, whole->nr_frames - first,
		whole->wchan, first && first == whole->nr_frames ? KT_IN_USER_MODE : whole->note,
	};
	cpu->cpu.chain = chain;
	cpu->cpu.registers = registers_at(cpu, first) ?: cpu->cpu.registers;
	for (uint32_t i = 1; i < chain->nr_frames && !cpu->cpu.interrupted; i++) {
		cpu->cpu.interrupted = registers_at(cpu, first + i);
		cpu->cpu.interrupted_frame = i;
	}
}

static bool is_idle(const struct kt_report_cpu *cpu)
{
	static const char *const idling[] = { "do_idle", NULL };
	const struct ktrace_chain *chain = cpu->cpu.chain;

	for (uint32_t i = 0; i < chain->nr_frames && !(i && chain->frames[i]->exact); i++)
		if (kt_is_one_of(chain->frames[i]->symbol, idling))
			return true;
	return false;
}

static void sort_cpus(struct kt_report *r)
{
	static const struct ktrace_register none;

	for (unsigned int i = r->cpus->len; i--;) {
		struct kt_report_cpu *cpu = r->cpus->pdata[i];

		cpu->cpu.registers = registers_at(cpu, 0) ?: &none;
		start_at_the_fault(r, cpu);
		cpu->cpu.idle = r->report.live ? cpu->cpu.task && !cpu->cpu.task->tid :
						 is_idle(cpu);
		if (cpu->cpu.number == r->panic_cpu && !r->report.where)
			r->report.where = g_ptr_array_steal_index(r->cpus, i);
		g_hash_table_destroy(cpu->registers);
	}
}

static const struct ktrace_marker *find_marker(const struct ktrace_inventory *inventory)
{
	const struct ktrace_marker *first = &ktrace_inventory_machine(inventory)->panic;
	const struct ktrace_episode *incident = kt_inventory_journal(inventory)->incident;
	const struct ktrace_buffer_info *buffer;

	if (first->cause || incident)
		return first->cause ? first : &incident->marker;
	ktrace_for_each_buffer(buffer, inventory)
		if (buffer->frozen.cause && (!first->cause || buffer->frozen.time < first->time))
			first = &buffer->frozen;
	return first->cause ? first : NULL;
}

static void set_times(struct kt_report *r, const struct ktrace_machine_info *machine)
{
	struct ktrace_report *report = &r->report;
	bool incident = kt_inventory_journal(r->trace->inventory)->incident, dumped = r->now;

	if (report->from_log) {
		report->uptime_ns = r->now;
		r->now = kt_log_time(kt_state_find(r->state, "log"), MAX(r->log->len, 1) - 1);
		return;
	}
	if (!r->now && r->log->len)
		r->now = ((struct ktrace_log *)r->log->pdata[r->log->len - 1])->time;
	/* If the module did not tell how the clocks differ, the log ends at the panic. */
	if (machine->clocks.monotonic)
		report->log_offset = (int64_t)(machine->clocks.monotonic - machine->clocks.log);
	else if (machine->panic.cause && r->now)
		report->log_offset = (int64_t)(machine->panic.time - r->now);
	/* A freeze does not explain a dump that was taken later. An incident is about its own. */
	if (dumped && !machine->panic.cause && !(report->live && incident))
		report->marker = NULL;
	report->uptime_ns = report->marker ? report->marker->time :
			    r->now ? r->now + report->log_offset : machine->clocks.monotonic;
	/* The last write-back before a reset is later than the log and than any freeze. */
	if (machine->ending && !machine->panic.cause)
		report->uptime_ns = MAX(report->uptime_ns, machine->clocks.monotonic);
	if (!report->date && machine->real_offset)
		report->date = (report->uptime_ns +
				ktrace_inventory_real_offset(r->trace->inventory,
							     report->uptime_ns)) /
			       NSEC_PER_SEC;
	for (unsigned int i = 0; i < r->calls->len; i++) {
		struct ktrace_call *call = r->calls->pdata[i];

		call->age_ns = report->uptime_ns - MIN(call->age_ns, report->uptime_ns);
	}
}

static void note_missing_calls(struct kt_report *r)
{
	const struct ktrace_probe_info *probe;

	ktrace_for_each_probe(probe, r->trace->inventory) {
		if (probe->flags & KTRACE_PROBE_RETURN) {
			g_ptr_array_add(r->missing,
					"the calls in flight: the module was too old to mark them");
			return;
		}
	}
}

/* What ended long before the trouble is left to the timeline. */
static void note_blindness(struct kt_report *r)
{
	const struct ktrace_inventory *inventory = r->trace->inventory;
	const struct ktrace_episode *incident = kt_inventory_journal(inventory)->incident;
	uint64_t end = r->report.uptime_ns;
	const struct ktrace_buffer_info *buffer;

	r->report.went_on = incident && r->report.marker == &incident->marker &&
			    incident->kind == KTRACE_EPISODE_TROUBLE;
	ktrace_for_each_buffer(buffer, inventory) {
		struct ktrace_blindness blindness =
			ktrace_blindness_of(inventory, buffer->id, kt_excess(end, RECENT_NS), end);
		g_autofree char *text = blindness.last ? ktrace_blindness_text(&blindness) : NULL;

		if (text)
			g_ptr_array_add(r->missing,
					kt_report_own(r, g_strdup_printf("events of buffer %s, which in the last minute was %s",
									 buffer->name, text)));
	}
}

static GPtrArray **arrays_of(struct kt_report *r, size_t index)
{
	GPtrArray **arrays[] = {
		&r->log, &r->cause, &r->chains, &r->cpus, &r->tasks, &r->involved, &r->largest,
		&r->calls, &r->missing, &r->sections, &r->findings, &r->picked, NULL,
	};

	return arrays[index];
}

static void *published(GPtrArray *array)
{
	g_ptr_array_add(array, NULL);
	return array->pdata;
}

/* An incident's log goes on after its trouble. */
static void start_inquiry(struct kt_report *r)
{
	const struct ktrace_marker *marker = r->report.marker;
	bool noted = marker && marker->cause != KTRACE_CAUSE_PANIC && r->panic_cpu == UINT32_MAX;
	const struct ktrace_probe_info *probe = noted && marker->cause == KTRACE_CAUSE_PROBE ?
		ktrace_inventory_probe(r->trace->inventory, marker->probe) : NULL;

	r->inquiry = (struct kt_inquiry){
		.report = &r->report, .state = r->state, .log = kt_state_find(r->state, "log"),
		.chains = &r->waits, .recording = r->recording,
		.probe = probe ? probe->name : NULL, .panicked = r->panic_cpu != UINT32_MAX,
		.end = noted ? marker->time - r->report.log_offset : r->now, .owned = r->owned,
	};
	r->report.nr_log = r->log->len;
	kt_find_ending(&r->inquiry, r->log->len);
}

static void add_section(struct kt_report *r, struct ktrace_table *table)
{
	g_ptr_array_add(r->own_tables, table);
	g_ptr_array_add(r->sections, table);
}

static void add_black_box(struct kt_report *r, const struct kt_finding *verdict)
{
	const struct kt_recording *recording = r->recording;
	g_autoptr(GHashTable) tids = g_hash_table_new(NULL, NULL);

	add_section(r, kt_changes_table(&recording->changes, recording->end));
	add_section(r, kt_vitals_table(&recording->vitals, recording->end));
	if (recording->vitals.unknown)
		g_ptr_array_add(r->missing, "some vital signs: a later release has sampled them");
	for (unsigned int i = 0; i < verdict->tasks->len; i++) {
		const struct ktrace_task *task = verdict->tasks->pdata[i];

		g_hash_table_add(tids, GUINT_TO_POINTER(task->tid));
	}
	if (verdict->on_panic_cpu && r->report.where && r->report.where->task)
		g_hash_table_add(tids, GUINT_TO_POINTER(r->report.where->task->tid));
	kt_recording_pick(recording, tids, r->picked);
}

static void reach_verdict(struct kt_report *r)
{
	struct ktrace_report *report = &r->report;
	const struct kt_finding *verdict;

	report->cpus = published(r->cpus);
	report->tasks = published(r->tasks);
	report->calls = published(r->calls);
	kt_chains_build(&r->waits, r->state, r->tasks);
	kt_reach_verdict(&r->inquiry);
	verdict = r->inquiry.findings->pdata[0];
	g_ptr_array_extend(r->findings, r->inquiry.findings, NULL, NULL);
	add_section(r, kt_list_earlier(&r->inquiry, verdict));
	kt_report_find_lines(r, verdict);
	kt_report_find_involved(r);
	if (r->recording)
		add_black_box(r, verdict);
	report->where_matters = verdict->on_panic_cpu;
	if (report->from_log)
		kt_report_where_in_log(r, verdict);
	published(r->chains);
	report->log = published(r->log);
	report->cause = published(r->cause);
	report->involved = published(r->involved);
	report->largest = published(r->largest);
	report->missing = published(r->missing);
	report->sections = published(r->sections);
	report->findings = published(r->findings);
	report->picked = published(r->picked);
}

struct ktrace_report *ktrace_report_new(struct ktrace_trace *trace)
{
	const struct ktrace_machine_info *machine = ktrace_inventory_machine(trace->inventory);
	struct kt_report *r = g_new0(struct kt_report, 1);

	r->trace = trace;
	r->state = kt_trace_state(trace);
	r->tasks_by_tid = g_hash_table_new(NULL, NULL);
	r->cpus_by_number = g_hash_table_new(NULL, NULL);
	r->owned = g_ptr_array_new_with_free_func(g_free);
	r->own_tables = g_ptr_array_new_with_free_func(kt_table_free);
	r->build_ids = g_hash_table_new(g_str_hash, g_str_equal);
	for (size_t i = 0; arrays_of(r, i); i++)
		*arrays_of(r, i) = g_ptr_array_new();
	r->panic_cpu = machine->panic.cause ? machine->panic.cpu : UINT32_MAX;
	r->report = (struct ktrace_report){
		.release = machine->release, .hostname = machine->hostname,
		.marker = find_marker(trace->inventory), .ending = machine->ending,
	};
	if (r->state && machine->panic.cause)
		kt_read_logged_panic(r->state);
	if (r->state)
		kt_report_load_state(r);
	if (!r->dumped && machine->panic.cause)
		g_ptr_array_add(r->missing,
				"the tasks: only a dump with VMCOREINFO has them, or a folder that was saved with them");
	if (r->dumped && !machine->clocks.monotonic)
		note_missing_calls(r);
	set_times(r, machine);
	note_blindness(r);
	r->recording = kt_recording_read(trace, r->report.uptime_ns,
					 r->report.went_on || r->report.live);
	start_inquiry(r);
	kt_report_find_taints(r);
	sort_cpus(r);
	reach_verdict(r);
	return &r->report;
}

const struct ktrace_table *ktrace_report_section(const struct ktrace_report *report,
						 const char *name)
{
	for (const struct ktrace_table *const *table = report->sections; *table; table++) {
		const char *own = ktrace_table_name(*table);
		size_t length = strlen(own);

		if (!g_ascii_strncasecmp(name, own, length) &&
		    (!name[length] || !g_ascii_strcasecmp(name + length, "s")))
			return *table;
	}
	return NULL;
}

void ktrace_report_free(struct ktrace_report *report)
{
	struct kt_report *r = (struct kt_report *)report;

	if (!r)
		return;
	for (size_t i = 0; arrays_of(r, i); i++)
		g_ptr_array_unref(*arrays_of(r, i));
	kt_inquiry_clear(&r->inquiry);
	g_free(r->waits.nodes);
	g_ptr_array_unref(r->own_tables);
	kt_recording_free(r->recording);
	g_hash_table_destroy(r->build_ids);
	g_hash_table_destroy(r->tasks_by_tid);
	g_hash_table_destroy(r->cpus_by_number);
	g_clear_pointer(&r->state, kt_state_unref);
	g_ptr_array_unref(r->owned);
	g_free(r);
}

const char *ktrace_taint_name(char letter)
{
	static const char *const names[] = {
		"proprietary module", "forced module", "out of specification", "forced rmmod",
		"machine check", "bad page", "by user", "oops", "ACPI table overridden", "warning",
		"staging driver", "firmware workaround", "out-of-tree module", "unsigned module",
		"soft lockup", "live patch", "auxiliary", "randstruct", "test module", "fwctl",
	};
	const char *at = letter ? strchr(KT_TAINT_LETTERS, letter) : NULL;

	G_STATIC_ASSERT(G_N_ELEMENTS(names) == sizeof(KT_TAINT_LETTERS) - 1);
	return at ? names[strlen(KT_TAINT_LETTERS) - strlen(at)] : "unknown";
}
