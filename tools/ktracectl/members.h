/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of items in JSON. Each of put_*_members() starts with a comma. */
#ifndef KTRACECTL_MEMBERS_H
#define KTRACECTL_MEMBERS_H

#include "format.h"

void put_string(struct output *out, const char *text);

/* @key comes with its punctuation. */
static inline void put_number_member(struct output *out, const char *key, uint64_t number)
{
	put(out, key);
	put_unsigned(out, number);
}

static inline void put_string_member(struct output *out, const char *key, const char *text)
{
	put(out, key);
	put_string(out, text);
}

static inline void put_task_members(struct output *out, const struct ktrace_item *item)
{
	put_number_member(out, ",\"tid\":", item->tid);
	put_string_member(out, ",\"comm\":", item->comm);
}

/* An object of an event's fetches, less its duration. With @hex, hex ones are strings. */
void put_values(struct output *out, struct ktrace_trace *trace, const struct ktrace_item *item,
		bool hex);
void put_stack_members(struct output *out, struct ktrace_trace *trace,
		       const struct ktrace_item *item);
void put_gap_members(struct output *out, const struct ktrace_item *item);
void put_marker_members(struct output *out, const struct ktrace_item *item, const char *cause,
			const struct ktrace_probe_entry *probe);
void put_backtrace_members(struct output *out, const struct ktrace_backtrace *backtrace);

#endif
