// SPDX-License-Identifier: GPL-2.0-only
/* What several formats say of items. */
#include <inttypes.h>

#include "format.h"

const char *cause_name(const struct ktrace_marker *marker)
{
	static const char *const names[] = {
		[KTRACE_CAUSE_NONE] = "none",
		[KTRACE_CAUSE_PANIC] = "panic",
		[KTRACE_CAUSE_OOPS] = "oops",
		[KTRACE_CAUSE_WARN] = "warn",
		[KTRACE_CAUSE_PROBE] = "probe",
	};

	return names[marker->cause];
}

char *gap_text(const struct ktrace_gap *gap)
{
	if (!gap->overwritten && !gap->discarded && !gap->damaged)
		return NULL;
	return g_strdup_printf("%" PRIu64 " overwritten, %" PRIu64 " discarded, %" PRIu64 " damaged",
			       gap->overwritten, gap->discarded, gap->damaged);
}
