// SPDX-License-Identifier: GPL-2.0-only
#include <sys/statvfs.h>

#include "fit.h"
#include "trace/ring/image.h"

/* Each record gets back the stack that it shares, which can make a packet so much larger. */
#define MAX_GROWTH	32
/* For the log and the report. */
#define RESERVE		(512 << 10)

struct extent {
	uint64_t first_event, events, bytes;
};

static int least_used_first(const void *a, const void *b)
{
	const struct kt_stream *x = *(void *const *)a, *y = *(void *const *)b;

	return (x->used > y->used) - (x->used < y->used);
}

uint64_t kt_fit_room(int fd, GPtrArray *streams)
{
	uint64_t used = 0, room;
	struct statvfs disk;

	if (fstatvfs(fd, &disk) || !disk.f_blocks)
		return UINT64_MAX;
	for (unsigned int i = 0; i < streams->len; i++)
		used += ((const struct kt_stream *)streams->pdata[i])->used;
	room = (uint64_t)disk.f_bavail * disk.f_frsize;
	room -= MIN(room / 4, RESERVE);
	if (room / MAX_GROWTH >= used)
		return UINT64_MAX;
	g_ptr_array_sort(streams, least_used_first);
	return room;
}

/* The serial number from which the events fit, but no later than the last event's; or 0. */
static uint64_t find_first(const GArray *extents, uint64_t room)
{
	bool any = false;

	for (unsigned int i = extents->len; i--;) {
		const struct extent *extent = &g_array_index(extents, struct extent, i);
		/* The records of a packet are taken to be of one size. */
		uint64_t events = extent->events * MIN(room, extent->bytes) / extent->bytes;

		if (events < extent->events)
			return extent->first_event + extent->events - MAX(events, !any);
		room -= MIN(room, extent->bytes);
		any |= extent->events;
	}
	return 0;
}

int kt_fit_plan(struct kt_fit *fit, struct kt_stream *stream, struct kt_decoder *decoder,
		uint64_t room)
{
	g_autoptr(GArray) extents = g_array_new(false, false, sizeof(struct extent));
	struct kt_packet packet = { 0 };
	int ret;

	while ((ret = stream->next(stream, &packet)) > 0) {
		struct extent extent;

		kt_packet_expand(&packet, decoder, &fit->cutter.expander);
		extent = (struct extent) {
			packet.header.first_event, packet.header.events,
			packet.header.content_bits / 8,
		};
		g_array_append_val(extents, extent);
	}
	kt_stream_rewind(stream);
	fit->cutter.decoder = decoder;
	fit->cutter.from = find_first(extents, room);
	fit->dropping = fit->cutter.from;
	return ret;
}

bool kt_fit_packet(struct kt_fit *fit, struct kt_packet *packet)
{
	struct ktrace_packet *header = &packet->header;
	uint64_t from = fit->cutter.from;
	uint64_t events = MIN(from - MIN(from, header->first_event), header->events);

	if (!fit->dropping)
		return true;
	/* They are the oldest, and newer ones have their place. */
	ktrace_gap_add(&fit->dropped, &(struct ktrace_gap) {
		header->gap_overwritten + events, header->gap_discarded, header->gap_damaged,
	});
	if (events == header->events)
		return false;
	kt_cutter_start(&fit->cutter, packet);
	kt_cutter_next(&fit->cutter, packet);
	header->gap_overwritten = fit->dropped.overwritten;
	header->gap_discarded = fit->dropped.discarded;
	header->gap_damaged = fit->dropped.damaged;
	fit->dropping = false;
	return true;
}

void kt_fit_clear(struct kt_fit *fit)
{
	kt_cutter_clear(&fit->cutter);
}
