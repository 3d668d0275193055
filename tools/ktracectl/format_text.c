// SPDX-License-Identifier: GPL-2.0-only
/* Items as lines for people: seconds, CPU, comm, tid, and what happened. */
#include "format.h"

#define NSEC_PER_SEC	1000000000
#define COMM_WIDTH	15

static void put_name(struct output *out, const char *name)
{
	put_escaped(out, name, strlen(name));
}

static void put_place(struct output *out, const struct ktrace_item *item)
{
	put_padded(out, item->time / NSEC_PER_SEC, 6, ' ');
	put_char(out, '.');
	put_padded(out, item->time % NSEC_PER_SEC, 9, '0');
	put(out, " [");
	put_padded(out, item->cpu, 3, '0');
	put(out, "] ");
}

static void put_task(struct output *out, const struct ktrace_item *item)
{
	size_t start = out->length, used;

	put_name(out, item->comm);
	used = MIN(out->length - start, COMM_WIDTH);
	/* One padding serves both columns; a tid has at most 7 digits. */
	if (used == COMM_WIDTH)
		put_char(out, ' ');
	put_padded(out, item->tid, used == COMM_WIDTH ? 7 : COMM_WIDTH - used + 8, ' ');
}

static void put_value(struct output *out, struct ktrace_trace *trace, uint64_t time,
		      enum ktrace_type type, const struct ktrace_value *value)
{
	char c = (char)value->number;

	if (value->state == KTRACE_VALUE_FAULT) {
		put(out, "(fault)");
		return;
	}
	switch (type) {
	case KTRACE_TYPE_UNSIGNED:
		put_unsigned(out, value->number);
		break;
	case KTRACE_TYPE_SIGNED:
		put_signed(out, (int64_t)value->number);
		break;
	case KTRACE_TYPE_HEX:
		put_hex(out, value->number);
		break;
	case KTRACE_TYPE_CHAR:
		put_char(out, '\'');
		put_escaped(out, &c, 1);
		put_char(out, '\'');
		break;
	case KTRACE_TYPE_SYMBOL:
		put_name(out, ktrace_trace_name(trace, value->number, time, true));
		break;
	case KTRACE_TYPE_STRING:
		put_char(out, '"');
		put_escaped(out, value->string, value->number);
		put(out, value->state == KTRACE_VALUE_CUT ? "\"..." : "\"");
		break;
	}
}

static void put_fetch(struct output *out, struct ktrace_trace *trace, uint64_t time,
		      const struct ktrace_fetch *fetch, const struct ktrace_value *values)
{
	put_char(out, ' ');
	put(out, fetch->source == KTRACE_SRC_DURATION ? "duration_ns" : fetch->name);
	put_char(out, '=');
	/* An array of integers is read in one piece, and faults as one. */
	if (!fetch->count || (fetch->size && values->state == KTRACE_VALUE_FAULT)) {
		put_value(out, trace, time, fetch->type, values);
		return;
	}
	for (unsigned int i = 0; i < fetch->count; i++) {
		put_char(out, i ? ',' : '{');
		put_value(out, trace, time, fetch->type, &values[i]);
	}
	put_char(out, '}');
}

static void put_frame(struct output *out, const char *name)
{
	put(out, "\t=> ");
	put_name(out, name);
	put_char(out, '\n');
}

static void put_stack(struct output *out, struct ktrace_trace *trace,
		      const struct ktrace_item *item)
{
	const struct ktrace_stack *stack = item->event.stack;

	for (unsigned int i = 0; i < stack->nr_frames; i++)
		put_frame(out, ktrace_trace_frame(trace, item, i));
	if (stack->flags & KTRACE_STACK_CUT)
		put(out, "\t(stack cut)\n");
	if (stack->flags & KTRACE_STACK_DOUBTFUL)
		put(out, "\t(stack doubtful)\n");
}

static void text_label(struct output *out, const struct ktrace_probe_entry *probe)
{
	put_char(out, ' ');
	put_name(out, probe->name);
}

static void text_event(struct output *out, struct ktrace_trace *trace,
		       const struct ktrace_item *item, const struct output *label)
{
	const struct ktrace_event *event = &item->event;
	const struct ktrace_value *values = event->values;

	put_place(out, item);
	put_task(out, item);
	put_bytes(out, label->data, label->length);
	for (unsigned int i = 0; i < event->nr_fetches; i++) {
		put_fetch(out, trace, item->time, &event->probe->fetches[i], values);
		values += MAX(event->probe->fetches[i].count, 1);
	}
	put_char(out, '\n');
	if (event->stack)
		put_stack(out, trace, item);
}

static void put_loss(struct output *out, uint64_t count, const char *kind)
{
	if (!count)
		return;
	put_char(out, ' ');
	put_unsigned(out, count);
	put(out, kind);
}

static void text_gap(struct output *out, const struct ktrace_item *item)
{
	put_place(out, item);
	put(out, "--- gap in buffer ");
	put_name(out, item->buffer);
	put_char(out, ':');
	put_loss(out, item->gap.overwritten, " overwritten");
	put_loss(out, item->gap.discarded, " discarded");
	put_loss(out, item->gap.damaged, " damaged");
	put(out, " ---\n");
}

static void text_marker(struct output *out, const struct ktrace_item *item, const char *cause,
			const struct ktrace_probe_entry *probe)
{
	put_place(out, item);
	put_task(out, item);
	if (item->type == KTRACE_ITEM_PANIC) {
		put(out, " --- panic ---\n");
		return;
	}
	put(out, " --- buffer ");
	put_name(out, item->buffer);
	put(out, " frozen by ");
	put(out, cause);
	if (probe)
		text_label(out, probe);
	put(out, " ---\n");
}

/* As dmesg prints it. */
static void text_log(struct output *out, const struct ktrace_log *log)
{
	if (!log->index)
		put(out, "--- last lines of the kernel log ---\n");
	put_char(out, '[');
	put_padded(out, log->time / NSEC_PER_SEC, 5, ' ');
	put_char(out, '.');
	put_padded(out, log->time % NSEC_PER_SEC / 1000, 6, '0');
	put(out, "] ");
	put_name(out, log->text);
	put_char(out, '\n');
}

static void text_backtrace(struct output *out, const struct ktrace_item *item)
{
	const struct ktrace_backtrace *backtrace = &item->backtrace;

	put(out, "--- backtrace of CPU ");
	put_unsigned(out, item->cpu);
	put(out, " ---\n");
	for (unsigned int i = 0; i < backtrace->nr_frames; i++)
		put_frame(out, backtrace->frames[i]);
	if (backtrace->note) {
		put(out, "\t(");
		put_name(out, backtrace->note);
		put(out, ")\n");
	}
}

const struct format format_text = {
	text_label, text_event, text_gap, text_marker, text_log, text_backtrace,
};
