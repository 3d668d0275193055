/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACECTL_REPORT_LAST_H
#define KTRACECTL_REPORT_LAST_H

#include "print.h"

/* Print the last events of each of the @tasks that is stuck. */
int print_last_of_stuck(struct printer *printer, const GPtrArray *tasks, bool json);

#endif
