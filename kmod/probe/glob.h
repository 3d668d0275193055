/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_GLOB_H
#define KTRACE_GLOB_H

#include <linux/types.h>

bool match_glob(const u8 *pattern, const u8 *string);
size_t glob_retry_steps(const char *pattern);

#endif
