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
