/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a catalog says, in the same form whichever release wrote it. The inventory
 * owns these structures and updates them in place. Each may grow at its end.
 * Their strings are untrusted.
 */
#ifndef LIBKTRACE_INFO_H
#define LIBKTRACE_INFO_H

#include <stdbool.h>
#include <ktrace/extension.h>
#include <ktrace/journal.h>
#include <ktrace/region.h>
#include <libktrace/catalog.h>

/**
 * struct ktrace_machine_info - where a trace was made
 * @release: as uname -r
 * @hostname: as uname -n
 * @architecture: as an ELF header's e_machine
 * @session: names one load of the module
 * @real_offset: CLOCK_REALTIME minus CLOCK_MONOTONIC, in nanoseconds
 * @panic: has a cause if the machine died
 * @clocks: zeros, if the module that made the trace did not record them
 * @ending: &enum ktrace_ending
 */
struct ktrace_machine_info {
	const char *release;
	const char *hostname;
	uint32_t architecture;
	uint64_t session;
	int64_t real_offset;
	struct ktrace_marker panic;
	struct ktrace_clocks clocks;
	uint32_t ending;
};

/**
 * struct ktrace_buffer_info - a named set of rings
 * @id: unique in the session
 * @name: its name
 * @state: KTRACE_BUFFER_*
 * @freeze_on: KTRACE_FREEZE_ON_*
 * @size: of each ring
 * @subbuf_size: of each sub-buffer
 * @mode: &enum ktrace_mode
 * @frozen: has a cause if it is frozen
 * @save_on: KTRACE_FREEZE_ON_*, for the trouble that it notes while it goes on recording
 */
struct ktrace_buffer_info {
	uint32_t id;
	const char *name;
	uint64_t state;
	uint64_t freeze_on;
	uint64_t size;
	uint32_t subbuf_size;
	uint32_t mode;
	struct ktrace_marker frozen;
	uint64_t save_on;
};

/**
 * struct ktrace_label - an enumerator; this does not grow
 * @name: a C identifier
 * @value: as in &struct ktrace_value
 */
struct ktrace_label {
	const char *name;
	uint64_t value;
};

/**
 * struct ktrace_field_info - a value that a probe records
 * @name: a C identifier
 * @type: how it is shown
 * @size: of an integer; 0 for a string
 * @count: elements of an array, or 0
 * @in_memory: reading it may have faulted
 * @is_duration: it is the nanoseconds from a call's entry to its return
 * @format: what it means; see ktrace_value_label()
 * @nr_labels: how many @labels
 * @labels: of an enum, by value
 * @expression: what was fetched, without spaces and with '.' for "->"; NULL if that is unknown
 */
struct ktrace_field_info {
	const char *name;
	enum ktrace_type type;
	uint32_t size;
	uint32_t count;
	bool in_memory;
	bool is_duration;
	enum ktrace_format format;
	uint32_t nr_labels;
	const struct ktrace_label *labels;
	const char *expression;
};

/**
 * enum ktrace_pair - what an event's duration is
 * @KTRACE_PAIR_NONE: that of a call, if it has one
 * @KTRACE_PAIR_ENDED: the time since the event that started its pair
 * @KTRACE_PAIR_UNENDED: it is a start, and this is how long no end came for
 */
enum ktrace_pair {
	KTRACE_PAIR_NONE,
	KTRACE_PAIR_ENDED,
	KTRACE_PAIR_UNENDED,
};

/**
 * enum ktrace_call_end - which end of a call a probe records
 * @KTRACE_CALL_NONE: it was not added with %KTRACE_SPEC_CALLS
 * @KTRACE_CALL_ENTRY: the entry
 * @KTRACE_CALL_EXIT: the exit
 */
enum ktrace_call_end {
	KTRACE_CALL_NONE,
	KTRACE_CALL_ENTRY,
	KTRACE_CALL_EXIT,
};

/**
 * struct ktrace_probe_info - a probe
 * @id: unique in the session
 * @name: its name
 * @module: empty for vmlinux
 * @symbol: as the user gave it
 * @offset: from @symbol
 * @address: where it is, or last was, placed
 * @flags: KTRACE_PROBE_*
 * @buffer: id of its buffer
 * @state: &enum ktrace_probe_state
 * @attach: &enum ktrace_attach
 * @error: as in &struct ktrace_probe_entry
 * @fetch_text: the fetches as typed
 * @filter_text: the filter as typed, or ""
 * @nr_fields: how many @fields
 * @fields: in the order of an event's values
 * @counters: totals, by &enum ktrace_counter
 * @dropped: the sum of those that count drops
 * @rate: the most events in a second, or 0
 * @sample: it records one hit in so many; or 0
 * @tree: it records only this process and its descendants; or 0
 * @cgroup: likewise, as typed; or ""
 * @nr_values: of all its @fields
 * @has_origin: see ktrace_event_origin()
 * @first_printed: index of the first field that ktrace_trace_print_fields() covers
 * @nr_printed: how many it covers
 * @pair: what ktrace_select_pairs() has made of its events
 * @call: which end of a call it records
 * @entry_id: of %KTRACE_CALL_EXIT: the probe that records the same calls' entries
 * @under_id: it records only inside the calls whose entries that probe records; or 0
 * @armed_at: when it was first armed; 0 if it never was, or the trace does not tell
 * @deleted_at: when it was deleted; or 0
 */
