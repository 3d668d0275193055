// SPDX-License-Identifier: GPL-2.0-only
/* Ring images that stopped at any step, were scribbled on, or were copied while in use. */
#include "../harness.h"
#include "fixture.h"
#include "trace/live/ring_copy.h"

#define NR_NUMBERS	120
#define MAX_DEPTH	3

enum fate { UNBORN, WRITING, WRITTEN, DISCARDED, READ };

static struct {
	struct rig rig;
	GRand *random;
	enum fate fates[NR_NUMBERS];
	struct ktrace_gap told, told_before[NR_NUMBERS]; /* the packet of one that was read */
	uint64_t next, clock;
	unsigned int depth, crashes, unfinished, held;
} run;

static void write_next(void)
{
	uint64_t number = run.next;

	if (number == NR_NUMBERS)
		return;
	run.next++;
	run.depth++;
	run.fates[number] = WRITING;
	run.clock += g_rand_int_range(run.random, 0, 8) ? 100 : 3000000000;
	run.fates[number] = write_number(&run.rig, number, run.clock) ? WRITTEN : DISCARDED;
	run.depth--;
}

/* What recovery would find if the machine died now. */
static void inspect(void)
{
	unsigned int counts[READ + 1] = { 0 }, missing;
	struct ktrace_trace *trace = new_trace();
	bool seen[NR_NUMBERS] = { false };
	struct outcome got;
	struct ktrace_gap told = run.told;
	uint64_t overwritten;

	g_assert_false(add_image(trace, 0, run.rig.image, run.rig.size));
	read_numbers(trace, &got);
	for (unsigned int i = 0; i < run.next; i++)
		counts[run.fates[i]]++;
	missing = counts[WRITTEN];
	for (unsigned int i = 0; i < got.numbers->len; i++) {
		uint64_t number = number_at(got, i);

		g_assert_cmpuint(number, <, run.next);
		g_assert_false(seen[number]);
		g_assert_true(run.fates[number] == WRITING || run.fates[number] == WRITTEN ||
			      (run.fates[number] == READ &&
			       run.rig.image->abi.mode == KTRACE_MODE_OVERWRITE));
		if (run.fates[number] == READ && !i)
			told = run.told_before[number];
		seen[number] = true;
		missing -= run.fates[number] == WRITTEN;
	}
	/*
	 * A packet that comes again tells its gap again. Events that are being written may count.
	 */
	overwritten = got.lost.overwritten + told.overwritten;
	g_assert_cmpuint(overwritten, >=, missing);
	g_assert_cmpuint(overwritten, <=, missing + counts[WRITING]);
	g_assert_cmpuint(got.lost.discarded + told.discarded, ==, run.rig.image->discarded);
	g_assert_cmpuint(got.lost.damaged, <=, counts[WRITING]);
	run.crashes++;
	run.unfinished += got.lost.damaged && got.numbers->len;
	run.held += run.rig.image->held != KTRACE_NOT_HELD;
}

static void crash_and_interrupt(void)
{
	inspect();
	if (run.depth < MAX_DEPTH && !g_rand_int_range(run.random, 0, 60))
		write_next();
}

static void put_held(void)
{
	struct ktrace_trace *trace = new_trace();
	struct kt_packet packet = { 0 };
	struct ktrace_event event;
	struct ktrace_packet *held;
	struct kt_cursor cursor;

	rig_step = NULL;
	held = ring_held(run.rig.ring);
	if (held) {
		packet = (struct kt_packet){ *held, (uint8_t *)(held + 1) };
		for (kt_cursor_start(&cursor, &packet); kt_cursor_next(&cursor, trace->decoder);) {
			kt_cursor_event(&cursor, trace->decoder, &event);
			run.fates[event.values->number] = READ;
			run.told_before[event.values->number] = run.told;
		}
		run.told.overwritten += held->gap_overwritten;
		run.told.discarded += held->gap_discarded;
		ring_put(run.rig.ring);
	}
	rig_step = crash_and_interrupt;
	ktrace_trace_close(trace);
}

TEST(a_crash_at_any_step_loses_no_written_event)
{
	run.random = g_rand_new();
	for (unsigned int seed = 0; seed < 8; seed++) {
		g_rand_set_seed(run.random, seed);
		run.next = 0;
		run.told = (struct ktrace_gap){ 0 };
		rig_start(&run.rig, 0, 256 << seed / 4, 4, seed % 2);
		rig_step = crash_and_interrupt;
		while (run.next < NR_NUMBERS) {
			int choice = g_rand_int_range(run.random, 0, 16);

			if (choice > 2)
				write_next();
			else if (choice == 2)
				ring_flush(run.rig.ring, run.clock);
			else
				put_held();
			if (!choice)
				ring_get(run.rig.ring);
		}
		rig_step = NULL;
		rig_stop(&run.rig);
	}
	EXPECT_GT(run.crashes, 5000);
	EXPECT_GT(run.unfinished, 100);
	EXPECT_GT(run.held, 100);
}

