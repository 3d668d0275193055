// SPDX-License-Identifier: GPL-2.0-only
/* What several formats ask of probes and items. */
#include <inttypes.h>

#include "format.h"

bool style_shows(const struct style *style, const struct ktrace_probe_entry *probe)
{
	for (unsigned int i = 0; style->probes && i < style->probes->len; i++)
		if (g_pattern_match_simple(style->probes->pdata[i], probe->name))
			return true;
	return !style->probes;
}

const struct ktrace_value *event_duration(const struct ktrace_event *event)
{
	const struct ktrace_value *values = event->values;

	for (unsigned int i = 0; i < event->nr_fetches; i++) {
		if (event->probe->fetches[i].source == KTRACE_SRC_DURATION)
			return values;
		values += MAX(event->probe->fetches[i].count, 1);
	}
	return NULL;
}

void add_gap(struct ktrace_gap *sum, const struct ktrace_gap *gap)
{
	sum->overwritten += gap->overwritten;
	sum->discarded += gap->discarded;
	sum->damaged += gap->damaged;
}

char *gap_text(const struct ktrace_gap *gap)
{
	if (!gap->overwritten && !gap->discarded && !gap->damaged)
		return NULL;
	return g_strdup_printf("%" PRIu64 " overwritten, %" PRIu64 " discarded, %" PRIu64 " damaged",
			       gap->overwritten, gap->discarded, gap->damaged);
}
