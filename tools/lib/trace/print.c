// SPDX-License-Identifier: GPL-2.0-only
/*
 * Put tracefs's record together again from an event's values, for libtraceevent to print. That
 * library trusts its formats, so those of a file are handed to it only in a sandbox.
 */
#include <event-parse.h>

#include "catalog/entry.h"
#include "error.h"
#include "print.h"
#include "sandbox.h"
#include "source.h"

/* perf's limit, and so that of a record's own fields. */
#define MAX_FIXED	8192
/* For the text of a field that was a pointer to it. */
#define TEXT_ROOM	256
/* Any offset and size that 16 bits can give lie inside it. */
#define RECORD_ROOM	(128 << 10)
/* After so many formats have ended a sandbox, no other is tried. */
#define MAX_FAILURES	8

struct printer {
	struct tep_handle *tep;
	struct tep_event *event;	/* NULL if the format will not do */
	size_t fixed_size;
};

/* What the sandbox gets of an event. The strings follow the values. */
struct request {
	uint32_t probe, tid;
	struct ktrace_value values[];
};

#define REQUEST_ROOM \
	(KTRACE_MAX_FETCHES * KTRACE_MAX_ARRAY * sizeof(struct ktrace_value) + (64 << 10))

struct kt_printers {
	struct kt_sandbox *sandbox;	/* It has the inventory as of @revision. */
	unsigned int revision;
	GHashTable *failed;		/* These are the ids of the probes that have ended one. */
	GHashTable *by_probe;
	struct ktrace_trace *trace;
	uint64_t time;
	char *symbol;
	struct trace_seq text;
	uint8_t record[RECORD_ROOM];
};

static void printer_free(void *data)
{
	struct printer *printer = data;

	tep_free(printer->tep);
	g_free(printer);
}

void kt_printers_free(struct kt_printers *printers)
{
	if (!printers)
		return;
	g_clear_pointer(&printers->sandbox, kt_sandbox_end);
	g_hash_table_destroy(printers->failed);
	g_hash_table_destroy(printers->by_probe);
	trace_seq_destroy(&printers->text);
	g_free(printers->symbol);
	g_free(printers);
}

static const char *name_address(void *context, uint64_t address)
{
	struct kt_printers *printers = context;

	return ktrace_trace_name(printers->trace, address, printers->time, true);
}

static char *resolve(void *context, unsigned long long *address, char **module)
{
	struct kt_printers *printers = context;
	char *plus;

	g_free(printers->symbol);
	printers->symbol = g_strdup(kt_sandbox_ask(*address) ?: name_address(printers, *address));
	plus = strstr(printers->symbol, "+0x");
	if (!plus)
		return NULL;
	*plus = '\0';
	*address -= g_ascii_strtoull(plus + 1, NULL, 16);
	*module = NULL;
	return printers->symbol;
}

/* The probe's field of that name, and its first value. */
static const struct ktrace_field_info *find_field(const struct ktrace_probe_info *probe,
						  const char *name, size_t *first)
{
	*first = 0;
	for (uint32_t i = 0; i < probe->first_printed + probe->nr_printed; i++) {
		if (i >= probe->first_printed && !strcmp(probe->fields[i]->name, name))
			return probe->fields[i];
		*first += MAX(probe->fields[i]->count, 1);
	}
	return NULL;
}

static bool fits(const struct tep_format_field *field, size_t *end)
{
	for (; field; field = field->next) {
		if (field->offset < 0 || field->size < 0 || field->offset > MAX_FIXED - field->size)
			return false;
		*end = MAX(*end, (size_t)field->offset + (field->size ?: TEXT_ROOM));
	}
	return true;
}

