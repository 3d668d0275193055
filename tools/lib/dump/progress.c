// SPDX-License-Identifier: GPL-2.0-only
#include <libktrace/trace.h>

#include "input.h"

static void (*progress_handler)(const char *what, uint64_t done, uint64_t total, void *context);
static void *progress_context;

void ktrace_set_progress_handler(ktrace_progress_fn *handler, void *context)
{
	progress_handler = handler;
	progress_context = context;
}

void kt_progress(const char *what, uint64_t done, uint64_t total)
{
	if (progress_handler)
		progress_handler(what, done, total, progress_context);
}
