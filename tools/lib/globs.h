/* SPDX-License-Identifier: GPL-2.0-only */
/* Globs of names: *, ? and [...], wherever the user may give one. */
#ifndef KT_GLOBS_H
#define KT_GLOBS_H

#include <fnmatch.h>
#include <stdbool.h>
#include <string.h>

static inline bool kt_is_glob(const char *text)
{
	return strpbrk(text, "*?[");
}

static inline bool kt_glob_matches(const char *glob, const char *name)
{
	return !fnmatch(glob, name, 0);
}

#endif
