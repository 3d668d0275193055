// SPDX-License-Identifier: GPL-2.0-only
/* Items as one JSON object a line. */
#include "format.h"

static void put_quoted(struct output *out, const char *text, size_t length)
{
	put_char(out, '"');
	put_json_escaped(out, text, length);
	put_char(out, '"');
}

static void put_name(struct output *out, const char *name)
{
	put_quoted(out, name, strlen(name));
}

static inline void put_number_member(struct output *out, const char *key, uint64_t number)
{
	put(out, key);
	put_unsigned(out, number);
}

static inline void put_name_member(struct output *out, const char *key, const char *name)
{
	put(out, key);
	put_name(out, name);
}

static void put_place(struct output *out, const struct ktrace_item *item)
{
	put_number_member(out, "\"ts\":", item->time);
	put_number_member(out, ",\"cpu\":", item->cpu);
}

static void put_task(struct output *out, const struct ktrace_item *item)
{
	put_number_member(out, ",\"tid\":", item->tid);
	put_name_member(out, ",\"comm\":", item->comm);
}

static void put_value(struct output *out, struct ktrace_trace *trace, uint64_t time,
		      enum ktrace_type type, const struct ktrace_value *value)
{
	char c = (char)value->number;

	if (value->state == KTRACE_VALUE_FAULT) {
		put(out, "null");
		return;
	}
	switch (type) {
	case KTRACE_TYPE_UNSIGNED:
	case KTRACE_TYPE_HEX:
		put_unsigned(out, value->number);
		break;
	case KTRACE_TYPE_SIGNED:
		put_signed(out, (int64_t)value->number);
		break;
	case KTRACE_TYPE_CHAR:
		put_quoted(out, &c, 1);
		break;
	case KTRACE_TYPE_SYMBOL:
		put_name(out, ktrace_trace_name(trace, value->number, time, true));
		break;
	case KTRACE_TYPE_STRING:
		if (value->state == KTRACE_VALUE_CUT)
			put(out, "{\"cut\":");
		put_quoted(out, value->string, value->number);
		if (value->state == KTRACE_VALUE_CUT)
			put_char(out, '}');
		break;
	}
}

static void put_fetch(struct output *out, struct ktrace_trace *trace, uint64_t time,
		      const struct ktrace_fetch *fetch, const struct ktrace_value *values)
{
	put_char(out, '"');
	put(out, fetch->name);
	put(out, "\":");
	/* An array of integers is read in one piece, and faults as one. */
	if (!fetch->count || (fetch->size && values->state == KTRACE_VALUE_FAULT)) {
		put_value(out, trace, time, fetch->type, values);
		return;
	}
	for (unsigned int i = 0; i < fetch->count; i++) {
		put_char(out, i ? ',' : '[');
		put_value(out, trace, time, fetch->type, &values[i]);
	}
	put_char(out, ']');
}

static void put_stack(struct output *out, struct ktrace_trace *trace,
		      const struct ktrace_item *item)
{
	const struct ktrace_stack *stack = item->event.stack;

	put(out, ",\"stack\":[");
	for (unsigned int i = 0; i < stack->nr_frames; i++)
		put_name_member(out, i ? "," : "", ktrace_trace_frame(trace, item, i));
	put_char(out, ']');
	if (stack->flags & KTRACE_STACK_CUT)
		put(out, ",\"stack_cut\":true");
	if (stack->flags & KTRACE_STACK_DOUBTFUL)
		put(out, ",\"stack_doubtful\":true");
}

static void json_label(struct output *out, const struct ktrace_probe_entry *probe)
{
	put_name_member(out, ",\"probe\":", probe->name);
	put(out, ",\"args\":{");
}

static void json_event(struct output *out, struct ktrace_trace *trace,
		       const struct ktrace_item *item, const struct output *label)
{
	const struct ktrace_value *values = item->event.values, *duration = NULL;
	bool first = true;

	put_char(out, '{');
	put_place(out, item);
	put_task(out, item);
	put_bytes(out, label->data, label->length);
	for (unsigned int i = 0; i < item->event.nr_fetches; i++) {
		const struct ktrace_fetch *fetch = &item->event.probe->fetches[i];

		if (fetch->source == KTRACE_SRC_DURATION) {
			duration = values;
		} else {
			if (!first)
				put_char(out, ',');
			first = false;
			put_fetch(out, trace, item->time, fetch, values);
		}
		values += MAX(fetch->count, 1);
	}
	put_char(out, '}');
	if (duration)
		put_number_member(out, ",\"duration_ns\":", duration->number);
	if (item->event.stack)
		put_stack(out, trace, item);
	put(out, "}\n");
}

static void json_gap(struct output *out, const struct ktrace_item *item)
{
	put(out, "{\"type\":\"gap\",");
	put_place(out, item);
	put_name_member(out, ",\"buffer\":", item->buffer);
	put_number_member(out, ",\"overwritten\":", item->gap.overwritten);
	put_number_member(out, ",\"discarded\":", item->gap.discarded);
	put_number_member(out, ",\"damaged\":", item->gap.damaged);
	put(out, "}\n");
}

static void json_marker(struct output *out, const struct ktrace_item *item, const char *cause,
			const struct ktrace_probe_entry *probe)
{
	put(out, item->type == KTRACE_ITEM_PANIC ? "{\"type\":\"panic\"," : "{\"type\":\"freeze\",");
	put_place(out, item);
	put_task(out, item);
	if (item->type == KTRACE_ITEM_FREEZE) {
		put_name_member(out, ",\"buffer\":", item->buffer);
		put_name_member(out, ",\"cause\":", cause);
	}
	/* Only events have the key "probe". */
	if (probe)
		put_name_member(out, ",\"by\":", probe->name);
	put(out, "}\n");
}

/* Not "ts", which is of another clock. */
static void json_log(struct output *out, const struct ktrace_log *log)
{
	put_number_member(out, "{\"type\":\"log\",\"log_ts\":", log->time);
	put_name_member(out, ",\"text\":", log->text);
	put(out, "}\n");
}

static void json_backtrace(struct output *out, const struct ktrace_item *item)
{
	const struct ktrace_backtrace *backtrace = &item->backtrace;

	put_number_member(out, "{\"type\":\"backtrace\",\"cpu\":", item->cpu);
	put(out, ",\"stack\":[");
	for (unsigned int i = 0; i < backtrace->nr_frames; i++)
		put_name_member(out, i ? "," : "", backtrace->frames[i]);
	put_char(out, ']');
	if (backtrace->note)
		put_name_member(out, ",\"note\":", backtrace->note);
	put(out, "}\n");
}

const struct format format_json = {
	json_label, json_event, json_gap, json_marker, json_log, json_backtrace,
};
