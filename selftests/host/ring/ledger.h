/* SPDX-License-Identifier: GPL-2.0-only */
/* What the writers did, against which all that comes out of the ring is checked. */
#ifndef RING_TEST_LEDGER_H
#define RING_TEST_LEDGER_H

#include "dump.h"

#define MAX_EVENTS	1024

enum event_state {
	EVENT_BEGUN,
	EVENT_WRITTEN,		/* a dump may yield it */
	EVENT_COMMITTED,	/* a dump must */
	EVENT_DISCARDED,
};

struct event {
	enum event_state state;
	u32 number;
	u64 position, time;
	u64 clock;		/* what its writer took for the time */
	u32 begun_by_end;	/* events numbered from here on began after it had ended */
	u32 min_discards;	/* certainly came before it */
	u32 max_discards;	/* may have */
	u64 last_dump;
};

void ledger_start(u64 nr_subbufs, enum ktrace_mode mode);
void ledger_clock(u64 clock);
struct event *ledger_begin(u64 clock);
void ledger_written(struct event *event, u64 position, u64 time);
void ledger_end(struct event *event);
void ledger_get(const struct ktrace_packet *packet, u64 position);
void ledger_put(void);
void ledger_check_dump(const struct dump *dump, u64 produced);
void ledger_check_before(u64 position);
void ledger_check_recorded(u64 recorded);
void ledger_check_drained(const struct ktrace_ring *image);

#endif
