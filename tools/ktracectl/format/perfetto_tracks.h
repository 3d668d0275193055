/* SPDX-License-Identifier: GPL-2.0-only */
/* The tracks of a Trace Event file. Ids that no task can have name those that are not threads. */
#ifndef KTRACECTL_PERFETTO_TRACKS_H
#define KTRACECTL_PERFETTO_TRACKS_H

#include <libktrace/trace.h>

#include "json_writer.h"

/* Processes: the machine, with the threads whose process is not known; and its CPUs. */
#define MACHINE		0x1000000
#define CPUS		0x2000000
/* Threads. Add a CPU, a CPU times 4 plus a context, or a tid. */
#define MARKERS		(MACHINE + 1)
#define IDLE		(MACHINE + 2)
#define RUNNING		(CPUS + 1)
#define INTERRUPTS	0x3000000
#define STATES		0x4000000

struct track {
	uint32_t pid, id;
	char name[32];
	GArray *outermost;	/* the spans of its slices that are in no other so far */
};

struct span {
	uint64_t start, end;
};

/* Starts the file. */
void tracks_start(struct output *out, const char *machine);
/* Names them all, and ends the file. */
void tracks_finish(struct output *out);

/* It gets @name, unless that is empty. */
struct track *track_get(uint32_t pid, uint32_t id, const char *name);
/* That of an event's thread, or of its interrupt. */
struct track *track_of(const struct ktrace_item *item);

void open_entry(struct output *out, const struct track *track, const char *phase);
void put_microseconds(struct output *out, const char *key, uint64_t time);

#endif
