// SPDX-License-Identifier: GPL-2.0-only
#include "members.h"

static void put_quoted(struct output *out, const char *text, size_t length)
{
	put_char(out, '"');
	put_json_escaped(out, text, length);
	put_char(out, '"');
}

void put_string(struct output *out, const char *name)
{
	put_quoted(out, name, strlen(name));
}

static void put_value(struct output *out, struct ktrace_trace *trace, uint64_t time,
		      enum ktrace_type type, const struct ktrace_value *value, bool hex)
{
	char c = (char)value->number;

	if (value->state == KTRACE_VALUE_FAULT) {
		put(out, "null");
		return;
	}
	switch (type) {
	case KTRACE_TYPE_UNSIGNED:
	case KTRACE_TYPE_HEX:
		if (hex && type == KTRACE_TYPE_HEX) {
			put_char(out, '"');
			put_hex(out, value->number);
			put_char(out, '"');
		} else {
			put_unsigned(out, value->number);
		}
		break;
	case KTRACE_TYPE_SIGNED:
		put_signed(out, (int64_t)value->number);
		break;
	case KTRACE_TYPE_CHAR:
		put_quoted(out, &c, 1);
		break;
	case KTRACE_TYPE_SYMBOL:
		put_string(out, ktrace_trace_name(trace, value->number, time, true));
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
		      const struct ktrace_fetch *fetch, const struct ktrace_value *values, bool hex)
{
	put_char(out, '"');
	put(out, fetch->name);
	put(out, "\":");
	/* An array of integers is read in one piece, and faults as one. */
	if (!fetch->count || (fetch->size && values->state == KTRACE_VALUE_FAULT)) {
		put_value(out, trace, time, fetch->type, values, hex);
		return;
	}
	for (unsigned int i = 0; i < fetch->count; i++) {
		put_char(out, i ? ',' : '[');
		put_value(out, trace, time, fetch->type, &values[i], hex);
	}
	put_char(out, ']');
}

void put_values(struct output *out, struct ktrace_trace *trace, const struct ktrace_item *item,
		bool hex)
{
	const struct ktrace_value *values = item->event.values;
	bool first = true;

	put_char(out, '{');
	for (unsigned int i = 0; i < item->event.nr_fetches; i++) {
		const struct ktrace_fetch *fetch = &item->event.probe->fetches[i];

		if (fetch->source != KTRACE_SRC_DURATION) {
			if (!first)
				put_char(out, ',');
			first = false;
			put_fetch(out, trace, item->time, fetch, values, hex);
		}
		values += MAX(fetch->count, 1);
	}
	put_char(out, '}');
}

void put_stack_members(struct output *out, struct ktrace_trace *trace,
		       const struct ktrace_item *item)
{
	const struct ktrace_stack *stack = item->event.stack;

	put(out, ",\"stack\":[");
	for (unsigned int i = 0; i < stack->nr_frames; i++)
		put_string_member(out, i ? "," : "", ktrace_trace_frame(trace, item, i));
	put_char(out, ']');
	if (stack->flags & KTRACE_STACK_CUT)
		put(out, ",\"stack_cut\":true");
	if (stack->flags & KTRACE_STACK_DOUBTFUL)
		put(out, ",\"stack_doubtful\":true");
}

void put_gap_members(struct output *out, const struct ktrace_item *item)
{
	put_string_member(out, ",\"buffer\":", item->buffer);
	put_number_member(out, ",\"overwritten\":", item->gap.overwritten);
	put_number_member(out, ",\"discarded\":", item->gap.discarded);
	put_number_member(out, ",\"damaged\":", item->gap.damaged);
}

void put_marker_members(struct output *out, const struct ktrace_item *item, const char *cause,
			const struct ktrace_probe_entry *probe)
{
	put_task_members(out, item);
	if (item->type == KTRACE_ITEM_FREEZE) {
		put_string_member(out, ",\"buffer\":", item->buffer);
		put_string_member(out, ",\"cause\":", cause);
	}
	/* Only events have the key "probe". */
	if (probe)
		put_string_member(out, ",\"by\":", probe->name);
}

void put_backtrace_members(struct output *out, const struct ktrace_backtrace *backtrace)
{
	put(out, ",\"stack\":[");
	for (unsigned int i = 0; i < backtrace->nr_frames; i++)
		put_string_member(out, i ? "," : "", backtrace->frames[i]);
	put_char(out, ']');
	if (backtrace->note)
		put_string_member(out, ",\"note\":", backtrace->note);
}
