// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <linux/minmax.h>

#include "ledger.h"

static struct event events[MAX_EVENTS];

static struct {
	u64 buf_size;
	bool overwrite;
	u32 begun, active, discards;
	u32 settled;		/* no dump need yield an event before this one */
	u64 max_clock, committed_end, dumps;

	/* The reader's side. */
	u64 got_end, put_end, time;
	u32 newest, read, overwritten, told_discards;
} ledger;

void ledger_start(u64 nr_subbufs, enum ktrace_mode mode)
{
	memset(&ledger, 0, sizeof(ledger));
	ledger.buf_size = nr_subbufs * SUBBUF_SIZE;
	ledger.overwrite = mode == KTRACE_MODE_OVERWRITE;
}

void ledger_clock(u64 clock)
{
	ledger.max_clock = max_t(u64, ledger.max_clock, clock);
}

struct event *ledger_begin(u64 clock)
{
	check(ledger.begun < MAX_EVENTS);
	events[ledger.begun] = (struct event) {
		.number = ledger.begun,
		.clock = clock,
		.begun_by_end = MAX_EVENTS,
		.min_discards = ledger.discards,
	};
	ledger.active++;
	return &events[ledger.begun++];
}

void ledger_written(struct event *event, u64 position, u64 time)
{
	/* The ring may raise a time, but only to one that the clock has shown. */
	check(time >= event->clock && time <= ledger.max_clock);
	event->state = EVENT_WRITTEN;
	event->position = position;
	event->time = time;
	event->max_discards = ledger.discards + ledger.active - 1;
}

void ledger_end(struct event *event)
{
	if (event->state == EVENT_WRITTEN) {
		event->state = EVENT_COMMITTED;
		ledger.committed_end = max_t(u64, ledger.committed_end, event->position + 1);
	} else {
		event->state = EVENT_DISCARDED;
		ledger.discards++;
	}
	event->begun_by_end = ledger.begun;
	ledger.active--;
}

static bool is_recorded(const struct event *event)
{
	return event->state == EVENT_WRITTEN || event->state == EVENT_COMMITTED;
}

static u32 recorded_between(u64 from, u64 to)
{
	u32 count = 0;

	for (const struct event *event = events; event < events + ledger.begun; event++)
		count += is_recorded(event) && event->position >= from && event->position < to;
	return count;
}

/* @newest is the highest number that came before @record. */
static struct event *match(const struct record *record, u32 *newest)
{
	struct event *event;

	check(record->number < ledger.begun);
	event = &events[record->number];
	check(is_recorded(event));
	check(event->position == record->position && event->time == record->time);
	/* Only writes that overlapped may come out in either order. */
	check(*newest < event->begun_by_end);
	*newest = max_t(u32, *newest, event->number);
	return event;
}

void ledger_get(const struct ktrace_packet *packet, u64 position)
{
	struct record records[PACKET_RECORDS];
	unsigned int count = packet_read_closed(packet, records);

	check(packet->sequence * SUBBUF_SIZE == position);
	check(ledger.overwrite ? position >= ledger.got_end : position == ledger.got_end);
	check(packet->begin >= ledger.time && packet->end <= ledger.max_clock);
	check(count == recorded_between(position, position + SUBBUF_SIZE));
	check(packet->gap_overwritten == recorded_between(ledger.got_end, position));
	check(packet->first_event == ledger.read + ledger.overwritten + packet->gap_overwritten);
	check(packet->discarded == ledger.told_discards + packet->gap_discarded);
	check(packet->discarded >= ledger.told_discards && !packet->gap_damaged);
	for (unsigned int i = 0; i < count; i++) {
		const struct event *event = match(&records[i], &ledger.newest);

		check(packet->discarded >= event->min_discards);
		check(packet->discarded <= event->max_discards);
	}
	ledger.got_end = position + SUBBUF_SIZE;
	ledger.time = packet->end;
	ledger.read += count;
	ledger.overwritten += packet->gap_overwritten;
	ledger.told_discards = packet->discarded;
}

void ledger_put(void)
{
	ledger.put_end = ledger.got_end;
}

/* Judged without the ring's consumed position, which could be what is wrong. */
static bool may_be_gone(const struct event *event, u64 produced)
{
	u64 start = event->position - event->position % SUBBUF_SIZE;

	if (start < ledger.put_end)
		return true;
	if (start + SUBBUF_SIZE == ledger.got_end)
		return false;
	return ledger.overwrite && start + ledger.buf_size <= produced;
}

void ledger_check_dump(const struct dump *dump, u64 produced)
{
	u64 position = ledger.put_end, time = 0;
	bool settled = true;
	u32 newest = 0;

	ledger.dumps++;
	for (const struct record *record = dump->records; record < dump->records + dump->count;
	     record++) {
		check(record->position >= position && record->time >= time);
		position = record->position + record->size;
		time = record->time;
		match(record, &newest)->last_dump = ledger.dumps;
	}
	for (struct event *event = events + ledger.settled; event < events + ledger.begun;
	     event++) {
		bool committed = event->state == EVENT_COMMITTED;

		if (committed && event->last_dump != ledger.dumps)
			check(may_be_gone(event, produced));
		settled &= event->state == EVENT_DISCARDED ||
			   (committed && event->position < ledger.put_end);
		ledger.settled += settled;
	}
}

/* All that has been committed lies before @position. */
void ledger_check_before(u64 position)
{
	check(ledger.committed_end <= position);
}

void ledger_check_recorded(u64 recorded)
{
	check(recorded == ledger.begun - ledger.discards);
}

void ledger_check_drained(const struct ktrace_ring *image)
{
	check(ledger.read + ledger.overwritten + ledger.told_discards == ledger.begun);
	check(ledger.told_discards == ledger.discards && image->discarded == ledger.discards);
	check(image->overwritten == ledger.overwritten);
}
