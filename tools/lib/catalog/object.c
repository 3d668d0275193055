// SPDX-License-Identifier: GPL-2.0-only
/*
 * Every entry passes through here, so decoders and printers may trust its sizes
 * and the NULs that end its strings. What a later release has added is no fault.
 */
#include <string.h>

#include "error.h"
#include "labels.h"
#include "object.h"

#define terminated(array)	(memchr(array, 0, sizeof(array)) != NULL)

void kt_tidy_marker(struct ktrace_marker *marker)
{
	marker->comm[sizeof(marker->comm) - 1] = 0;
	if (marker->cause >= KTRACE_NR_CAUSES) {
		kt_note("the catalog has a marker of unknown cause %u; ignoring it", marker->cause);
		memset(marker, 0, sizeof(*marker));
	}
}

/*
 * Each convert_*() checks the constant part of object->released, leaves in it only what
 * release 1 knows, and returns what is wrong or NULL. Each update_*() does the rest.
 */
static const char *convert_buffer(struct kt_object *object)
{
	struct ktrace_buffer_entry *entry = (void *)object->released;

	object->buffer = (struct ktrace_buffer_info) {
		.id = entry->entry.id,
		.name = entry->name,
		.size = entry->size,
		.subbuf_size = entry->subbuf_size,
		.mode = entry->mode,
	};
	entry->mode = MIN(entry->mode, KTRACE_MODE_DISCARD);
	return terminated(entry->name) ? NULL : "its name has no end";
}

static void update_buffer(struct kt_object *object)
{
	struct ktrace_buffer_entry *entry = (void *)object->released;

	kt_tidy_marker(&entry->frozen);
	object->buffer.state = entry->state;
	object->buffer.freeze_on = entry->freeze_on;
	object->buffer.frozen = entry->frozen;
	if (entry->frozen.cause > KTRACE_CAUSE_PROBE)
		entry->frozen.cause = KTRACE_CAUSE_WARN;
}

static void convert_formats(struct kt_object *object, struct ktrace_field_info *fields)
{
	const struct ktrace_format_extension *format;
	__u64 offset = ktrace_entry_body(object->stored);

	while ((format = (const void *)ktrace_extension_next(object->stored, object->stored->size,
							     &offset)))
		if (format->extension.tag == KTRACE_EXT_FORMAT &&
		    format->extension.size >= sizeof(*format) &&
		    format->fetch < object->probe.nr_fields)
			object->owned = g_slist_prepend(object->owned,
							 kt_field_set_format(&fields[format->fetch],
									     format));
}

static void convert_print(struct kt_object *object)
{
	const struct ktrace_print_extension *print = (const void *)ktrace_entry_extension(
		object->stored, KTRACE_EXT_PRINT, sizeof(*print));

	if (print && (uint64_t)print->first + print->count <= object->probe.nr_fields) {
		object->probe.first_printed = print->first;
		object->probe.nr_printed = print->count;
	}
}

static const char *convert_fetches(struct kt_object *object)
{
	struct ktrace_probe_entry *entry = (void *)object->released;
	const struct ktrace_field_info **list;
	struct ktrace_field_info *fields;

	list = g_malloc0_n(entry->nr_fetches ?: 1, sizeof(*list) + sizeof(*fields));
	fields = (struct ktrace_field_info *)(list + entry->nr_fetches);
	object->fields = list;
	object->probe.fields = list;
	for (unsigned int i = 0; i < entry->nr_fetches; i++) {
		struct ktrace_fetch *fetch = &entry->fetches[i];
		const char *fault;

		if (fetch->type > KTRACE_TYPE_STRING)
			fetch->type = fetch->size ? KTRACE_TYPE_HEX : KTRACE_TYPE_STRING;
		if (fetch->source > KTRACE_SRC_CPU)
			fetch->source = KTRACE_SRC_CONSTANT;
		fault = ktrace_fetch_check(entry->fetches, i);
		if (fault)
			return fault;
		fields[i] = kt_field_of(fetch);
		list[i] = &fields[i];
		object->probe.nr_fields += !fetch->hidden;
	}
	object->probe.has_origin = ktrace_probe_origin((const void *)object->stored) >= 0;
	object->probe.nr_fields -= object->probe.has_origin ? KTRACE_ORIGIN_FETCHES : 0;
	for (unsigned int i = 0; i < object->probe.nr_fields; i++)
		object->probe.nr_values += MAX(fields[i].count, 1);
	convert_print(object);
	convert_formats(object, fields);
	return NULL;
}

/* This library knows no extension that changes the layout of records. */
static bool is_decodable(const struct ktrace_entry *entry)
{
	const struct ktrace_extension *extension;
	__u64 offset = ktrace_entry_body(entry);

	while ((extension = ktrace_extension_next(entry, entry->size, &offset)))
		if (extension->tag & KTRACE_EXT_REQUIRED)
			return false;
	return offset == entry->size;
}

