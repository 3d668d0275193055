/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Probes are added through a plan: describe them, have the plan checked against
 * the running kernel, and apply it. Only applying changes anything.
 */
#ifndef LIBKTRACE_PROBE_H
#define LIBKTRACE_PROBE_H

#include <stdbool.h>
#include <libktrace/control.h>
#include <libktrace/location.h>

#define KTRACE_SPEC_EXACT	0x01	/* refuse an offset inside an instruction; take no clones */
#define KTRACE_SPEC_ALL		0x02	/* take every function of that name */
#define KTRACE_SPEC_INLINED	0x04	/* and every inlined copy; needs DWARF */
#define KTRACE_SPEC_ONCE	0x08	/* skip a probe if one just like it exists */
#define KTRACE_SPEC_CALLS	0x20	/* two probes for each place: the entry and the exit */
#define KTRACE_SPEC_OPTIONAL	0x40	/* skip it if this kernel lacks what it names */

/**
 * struct ktrace_probe_spec - what the user asked for; all but @location may be 0
 * @location: one place, or a glob of them
 * @fetches: a NULL-terminated array of fetches, as ktracectl takes them
 * @filter: an expression
 * @name: by default, the place. Several probes get NAME, NAME_2 and so on
 * @buffer: by default, "default"
 * @origin: put before errors and notes about it, such as a file and line
 * @flags: KTRACE_PROBE_*
 * @options: KTRACE_SPEC_*
 * @max_active: calls that may await their return at one time. It takes a kretprobe
 * @rate: record at most so many events in a second
 * @sample: record one in so many of the hits that pass the filter
 * @tree: record only this process and its descendants
 * @cgroup: record only tasks in or under this one: its folder, or as in /proc/PID/cgroup
 * @under: record only inside calls of this function, which are recorded too
 * @depth: with %KTRACE_SPEC_CALLS, also record what the function calls, so many levels down
 */
struct ktrace_probe_spec {
	const struct ktrace_location *location;
	const char *const *fetches;
	const char *filter;
	const char *name;
	const char *buffer;
	const char *origin;
	uint32_t flags;
	uint32_t options;
	uint32_t max_active;
	uint32_t rate;
	uint32_t sample;
	uint32_t tree;
	const char *cgroup;
	const char *under;
	uint32_t depth;
	/* private: must be zero */
	uint32_t reserved;
};

/**
 * struct ktrace_planned - one probe of a checked plan; may grow at its end
 * @name: what it will be called
 * @location: its real place
 * @address: 0 for a tracepoint, or if it waits for its module
 * @skipped: why this match of a glob gets no probe, or NULL
 * @id: once the plan is applied
 * @is_indirect_call: it records where such a call leads, for &ktrace_probe_spec.depth. A later plan
 *	of the same spec also probes the functions that it has recorded
 */
struct ktrace_planned {
	const char *name;
	const char *location;
	uint64_t address;
	const char *skipped;
	uint32_t id;
	bool is_indirect_call;
};

struct ktrace_plan;

/**
 * ktrace_plan_new() - start an empty plan
 * @control: a connection that outlives the plan
 *
 * Return: a plan for ktrace_plan_free().
 */
struct ktrace_plan *ktrace_plan_new(struct ktrace_control *control);

/**
 * ktrace_plan_free() - free a plan; probes that it added stay
 * @plan: or NULL
 */
void ktrace_plan_free(struct ktrace_plan *plan);

/**
 * ktrace_plan_add() - find the places that a spec means
 * @plan: not yet checked
 * @spec: is copied
 *
 * Return: 0. After a failure, the plan is as it was.
 */
int ktrace_plan_add(struct ktrace_plan *plan, const struct ktrace_probe_spec *spec);

/**
 * ktrace_plan_check() - ask the kernel about each place, and compile the probes
 * @plan: the plan
 *
 * Return: 0. The error has a line for each spec that failed; those are left
 * out, so the rest of the plan can still be applied.
 */
int ktrace_plan_check(struct ktrace_plan *plan);

/**
 * ktrace_plan_get() - look at a checked plan
 * @plan: the plan
 * @index: from 0
 *
 * Return: a probe that @plan owns, or NULL after the last.
 */
const struct ktrace_planned *ktrace_plan_get(const struct ktrace_plan *plan, size_t index);

/**
 * ktrace_plan_apply() - add and arm all the probes, or none
 * @plan: is checked first, if it has not been
 *
 * A signal that ends the program, such as Ctrl-C, waits until none is left.
 *
 * Return: 0.
 */
int ktrace_plan_apply(struct ktrace_plan *plan);

/**
 * ktrace_plan_apply_each() - add and arm the probes of each spec that will do
 * @plan: is checked first, if it has not been
 *
 * Return: 0 if all did. Otherwise the error has a line for each spec that failed.
 */
int ktrace_plan_apply_each(struct ktrace_plan *plan);

/**
 * ktrace_probes_delete() - remove probes; their events stay readable
 * @control: the connection
 * @ids: of catalog entries
 * @count: how many
 *
 * Return: 0.
 */
int ktrace_probes_delete(struct ktrace_control *control, const uint32_t *ids, size_t count);

/**
 * ktrace_probes_enable() - arm probes
 * @control: the connection
 * @ids: of catalog entries
 * @count: how many
 *
 * Return: 0.
 */
int ktrace_probes_enable(struct ktrace_control *control, const uint32_t *ids, size_t count);

/**
 * ktrace_probes_disable() - disarm probes, so that they cost nothing
 * @control: the connection
 * @ids: of catalog entries
 * @count: how many
 *
 * Return: 0.
 */
int ktrace_probes_disable(struct ktrace_control *control, const uint32_t *ids, size_t count);

#endif