/* libtraceevent would look a pointer to text up in printk_formats. So make it an array. */
static bool lay_out(struct printer *printer, const struct ktrace_probe_info *probe)
{
	struct tep_event *event = printer->event;
	size_t first;

	if (event->flags || !fits(event->format.common_fields, &printer->fixed_size) ||
	    !fits(event->format.fields, &printer->fixed_size))
		return false;
	for (struct tep_format_field *field = event->format.fields; field; field = field->next) {
		const struct ktrace_field_info *ours = find_field(probe, field->name, &first);

		if (!ours || ours->size ||
		    field->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC) ||
		    field->size != sizeof(uint64_t))
			continue;
		field->flags = TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_STRING;
		field->offset = (int)printer->fixed_size;
		field->size = TEXT_ROOM;
		printer->fixed_size += TEXT_ROOM;
	}
	return printer->fixed_size <= UINT16_MAX - KTRACE_MAX_PAYLOAD;
}

static struct printer *new_printer(struct kt_printers *printers,
				   const struct ktrace_probe_info *probe)
{
	const struct ktrace_print_extension *extension = (const void *)ktrace_entry_extension(
		&kt_probe_entry(probe)->entry, KTRACE_EXT_PRINT, sizeof(*extension));
	struct printer *printer = g_new0(struct printer, 1);

	tep_set_loglevel(TEP_LOG_NONE);
	printer->tep = tep_alloc();
	tep_set_long_size(printer->tep, sizeof(uint64_t));
	tep_set_function_resolver(printer->tep, resolve, printers);
	tep_parse_format(printer->tep, &printer->event, extension->format,
			 strnlen(extension->format, extension->extension.size - sizeof(*extension)),
			 "ktrace");
	if (printer->event && !lay_out(printer, probe))
		printer->event = NULL;
	g_hash_table_insert(printers->by_probe, GUINT_TO_POINTER(probe->id), printer);
	return printer;
}

/* Returns how many bytes it took, of at most @room. */
static size_t put_bytes(uint8_t *to, size_t room,
			const struct ktrace_field_info *ours, const struct ktrace_value *value)
{
	size_t size = 0;

	if (ours->size) {
		for (uint32_t i = 0; i < MAX(ours->count, 1) && size + ours->size <= room; i++) {
			memcpy(to + size, &value[i].number, ours->size);
			size += ours->size;
		}
	} else if (ours->format == KTRACE_FORMAT_BYTES) {
		for (const char *at = value->string; at[0] && at[1] && size < room; at += 2)
			to[size++] = (g_ascii_xdigit_value(at[0]) & 0xf) << 4 |
				     (g_ascii_xdigit_value(at[1]) & 0xf);
	} else {
		size = MIN(value->number + 1, room);
		memcpy(to, value->string, size);
	}
	return size;
}

/* Returns its size. */
static size_t rebuild(uint8_t *record, const struct printer *printer,
		      const struct ktrace_item *item)
{
	const struct ktrace_probe_info *probe = ktrace_event_probe(&item->event);
	const uint16_t type = printer->event->id;
	size_t end = printer->fixed_size, first;

	memset(record, 0, end);
	memcpy(record, &type, sizeof(type));
	memcpy(record + sizeof(uint32_t), &item->tid, sizeof(item->tid));
	for (const struct tep_format_field *field = printer->event->format.fields; field;
	     field = field->next) {
		const struct ktrace_field_info *ours = find_field(probe, field->name, &first);
		uint32_t place;

		if (!ours)
			continue;
		if (!(field->flags & TEP_FIELD_IS_DYNAMIC)) {
			put_bytes(record + field->offset, field->size ?: TEXT_ROOM - 1, ours,
				  item->event.values + first);
			continue;
		}
		place = put_bytes(record + end, UINT16_MAX - end, ours, item->event.values + first)
			<< 16;
		place |= end -
			 (field->flags & TEP_FIELD_IS_RELATIVE ? field->offset + field->size : 0);
		memcpy(record + field->offset, &place, sizeof(place));
		end += place >> 16;
	}
	record[end] = 0;
	return end;
}

