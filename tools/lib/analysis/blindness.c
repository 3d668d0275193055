// SPDX-License-Identifier: GPL-2.0-only
#include <libktrace/blind.h>

#include "catalog/inventory.h"

bool ktrace_span_lasts(const struct ktrace_episode *span, uint64_t time)
{
	return span && (!span->until || span->until > time);
}

bool ktrace_span_ends_buffer(const struct ktrace_episode *span)
{
	return span && !span->until && span->kind <= KTRACE_EPISODE_FROZEN;
}

const struct ktrace_episode *ktrace_span_that_ends_last(const struct ktrace_episode *one,
							const struct ktrace_episode *other)
{
	if (!one || !other)
		return one ?: other;
	return (one->until ?: UINT64_MAX) >= (other->until ?: UINT64_MAX) ? one : other;
}

struct ktrace_blindness ktrace_blindness_of(const struct ktrace_inventory *inventory,
					    uint32_t buffer, uint64_t since, uint64_t until)
{
	struct ktrace_blindness sum = { 0 };
	const struct ktrace_episode *span;
	uint64_t counted = since;

	ktrace_for_each_episode(span, inventory) {
		uint64_t start = MAX(span->marker.time, counted),
			 end = MIN(span->until ?: until, until);

		if (span->buffer != buffer || !ktrace_episode_is_blind(span) ||
		    span->kind == KTRACE_EPISODE_DISABLED || !ktrace_span_lasts(span, since) ||
		    span->marker.time >= until)
			continue;
		sum.spans += !sum.last || span->marker.time > counted;
		sum.last = ktrace_span_that_ends_last(sum.last, span);
		if (span->flags & KTRACE_EPISODE_PARTLY || end <= start)
			continue;
		sum.time += end - start;
		counted = end;
	}
	return sum;
}

char *ktrace_blindness_text(const struct ktrace_blindness *blindness)
{
	const struct ktrace_episode *last = blindness->last;
	GString *text = g_string_new(NULL);

	g_string_printf(text, "blind for %.3f s", (double)blindness->time / 1e9);
	if (blindness->spans > 1)
		g_string_append_printf(text, " in %u spans, the last", blindness->spans);
	g_string_append_printf(text, ": %s from %.3f", ktrace_blind_cause_name(last->kind),
			       (double)last->marker.time / 1e9);
	if (last->until)
		g_string_append_printf(text, " to %.3f", (double)last->until / 1e9);
	else
		g_string_append(text, " on");
	return g_string_free(text, false);
}

const struct ktrace_episode *ktrace_blind_span_of(const struct ktrace_inventory *inventory,
						  const struct ktrace_item *item,
						  const struct ktrace_probe_info *probe)
{
	const struct kt_journal *journal = kt_inventory_journal(inventory);
	struct ktrace_episode like = {
		.marker = { .time = item->time, .probe = probe->id },
		.buffer = item->blind.buffer, .kind = item->blind.cause,
	};
	const struct ktrace_episode *own;

	if (probe->buffer != like.buffer)
		return NULL;
	own = kt_journal_find(journal, &like);
	like.marker.probe = 0;
	return own ?: kt_journal_find(journal, &like);
}
