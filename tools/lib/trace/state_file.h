/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a dump says of its machine beside the events: a dictionary in GVariant's form, so that a
 * report is made in one way from a dump and from a folder. formats.rst lists its keys.
 */
#ifndef KT_STATE_FILE_H
#define KT_STATE_FILE_H

#include "source.h"

#define KT_STATE_NONE		UINT32_MAX	/* for an index */

/* Strings are of type "ay", as they need not be UTF-8. */
#define KT_STATE_FRAME		"(tyay)"	/* address, flags, name */
#define KT_STATE_CHAIN		"(a" KT_STATE_FRAME "ay)"	/* frames, note */
/* Number, task, chain, and for some of its frames the registers by name. */
#define KT_STATE_CPU		"(uuua(ua(ayt)))"
/* Tid, pid, state, chain, holder, nanoseconds asleep, resident bytes, comm, what it waits for. */
#define KT_STATE_TASK		"(uuyuuttayay)"
#define KT_STATE_VALUE		"(ytay)"	/* state, number, string */
/* Task, probe's id, time of the entry, and the values of each field. */
#define KT_STATE_CALL		"(uutaa" KT_STATE_VALUE ")"

/* Flags of a frame. */
#define KT_FRAME_EXACT		0x01
#define KT_FRAME_SCHEDULER	0x02	/* in a function that /proc/PID/wchan passes over */

GString *kt_state_pack(GVariant *state);

/* That of the trace's dump or folder. NULL if it has none, or with a note if that is damaged. */
GVariant *kt_trace_state(struct ktrace_trace *trace);
/* Take the bytes of a file, which are untrusted. Returns NULL with an error set. */
GVariant *kt_state_unpack(GBytes *file);

#endif
