// SPDX-License-Identifier: GPL-2.0-only
/* What several formats say of items. */
#include <inttypes.h>

#include "format.h"

char *gap_text(const struct ktrace_gap *gap)
{
	if (!gap->overwritten && !gap->discarded && !gap->damaged)
		return NULL;
	return g_strdup_printf("%" PRIu64 " overwritten, %" PRIu64 " discarded, %" PRIu64 " damaged",
			       gap->overwritten, gap->discarded, gap->damaged);
}

const char *ending_text(uint32_t ending)
{
	switch (ending) {
	case KTRACE_ENDING_RESET:
		return "in a reset, with neither a panic nor a clean shutdown";
	case KTRACE_ENDING_PANIC:
		return "in a panic";
	case KTRACE_ENDING_SHUTDOWN:
		return "in a clean shutdown";
	default:
		return "in a way that the region no longer tells";
	}
}
