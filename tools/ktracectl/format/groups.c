// SPDX-License-Identifier: GPL-2.0-only
/* The groups of --group-by and --sum, as a table, as JSON lines or as folded stacks. */
#include <inttypes.h>
#include <stdio.h>

#include "folded.h"
#include "members.h"
#include "messages.h"
#include "text.h"

#define COLUMN	10

static struct ktrace_trace *trace;
static const struct style *style;
static struct ktrace_gap lost;
static uint64_t blind_spans;

static void groups_start(struct output *out, struct ktrace_trace *read, const struct style *chosen)
{
	format_text.start(out, read, chosen);
	trace = read;
	style = chosen;
	lost = (struct ktrace_gap){ 0 };
	blind_spans = 0;
}

static void groups_event(struct output *out, struct ktrace_trace *read,
			 const struct ktrace_item *item, const struct output *label)
{
	ktrace_groups_add(style->groups, item);
}

static void groups_gap(struct output *out, const struct ktrace_item *item)
{
	ktrace_gap_add(&lost, &item->gap);
}

static void groups_blind(struct output *out, const struct ktrace_item *item)
{
	blind_spans++;
}

static void put_column(struct output *out, const char *text)
{
	g_autofree char *padded = g_strdup_printf("%*s ", COLUMN, text);

	put(out, padded);
}

static void put_amount(struct output *out, int64_t amount, bool is_time)
{
	g_autofree char *text = is_time && amount >= 0 ? ktrace_duration_text(amount) :
							 g_strdup_printf("%" PRId64, amount);

	put_column(out, text);
}

static double weight_of(const struct ktrace_group *group)
{
	return style->groups->summed ? (double)group->sum : (double)group->events;
}

static void put_row(struct output *out, const struct ktrace_group *group, double total,
		    bool unended)
{
	const char *summed = style->groups->summed;
	g_autofree char *share = g_strdup_printf("%.1f%%",
						 total ? 100 * weight_of(group) / total : 0);
	struct ktrace_item with_stack = { 0 };
	struct ktrace_named_value named;

	put_column(out, share);
	if (summed) {
		put_amount(out, group->sum, g_str_has_suffix(summed, "_ns"));
		put_amount(out, group->max, g_str_has_suffix(summed, "_ns"));
	}
	put_amount(out, (int64_t)group->events, false);
	if (unended)
		put_amount(out, (int64_t)group->unended, false);
	out->length--;
	for (const char *const *key = style->groups->keys; *key; key++) {
		ktrace_item_value(group->example, *key, &named);
		if (named.field)
			text_put_field(out, trace, named.item->time, named.field, named.values);
		else
			with_stack = named.frames;
	}
	put_char(out, '\n');
	if (ktrace_event_has_frames(&with_stack.event))
		text_put_stack(out, trace, &with_stack);
}

static void put_table(struct output *out, const struct ktrace_group *const *groups)
{
	bool unended = false;
	double total = 0;

	for (size_t i = 0; groups[i]; i++) {
		total += weight_of(groups[i]);
		unended |= groups[i]->unended;
	}
	put_column(out, "SHARE");
	if (style->groups->summed) {
		put_column(out, "SUM");
		put_column(out, "MAX");
	}
	put_column(out, "EVENTS");
	if (unended)
		put_column(out, "UNENDED");
	out->data[out->length - 1] = '\n';
	for (; *groups; groups++)
		put_row(out, *groups, total, unended);
}

static void put_json(struct output *out, const struct ktrace_group *group)
{
	struct ktrace_item with_stack = { 0 };
	struct ktrace_named_value named;
	bool has_labels = false;

	put_char(out, '{');
	json_string(out, "type", "group");
	json_number(out, "events", group->events);
	json_number(out, "unended", group->unended);
	if (style->groups->summed) {
		json_key(out, "sum");
		put_signed(out, group->sum);
		json_key(out, "max");
		put_signed(out, group->max);
	}
	json_open(out, "key", '{');
	for (const char *const *key = style->groups->keys; *key; key++)
		if (ktrace_item_value(group->example, *key, &named) && named.field)
			put_field_member(out, trace, named.item->time, named.field,
					 named.values, false);
		else
			with_stack = named.frames;
	put_char(out, '}');
	for (const char *const *key = style->groups->keys; *key; key++)
		if (ktrace_item_value(group->example, *key, &named) && named.field)
			put_label_member(out, named.field, named.values, &has_labels);
	put(out, has_labels ? "}" : "");
	if (ktrace_event_has_frames(&with_stack.event))
		put_stack_members(out, trace, &with_stack);
	put(out, "}\n");
}

static void groups_finish(struct output *out)
{
	const struct ktrace_group *const *groups = ktrace_groups_finish(style->groups);

	if (style->folded)
		put_folded_groups(out, trace, style->groups, groups);
	else if (!style->json)
		put_table(out, groups);
	for (; style->json && *groups; groups++)
		put_json(out, *groups);
	if (style->groups->left_out)
		note("%" PRIu64 " events are left out, as they lack a value that is grouped by or added up",
		     style->groups->left_out);
	note_what_counts_lack(&lost, blind_spans);
}

const struct format format_groups = {
	.start = groups_start,
	.event = groups_event,
	.gap = groups_gap,
	.blind = groups_blind,
	.finish = groups_finish,
};
