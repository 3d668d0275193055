/* SPDX-License-Identifier: GPL-2.0-only */
/* What was done to the machine and by whom, from the events of the black box's probes. */
#ifndef KT_BLACKBOX_CHANGES_H
#define KT_BLACKBOX_CHANGES_H

#include <libktrace/trace.h>

#include "table.h"

struct kt_change {
	uint64_t time;
	const char *kind;	/* such as "write" or "freeze"; changes.c lists them */
	const char *object;	/* what was changed: a path, a name or a tid */
	const char *value;	/* or NULL */
	const char *deed;	/* such as "froze the file system on vda" */
	const char *error;	/* with which the kernel refused it; or NULL */
	uint32_t tid, buffer;
	const char *comm;
	const char *parent, *grandparent, *cgroup;	/* each may be NULL */
	bool by_interrupt;	/* The task only happened to be running. */
	bool may_be_undone;	/* Later changes of its kind may have been lost. */
};

struct kt_changes {
	GArray *all;		/* struct kt_change, by time */
	GHashTable *last;	/* by tid, and by tid and buffer, the index of the last change */
	GStringChunk *strings;
};

void kt_changes_init(struct kt_changes *changes);
void kt_changes_clear(struct kt_changes *changes);
/* Returns false if the event tells of no change. */
bool kt_changes_add(struct kt_changes *changes, const struct ktrace_item *item);

static inline struct kt_change *kt_change_at(const struct kt_changes *changes, unsigned int index)
{
	return &g_array_index(changes->all, struct kt_change, index);
}

/* NULL if that task has made none. */
struct kt_change *kt_last_change_of(const struct kt_changes *changes, uint32_t tid);
/* Such as "tuned:412 (from systemd) wrote ...", for g_free(). */
char *kt_change_text(const struct kt_change *change);
/* The table "change", the newest first. Ages count back from @end. */
struct ktrace_table *kt_changes_table(const struct kt_changes *changes, uint64_t end);

#endif