static const char *print(struct kt_printers *printers, const struct ktrace_item *item)
{
	const struct ktrace_probe_info *probe = ktrace_event_probe(&item->event);
	const struct printer *printer = g_hash_table_lookup(printers->by_probe,
							    GUINT_TO_POINTER(probe->id)) ?:
					new_printer(printers, probe);
	struct tep_record record = { 0 };

	if (!printer->event)
		return NULL;
	record.data = printers->record;
	record.size = (int)rebuild(printers->record, printer, item);
	trace_seq_reset(&printers->text);
	tep_print_event(printer->tep, &printers->text, &record, "%s", TEP_PRINT_INFO);
	trace_seq_terminate(&printers->text);
	/* It gives up on an event at the first argument that it cannot work out. */
	return printer->event->flags & TEP_EVENT_FL_FAILED ? NULL :
							     g_strchomp(printers->text.buffer);
}

static const char *serve(void *context, const void *shared)
{
	struct kt_printers *printers = context;
	const struct request *request = shared;

	return print(printers, &(struct ktrace_item){
		.tid = request->tid, .event.values = request->values,
		.event.probe = ktrace_inventory_probe(printers->trace->inventory, request->probe),
	});
}

static bool fill_request(struct request *request, const struct ktrace_item *item)
{
	const struct ktrace_probe_info *probe = ktrace_event_probe(&item->event);
	char *text = (char *)(request->values + probe->nr_values),
	     *end = (char *)request + REQUEST_ROOM;

	*request = (struct request){ probe->id, item->tid };
	for (uint32_t i = 0; i < probe->nr_values; i++) {
		struct ktrace_value value = item->event.values[i];

		if (text >= end || (value.string && value.number >= (size_t)(end - text)))
			return false;
		request->values[i] = (struct ktrace_value){
			value.number, value.string ? text : NULL, value.state
		};
		if (value.string)
			text = mempcpy(text, value.string, value.number + 1);
	}
	return true;
}

static const char *print_in_sandbox(struct kt_printers *printers, const struct ktrace_item *item)
{
	static const struct kt_sandbox_ops ops = { .serve = serve, .answer = name_address };
	const struct ktrace_probe_info *probe = ktrace_event_probe(&item->event);
	const char *text = NULL;

	if (g_hash_table_size(printers->failed) == MAX_FAILURES ||
	    g_hash_table_contains(printers->failed, GUINT_TO_POINTER(probe->id)))
		return NULL;
	if (printers->revision != printers->trace->revision)
		g_clear_pointer(&printers->sandbox, kt_sandbox_end);
	printers->revision = printers->trace->revision;
	printers->sandbox = printers->sandbox ?: kt_sandbox_start(REQUEST_ROOM, &ops, printers);
	if (printers->sandbox && (!fill_request(kt_sandbox_memory(printers->sandbox), item) ||
				  !kt_sandbox_call(printers->sandbox, &text)))
		return text;
	kt_note("the fields of %s print as NAME=VALUE, as libtraceevent has failed on their format: %s",
		probe->name, ktrace_error());
	g_hash_table_add(printers->failed, GUINT_TO_POINTER(probe->id));
	g_clear_pointer(&printers->sandbox, kt_sandbox_end);
	return NULL;
}

const char *ktrace_trace_print_fields(struct ktrace_trace *trace, const struct ktrace_item *item)
{
	struct kt_printers *printers = trace->printers;

	if (!ktrace_event_probe(&item->event)->nr_printed)
		return NULL;
	if (!printers) {
		printers = g_new0(struct kt_printers, 1);
		printers->by_probe = g_hash_table_new_full(NULL, NULL, NULL, printer_free);
		printers->failed = g_hash_table_new(NULL, NULL);
		printers->trace = trace;
		trace_seq_init(&printers->text);
		trace->printers = printers;
	}
	printers->time = item->time;
	return kt_trace_is_live(trace) ? print(printers, item) : print_in_sandbox(printers, item);
}
