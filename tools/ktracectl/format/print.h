/* SPDX-License-Identifier: GPL-2.0-only */
/* Run items through a format, into a file. */
#ifndef KTRACECTL_PRINT_H
#define KTRACECTL_PRINT_H

#include <stdio.h>

#include "format.h"

struct printer {
	const struct format *format;
	struct ktrace_trace *trace;
	FILE *to;
	struct output out;	/* not yet written; the caller may add to it */
	GArray *labels;		/* by probe_index */
	bool failed;		/* to write */
};

/* @style must outlive the printer. */
void printer_start(struct printer *printer, const struct format *format, struct style *style,
		   struct ktrace_trace *trace, FILE *to);
void printer_item(struct printer *printer, const struct ktrace_item *item);
/* @ret is that of the library's last step. Returns an exit status. */
int printer_finish(struct printer *printer, int ret);

/* Print what @style->selection, which is started, gives of @trace. Returns an exit status. */
int print_trace(const struct format *format, struct style style, struct ktrace_trace *trace);

#endif