uint64_t kt_extension_value(const struct ktrace_entry *entry, uint32_t tag)
{
	const struct ktrace_value_extension *extension;

	extension = (const void *)ktrace_entry_extension(entry, tag, sizeof(*extension));
	return extension ? extension->value : 0;
}

static const char *extension_text(struct kt_object *object, uint32_t tag)
{
	const struct ktrace_extension *extension = ktrace_entry_extension(object->stored, tag, 0);

	if (!extension)
		return "";
	object->owned = g_slist_prepend(object->owned,
					g_strndup((const char *)(extension + 1),
						  extension->size - sizeof(*extension)));
	return object->owned->data;
}

static const char *convert_probe(struct kt_object *object)
{
	struct ktrace_probe_entry *entry = (void *)object->released;
	const char *text = ktrace_probe_text(entry);
	size_t first;

	if (!terminated(entry->name) || !terminated(entry->module) || !terminated(entry->symbol))
		return "a name has no end";
	if (entry->entry.id > INT32_MAX)
		return "its id does not fit a record";
	if (entry->text_size && text[entry->text_size - 1])
		return "its text has no end";
	for (unsigned int i = 0; i < entry->nr_tests; i++)
		if (ktrace_probe_tests(entry)[i].fetch >= entry->nr_fetches)
			return "its filter tests a value that it does not fetch";

	first = entry->text_size ? strlen(text) + 1 : 0;
	object->probe = (struct ktrace_probe_info) {
		.id = entry->entry.id,
		.name = entry->name,
		.module = entry->module,
		.symbol = entry->symbol,
		.offset = entry->offset,
		.flags = entry->flags,
		.buffer = entry->buffer,
		.fetch_text = first ? text : "",
		.filter_text = first < entry->text_size ? text + first : "",
		.counters = object->counters,
		.decodable = is_decodable(object->stored),
		.rate = kt_extension_value(object->stored, KTRACE_EXT_RATE),
		.sample = kt_extension_value(object->stored, KTRACE_EXT_SAMPLE),
		.tree = kt_extension_value(object->stored, KTRACE_EXT_TREE),
		.cgroup = extension_text(object, KTRACE_EXT_CGROUP),
		.entry_id = kt_extension_value(object->stored, KTRACE_EXT_EXITS),
		.under_id = kt_extension_value(object->stored, KTRACE_EXT_UNDER),
	};
	if (object->probe.entry_id)
		object->probe.call = KTRACE_CALL_EXIT;
	else if (kt_extension_value(object->stored, KTRACE_EXT_CALLS))
		object->probe.call = KTRACE_CALL_ENTRY;
	entry->flags &= KTRACE_PROBE_FLAGS;
	return convert_fetches(object);
}

/* A counter that a reader does not know counts as missed, so that its hits still add up. */
static void update_counters(struct kt_object *object, struct ktrace_counters *base)
{
	const struct ktrace_counters_extension *more = ktrace_entry_counters(object->stored);
	uint64_t *counters = object->counters;

	G_STATIC_ASSERT(sizeof(*base) == KTRACE_BASE_COUNTERS * sizeof(*counters));
	memset(counters, 0, sizeof(object->counters));
	memcpy(counters, base, sizeof(*base));
	for (uint32_t i = 0; more && i < more->count; i++) {
		uint32_t counter = KTRACE_BASE_COUNTERS + i;

		counters[counter < KTRACE_NR_COUNTERS ? counter : KTRACE_COUNTER_MISSED] +=
			more->totals[i];
		base->missed += more->totals[i];
	}
	object->probe.dropped = 0;
	for (int i = KTRACE_COUNTER_FULL; i < KTRACE_NR_COUNTERS; i++)
		object->probe.dropped += counters[i];
}

static void update_probe(struct kt_object *object)
{
	struct ktrace_probe_entry *entry = (void *)object->released;

	object->probe.address = entry->address;
	object->probe.state = entry->state;
	object->probe.attach = entry->attach;
	object->probe.error = entry->error;
	update_counters(object, &entry->counters);
	if (entry->state > KTRACE_STATE_DELETED)
		entry->state = KTRACE_STATE_DISABLED;
	/* Not KTRACE_ATTACH_NONE, which says of an armed probe that it cannot fire. */
	if (entry->attach > KTRACE_ATTACH_TRACEPOINT)
		entry->attach = KTRACE_ATTACH_FTRACE;
}

static const char *convert_module(struct kt_object *object)
{
	const struct ktrace_module_entry *entry = (void *)object->released;

	object->module = (struct ktrace_module_info) {
		.id = entry->entry.id,
		.name = entry->name,
		.since = entry->since,
		.start = entry->start,
		.size = entry->size,
		.orc_ips = entry->orc_ips,
		.orc_entries = entry->orc_entries,
		.nr_orc = entry->nr_orc,
	};
	if (!terminated(entry->name))
		return "its name has no end";
	return entry->start + entry->size < entry->start ? "its text wraps around" : NULL;
}