struct ktrace_probe_info {
	uint32_t id;
	const char *name;
	const char *module;
	const char *symbol;
	uint32_t offset;
	uint64_t address;
	uint32_t flags;
	uint32_t buffer;
	uint32_t state;
	uint32_t attach;
	uint32_t error;
	const char *fetch_text;
	const char *filter_text;
	uint32_t nr_fields;
	const struct ktrace_field_info *const *fields;
	const uint64_t *counters;
	uint64_t dropped;
	uint32_t rate;
	uint32_t sample;
	uint32_t tree;
	const char *cgroup;
	uint32_t nr_values;
	bool has_origin;
	uint32_t first_printed;
	uint32_t nr_printed;
	enum ktrace_pair pair;
	enum ktrace_call_end call;
	uint32_t entry_id;
	uint32_t under_id;
	uint64_t armed_at;
	uint64_t deleted_at;
};

/**
 * struct ktrace_module_info - a module's text or its init text, while it lasted
 * @id: unique in the session
 * @name: its name
 * @since: CLOCK_MONOTONIC nanoseconds when it came; 0 if before ktrace did
 * @until: when it went away, or 0
 * @start: its virtual address
 * @size: its size
 * @orc_ips: virtual address of the module's ORC address table
 * @orc_entries: and of its ORC entries
 * @nr_orc: the length of both
 */
struct ktrace_module_info {
	uint32_t id;
	const char *name;
	uint64_t since;
	uint64_t until;
	uint64_t start;
	uint64_t size;
	uint64_t orc_ips;
	uint64_t orc_entries;
	uint64_t nr_orc;
};

/**
 * ktrace_inventory_machine() - the machine, its clock and its panic marker
 * @inventory: a copy of the catalog
 *
 * Return: never NULL.
 */
const struct ktrace_machine_info *
ktrace_inventory_machine(const struct ktrace_inventory *inventory);

/**
 * ktrace_inventory_buffer() - look a buffer up
 * @inventory: a copy of the catalog
 * @id: its id
 *
 * Return: the buffer, or NULL, with no error set.
 */
const struct ktrace_buffer_info *ktrace_inventory_buffer(const struct ktrace_inventory *inventory,
							uint32_t id);

/**
 * ktrace_inventory_next_buffer() - step through the buffers, by id
 * @inventory: a copy of the catalog
 * @after: the one before, or NULL for the first
 *
 * Return: a buffer, or NULL after the last.
 */
const struct ktrace_buffer_info *
ktrace_inventory_next_buffer(const struct ktrace_inventory *inventory,
			     const struct ktrace_buffer_info *after);

#define ktrace_for_each_buffer(buffer, inventory) \
	for ((buffer) = NULL; ((buffer) = ktrace_inventory_next_buffer(inventory, buffer));)

/**
 * ktrace_inventory_probe() - look a probe up
 * @inventory: a copy of the catalog
 * @id: its id
 *
 * Return: the probe, or NULL, with no error set.
 */
const struct ktrace_probe_info *ktrace_inventory_probe(const struct ktrace_inventory *inventory,
							uint32_t id);

/**
 * ktrace_inventory_next_probe() - step through the probes, by id
 * @inventory: a copy of the catalog
 * @after: the one before, or NULL for the first
 *
 * Return: a probe, or NULL after the last.
 */
const struct ktrace_probe_info *
ktrace_inventory_next_probe(const struct ktrace_inventory *inventory,
			     const struct ktrace_probe_info *after);

#define ktrace_for_each_probe(probe, inventory) \
	for ((probe) = NULL; ((probe) = ktrace_inventory_next_probe(inventory, probe));)

/**
 * ktrace_inventory_module() - look a module up
 * @inventory: a copy of the catalog
 * @id: its id
 *
 * Return: the module, or NULL, with no error set.
 */
const struct ktrace_module_info *ktrace_inventory_module(const struct ktrace_inventory *inventory,
							uint32_t id);

/**
 * ktrace_inventory_next_module() - step through the modules, by id
 * @inventory: a copy of the catalog
 * @after: the one before, or NULL for the first
 *
 * Return: a module, or NULL after the last.
 */
const struct ktrace_module_info *
ktrace_inventory_next_module(const struct ktrace_inventory *inventory,
			     const struct ktrace_module_info *after);

#define ktrace_for_each_module(module, inventory) \
	for ((module) = NULL; ((module) = ktrace_inventory_next_module(inventory, module));)

/**
 * ktrace_inventory_next_episode() - step through the blind spans and the troubles, by time
 * @inventory: a copy of the catalog
 * @after: the one before, or NULL for the first
 *
 * Return: an episode, or NULL after the last.
 */
const struct ktrace_episode *ktrace_inventory_next_episode(const struct ktrace_inventory *inventory,
							   const struct ktrace_episode *after);

#define ktrace_for_each_episode(episode, inventory) \
	for ((episode) = NULL; ((episode) = ktrace_inventory_next_episode(inventory, episode));)

/**
 * ktrace_inventory_real_offset() - find what the date was, even if it has been set since
 * @inventory: a copy of the catalog
 * @time: CLOCK_MONOTONIC nanoseconds
 *
 * Return: CLOCK_REALTIME minus CLOCK_MONOTONIC at that time, as far as a reader saw it.
 */
int64_t ktrace_inventory_real_offset(const struct ktrace_inventory *inventory, uint64_t time);

/**
 * ktrace_counter_name() - name a counter as JSON does
 * @counter: below %KTRACE_NR_COUNTERS
 *
 * Return: such as "no_ring".
 */
const char *ktrace_counter_name(enum ktrace_counter counter);

#endif
