/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_PATH_H
#define KTRACE_PATH_H

#include <ktrace/steps.h>

enum ktrace_value_state path_read(char *to, const struct ktrace_step *step, unsigned long address,
				  size_t limit, size_t *length);

#endif
