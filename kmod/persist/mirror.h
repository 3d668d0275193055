/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_MIRROR_H
#define KTRACE_MIRROR_H

#include "catalog.h"

/* Entries of modules that had no room. */
extern unsigned int mirror_unsaved;

/* These need ktrace_lock. */
void mirror_start(void);
void mirror_stop(void);

/* Bring up to date the copy of @entry, if it has one; or with NULL all. Safe in any context. */
void mirror_update(const struct ktrace_entry *entry);

#endif