static void update_module(struct kt_object *object)
{
	object->module.until = ((const struct ktrace_module_entry *)object->released)->until;
}

static const char *convert_symbols(struct kt_object *object)
{
	const struct ktrace_symbols_entry *entry = (void *)object->released;
	uint32_t offset = 0;

	for (uint32_t i = 0; i < entry->count; i++)
		if (!ktrace_symbol_next(entry, &offset))
			return "its symbols do not fit";
	return NULL;
}

#define LAYOUT(type, first_constant)						\
	.size = sizeof(struct type), .constant = offsetof(struct type, first_constant)

static const struct entry_type {
	size_t size;
	size_t constant;
	const char *(*convert)(struct kt_object *object);
	void (*update)(struct kt_object *object);
} entry_types[KT_NR_ENTRY_TYPES] = {
	[KTRACE_ENTRY_BUFFER] = { LAYOUT(ktrace_buffer_entry, name), convert_buffer,
				  update_buffer },
	[KTRACE_ENTRY_PROBE] = { LAYOUT(ktrace_probe_entry, name), convert_probe, update_probe },
	[KTRACE_ENTRY_MODULE] = { LAYOUT(ktrace_module_entry, name), convert_module,
				  update_module },
	[KTRACE_ENTRY_SYMBOLS] = { LAYOUT(ktrace_symbols_entry, module), convert_symbols },
	[KTRACE_ENTRY_MACHINE] = { LAYOUT(ktrace_machine_entry, architecture) },
};

static void take_changing_part(struct kt_object *object)
{
	const struct entry_type *type = &entry_types[object->stored->type];
	const size_t start = sizeof(*object->stored);

	memcpy((char *)object->released + start, (char *)object->stored + start,
	       type->constant - start);
	if (type->update)
		type->update(object);
}

const char *kt_object_new(struct ktrace_entry *entry, struct kt_object **result)
{
	g_autofree struct ktrace_entry *owned = entry;
	const struct entry_type *type = &entry_types[entry->type];
	struct kt_object *object;
	const char *fault;
	uint64_t body;

	if (entry->size < type->size || entry->constant != type->constant)
		return "its size does not suit its type";
	if (entry->checksum != ktrace_entry_checksum(entry))
		return "its checksum is wrong";
	body = ktrace_entry_body(entry);
	if (body > entry->size)
		return "its parts do not fit";

	object = g_malloc0(sizeof(*object) + body);
	object->stored = g_steal_pointer(&owned);
	memcpy(object->released, entry, body);
	object->released->size = body;
	fault = type->convert ? type->convert(object) : NULL;
	if (fault) {
		kt_object_free(object);
		return fault;
	}
	object->released->checksum = ktrace_entry_checksum(object->released);
	take_changing_part(object);
	*result = object;
	return NULL;
}

bool kt_object_update(struct kt_object *object, struct kt_object *newer)
{
	const struct ktrace_entry *ours = object->released, *theirs = newer->released;
	bool same = ours->size == theirs->size &&
		    !memcmp((char *)ours + ours->constant, (char *)theirs + ours->constant,
			    ours->size - ours->constant);

	if (same) {
		g_free(object->stored);
		object->stored = g_steal_pointer(&newer->stored);
		take_changing_part(object);
	}
	kt_object_free(newer);
	return same;
}

struct kt_object *kt_probe_timed(const struct ktrace_probe_info *probe, enum ktrace_pair pair)
{
	static const struct ktrace_field_info duration = {
		.name = "duration_ns", .size = sizeof(uint64_t), .is_duration = true,
	};
	const struct kt_object *object = (const void *)probe;
	struct kt_object *timed = g_memdup2(object, sizeof(*object) + object->released->size);
	const struct ktrace_field_info **fields = g_new(const struct ktrace_field_info *,
							probe->nr_fields + 1);
	bool has_one = false;

	for (uint32_t i = 0; i < probe->nr_fields; i++) {
		fields[i] = probe->fields[i];
		has_one |= fields[i]->is_duration;
	}
	fields[probe->nr_fields] = &duration;
	timed->fields = fields;
	timed->owned = NULL;
	timed->stored = g_memdup2(object->stored, object->stored->size);
	timed->probe.fields = fields;
	timed->probe.nr_fields += !has_one;
	timed->probe.nr_values += !has_one;
	timed->probe.pair = pair;
	timed->probe.call = KTRACE_CALL_NONE;
	return timed;
}

void kt_object_free(void *data)
{
	struct kt_object *object = data;

	g_slist_free_full(object->owned, g_free);
	g_free(object->fields);
	g_free(object->stored);
	g_free(object);
}

const char *ktrace_counter_name(enum ktrace_counter counter)
{
	static const char *const names[KTRACE_NR_COUNTERS] = {
		"hits", "recorded", "filtered", "full", "stopped", "recursion", "no_ring", "missed",
		"throttled",
	};

	return (unsigned int)counter < KTRACE_NR_COUNTERS ? names[counter] : "unknown";
}