TEST(discards_after_the_last_packet_are_told)
{
	struct ktrace_trace *trace = new_trace();
	unsigned int written = 0;
	struct outcome got;
	struct rig rig;

	rig_start(&rig, 0, 512, 2, KTRACE_MODE_DISCARD);
	for (int i = 0; i < 100; i++)
		written += write_number(&rig, i, 1000 + i);
	ASSERT_EQ(0, add_image(trace, 0, rig.image, rig.size));
	read_numbers(trace, &got);
	EXPECT_LT(written, 100);
	EXPECT_EQ(written, got.numbers->len);
	EXPECT_EQ(100 - written, got.lost.discarded);
	rig_stop(&rig);
}

TEST(a_flipped_bit_neither_invents_an_event_nor_hides_one)
{
	unsigned int whole, damaged = 0;
	struct ktrace_trace *trace;
	struct outcome got;
	struct rig rig;
	uint8_t *bytes;

	rig_start(&rig, 0, 512, 4, KTRACE_MODE_OVERWRITE);
	bytes = (uint8_t *)rig.image;
	for (int i = 0; i < 100; i++)
		write_number(&rig, i, 1000 + i);
	trace = new_trace();
	add_image(trace, 0, bytes, rig.size);
	read_numbers(trace, &got);
	whole = got.numbers->len;
	ASSERT_EQ(100, whole + got.lost.overwritten);

	for (size_t bit = 0; bit < 8 * rig.size; bit += 3) {
		bytes[bit / 8] ^= 1 << bit % 8;
		trace = new_trace();
		if (add_image(trace, 0, bytes, rig.size))
			kt_trace_add_lost(trace,
					  ktrace_inventory_buffer(trace->inventory, BUFFER_ID), 0);
		read_numbers(trace, &got);
		for (unsigned int i = 0; i < got.numbers->len; i++)
			ASSERT_TRUE(number_at(got, i) < 100 &&
				    (!i || number_at(got, i) > number_at(got, i - 1)));
		ASSERT_TRUE(got.numbers->len == whole || got.lost.damaged ||
			    got.numbers->len + got.lost.overwritten == 100)
			TH_LOG("byte %zu hides events", bit / 8);
		damaged += !!got.lost.damaged;
		bytes[bit / 8] ^= 1 << bit % 8;
	}
	EXPECT_GT(damaged, 1000);
	rig_stop(&rig);
}

static bool racing;

static void *write_and_consume(void *data)
{
	struct rig *rig = data;

	for (uint64_t number = 0; __atomic_load_n(&racing, __ATOMIC_RELAXED); number++) {
		write_number(rig, number, 1000 + number);
		if (number % 997 == 0) {
			ring_put(rig->ring);
			ring_get(rig->ring);
		}
	}
	return NULL;
}

static int read_rig(void *rig, uint64_t offset, void *to, size_t size)
{
	memcpy(to, (char *)((struct rig *)rig)->image + offset, size);
	return 0;
}

/* What is beyond @allowance is read late, when it may have been overwritten. */
static void *copy_rig(struct rig *rig, uint64_t allowance)
{
	const struct kt_live_ring live = { rig->image, rig->size, read_rig, rig };
	struct kt_ring_copy *copy = kt_ring_copy_new(&live, allowance, false);
	uint64_t head = kt_image_head_size(&rig->image->abi), step = rig->image->abi.subbuf_size;
	char *image = g_malloc(rig->size);

	g_assert_nonnull(copy);
	g_assert_false(kt_ring_copy_read(copy, 0, image, head));
	for (uint64_t at = head; at < rig->size; at += step)
		g_assert_false(kt_ring_copy_read(copy, at, image + at, step));
	kt_ring_copy_free(copy);
	return image;
}

TEST(a_snapshot_of_a_busy_ring_is_whole)
{
	struct outcome got;
	GThread *writer;
	struct rig rig;

	rig_start(&rig, 0, 4096, 8, KTRACE_MODE_OVERWRITE);
	racing = true;
	writer = g_thread_new("writer", write_and_consume, &rig);
	for (int overwritten = 0; overwritten < 300; overwritten += !!got.lost.overwritten) {
		g_autofree void *copy = copy_rig(&rig, overwritten % 2 ? 8192 : UINT64_MAX);
		struct ktrace_trace *trace = new_trace();
		uint64_t skipped = 0, jumps = 0;

		/* As when its buffer is destroyed. */
		if (overwritten == 150)
			memset(rig.image, 0, KTRACE_MAGIC_LEN);
		ASSERT_EQ(0, add_image(trace, 0, copy, rig.size));
		read_numbers(trace, &got);
		for (unsigned int i = 1; i < got.numbers->len; i++) {
			skipped += number_at(got, i) - number_at(got, i - 1) - 1;
			jumps += number_at(got, i) != number_at(got, i - 1) + 1;
		}
		/* Only between the held packet and the ring, if all was copied at once. */
		ASSERT_TRUE(jumps <= 1 || overwritten % 2);
		ASSERT_LE(skipped, got.lost.overwritten);
		ASSERT_EQ(0, got.lost.damaged);
	}
	__atomic_store_n(&racing, false, __ATOMIC_RELAXED);
	g_thread_join(writer);
	rig_stop(&rig);
}

TEST_HARNESS_MAIN
