// SPDX-License-Identifier: GPL-2.0-only
/* Items as one JSON object a line. */
#include "members.h"

static void put_place(struct output *out, const struct ktrace_item *item)
{
	put_number_member(out, "\"ts\":", item->time);
	put_number_member(out, ",\"cpu\":", item->cpu);
}

static void json_label(struct output *out, const struct ktrace_probe_entry *probe)
{
	put_string_member(out, ",\"probe\":", probe->name);
	put(out, ",\"args\":");
}

static void json_event(struct output *out, struct ktrace_trace *trace,
		       const struct ktrace_item *item, const struct output *label)
{
	const struct ktrace_value *duration = event_duration(&item->event);

	put_char(out, '{');
	put_place(out, item);
	put_task_members(out, item);
	put_bytes(out, label->data, label->length);
	put_values(out, trace, item, false);
	if (duration)
		put_number_member(out, ",\"duration_ns\":", duration->number);
	if (item->event.stack)
		put_stack_members(out, trace, item);
	put(out, "}\n");
}

static void json_gap(struct output *out, const struct ktrace_item *item)
{
	put(out, "{\"type\":\"gap\",");
	put_place(out, item);
	put_gap_members(out, item);
	put(out, "}\n");
}

static void json_marker(struct output *out, const struct ktrace_item *item, const char *cause,
			const struct ktrace_probe_entry *probe)
{
	put(out, item->type == KTRACE_ITEM_PANIC ? "{\"type\":\"panic\"," : "{\"type\":\"freeze\",");
	put_place(out, item);
	put_marker_members(out, item, cause, probe);
	put(out, "}\n");
}

/* Not "ts", which is of another clock. */
static void json_log(struct output *out, const struct ktrace_log *log)
{
	put_number_member(out, "{\"type\":\"log\",\"log_ts\":", log->time);
	put_string_member(out, ",\"text\":", log->text);
	put(out, "}\n");
}

static void json_backtrace(struct output *out, const struct ktrace_item *item)
{
	put_number_member(out, "{\"type\":\"backtrace\",\"cpu\":", item->cpu);
	put_backtrace_members(out, &item->backtrace);
	put(out, "}\n");
}

const struct format format_json = {
	.label = json_label,
	.event = json_event,
	.gap = json_gap,
	.marker = json_marker,
	.log = json_log,
	.backtrace = json_backtrace,
};
