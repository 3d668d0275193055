// SPDX-License-Identifier: GPL-2.0-only
/*
 * Time the ring's core on this machine, with one writer and with two, each on a
 * ring of its own as in the kernel. A shared cache line or a locked instruction
 * would show as two writers being slower than one. No clock is read.
 */
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "ring.h"

#define SUBBUF_SIZE	65536
#define NR_SUBBUFS	64
#define EVENTS		20000000
#define ROUNDS		5
#define RECORD_SIZE	12

struct writer {
	struct ring ring;
	struct ring_note notes[NR_SUBBUFS];
	pthread_t thread;
	double best;
} __attribute__((aligned(128)));

static void write_event(struct ring *ring, u64 now, u32 tid)
{
	struct ring_space space;
	u64 header;

	if (ring_begin(ring) && ring_reserve_short(ring, RECORD_SIZE, &now)) {
		header = 2 | now << 32;
		memcpy(ring_short_record(ring), &header, sizeof(header));
		memcpy(ring_short_record(ring) + sizeof(header), &tid, sizeof(tid));
		if (ring_commit_short(ring, RECORD_SIZE, header ^ tid))
			ring_catch_up(ring);
		return;
	}
	if (ring_reserve_long(ring, sizeof(*space.record) + sizeof(tid), now, &space)) {
		space.record->id = 2 | KTRACE_RECORD_LONG;
		memcpy(space.record + 1, &tid, sizeof(tid));
		ring_seal(ring, &space);
	}
	ring_end(ring);
}

static double cpu_nanoseconds(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * 1e9 + time.tv_nsec;
}

static void *run(void *context)
{
	struct writer *writer = context;
	u64 now = 0;

	for (int round = 0; round < ROUNDS; round++) {
		double took = -cpu_nanoseconds();

		for (int i = 0; i < EVENTS; i++)
			write_event(&writer->ring, now += 100, i);
		took += cpu_nanoseconds();
		if (!round || took < writer->best)
			writer->best = took;
	}
	return NULL;
}

static void measure(int count)
{
	static struct writer writers[2];
	double slowest = 0;

	memset(writers, 0, sizeof(writers));
	for (int i = 0; i < count; i++) {
		void *image = calloc(1, ring_image_size(SUBBUF_SIZE, NR_SUBBUFS));

		if (!image)
			err(1, "no memory for a ring");
		ring_init(&writers[i].ring, image, writers[i].notes, SUBBUF_SIZE, NR_SUBBUFS,
			  KTRACE_MODE_OVERWRITE);
		if (pthread_create(&writers[i].thread, NULL, run, &writers[i]))
			errx(1, "cannot start a writer");
	}
	for (int i = 0; i < count; i++) {
		pthread_join(writers[i].thread, NULL);
		if (ring_recorded(&writers[i].ring) != (u64)ROUNDS * EVENTS)
			errx(1, "the ring did not record every event");
		if (writers[i].best > slowest)
			slowest = writers[i].best;
		free(writers[i].ring.image);
	}
	printf("ring core on the host, %d writer%s: %.1f ns an event\n", count,
	       count > 1 ? "s" : "", slowest / EVENTS);
}

int main(void)
{
	measure(1);
	measure(2);
	return 0;
}
