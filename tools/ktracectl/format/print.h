/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACECTL_PRINT_H
#define KTRACECTL_PRINT_H

#include "format.h"

/* Print what @style->selection, which is started, gives of @trace. Returns an exit status. */
int print_trace(const struct format *format, struct style style, struct ktrace_trace *trace);

#endif
