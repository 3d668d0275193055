// SPDX-License-Identifier: GPL-2.0-only
/*
 * Stacks for flame graph tools: "comm;outermost;...;innermost COUNT". Each event
 * makes a line without a count, and equal lines are tallied.
 */
#include <stdlib.h>

#include "folded.h"
#include "text.h"

static GHashTable *counts;	/* by line */
static struct ktrace_gap lost;
static uint64_t blind_spans;
static struct output line;

/* A semicolon would start another frame. */
static void put_part(struct output *out, const char *text, size_t length)
{
	const char *semicolon;

	while ((semicolon = memchr(text, ';', length))) {
		put_escaped(out, text, semicolon - text);
		put(out, "\\x3b");
		length -= semicolon + 1 - text;
		text = semicolon + 1;
	}
	put_escaped(out, text, length);
}

/* Without its offset, so that all of a function is one box. */
static void put_frame(struct output *out, const char *name)
{
	const char *offset = strstr(name, "+0x"), *module = offset ? strchr(offset, ' ') : NULL;

	put_char(out, ';');
	put_part(out, name, offset ? (size_t)(offset - name) : strlen(name));
	if (module)
		put_part(out, module, strlen(module));
}

static void folded_label(struct output *out, const struct ktrace_probe_info *probe)
{
	put_char(out, ';');
	put_part(out, probe->name, strlen(probe->name));
}

static void put_flags(struct output *out, uint32_t flags)
{
	if (flags & KTRACE_STACK_CUT)
		put(out, ";[cut]");
	if (flags & KTRACE_STACK_DOUBTFUL)
		put(out, ";[doubtful]");
}

static void put_frames(struct output *out, struct ktrace_trace *trace,
		       const struct ktrace_item *item)
{
	struct ktrace_user_frames user = ktrace_trace_user_frames(trace, item);
	const struct ktrace_stack *stack = item->event.stack;

	put_flags(out, user.flags);
	for (unsigned int i = user.count; i--;) {
		put_char(out, ';');
		put_part(out, user.frames[i].function, strlen(user.frames[i].function));
	}
	if (!stack)
		return;
	put_flags(out, stack->flags);
	for (unsigned int i = stack->nr_frames; i--;)
		put_frame(out, ktrace_trace_frame(trace, item, i));
}

/* Add @weight to the line that has been put together, from @start on. */
static void tally_line(size_t start, uint64_t weight)
{
	uint64_t *count;

	put_char(&line, '\0');
	count = g_hash_table_lookup(counts, line.data + start);
	if (!count) {
		count = g_new0(uint64_t, 1);
		g_hash_table_insert(counts, g_strdup(line.data + start), count);
	}
	*count += weight;
	line.length = 0;
}

static void folded_start(struct output *out, struct ktrace_trace *trace, const struct style *style)
{
	counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

static void folded_event(struct output *out, struct ktrace_trace *trace,
			 const struct ktrace_item *item, const struct output *label)
{
	const char *comm = *item->comm ? item->comm : "[unknown]";

	put_part(&line, comm, strlen(comm));
	put_frames(&line, trace, item);
	if (!item->event.stack)
		put_bytes(&line, label->data, label->length);
	tally_line(0, 1);
}

static void folded_gap(struct output *out, const struct ktrace_item *item)
{
	ktrace_gap_add(&lost, &item->gap);
}

static void folded_blind(struct output *out, const struct ktrace_item *item)
{
	blind_spans++;
}

static int compare_strings(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void put_lines(struct output *out)
{
	unsigned int count;
	void **lines = g_hash_table_get_keys_as_array(counts, &count);

	qsort(lines, count, sizeof(*lines), compare_strings);
	for (unsigned int i = 0; i < count; i++) {
		put(out, lines[i]);
		put_char(out, ' ');
		put_unsigned(out, *(uint64_t *)g_hash_table_lookup(counts, lines[i]));
		put_char(out, '\n');
	}
	g_free(lines);
	g_hash_table_destroy(counts);
}

static void folded_finish(struct output *out)
{
	put_lines(out);
	note_what_counts_lack(&lost, blind_spans);
}

static void put_value(struct ktrace_trace *trace, const struct ktrace_named_value *named)
{
	struct output text = { 0 };

	put_char(&line, ';');
	if (named->values->string && named->values->number && !named->field->count) {
		put_part(&line, named->values->string, named->values->number);
		return;
	}
	text_put_field(&text, trace, named->item->time, named->field, named->values);
	put_part(&line, text.data + 1, text.length - 1);
	g_free(text.data);
}

void put_folded_groups(struct output *out, struct ktrace_trace *trace,
		       const struct ktrace_groups *all, const struct ktrace_group *const *groups)
{
	struct ktrace_named_value named;

	folded_start(out, trace, NULL);
	for (; *groups; groups++) {
		for (const char *const *key = all->keys; *key; key++)
			if (ktrace_item_value((*groups)->example, *key, &named) && named.field)
				put_value(trace, &named);
			else
				put_frames(&line, trace, &named.frames);
		put(&line, line.length ? "" : ";[unknown]");
		tally_line(1, all->summed ? (uint64_t)MAX((*groups)->sum, 0) : (*groups)->events);
	}
	put_lines(out);
}

const struct format format_folded = {
	.start = folded_start,
	.label = folded_label,
	.event = folded_event,
	.gap = folded_gap,
	.blind = folded_blind,
	.finish = folded_finish,
};
