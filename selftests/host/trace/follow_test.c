// SPDX-License-Identifier: GPL-2.0-only
/*
 * Followers against the module's ring. The writer runs between any two steps of a follower, and
 * a follower between any two of the writer. An event's number is its serial number.
 */
#include "../harness.h"
#include "fixture.h"
#include "trace/live/follow.h"

#define SEEDS		200
#define ROUNDS		40
#define SUBBUF_SIZE	512
#define NR_READERS	2

static struct rig rig;
static struct ktrace_trace *trace;
static GRand *dice;
static uint64_t written, nr_given, nr_lost, nr_left_out;
static bool writing;

static struct reader {
	struct kt_follower follower;
	struct kt_cutter cutter;
	uint64_t next;		/* all before it was given, left out or told of */
	unsigned int skips;	/* it leaves out the multiples of this; or 0 */
	bool busy;
} readers[NR_READERS];

static bool one_in(int count)
{
	return !g_rand_int_range(dice, 0, count);
}

/* Mostly a few, and now and then more than a lap. */
static void write_some(void)
{
	int count = g_rand_int_range(dice, 0, one_in(6) ? 150 : 12);

	if (writing)
		return;
	writing = true;
	for (; count--; written++)
		g_assert_true(write_number(&rig, written, 1000 + 10 * written));
	writing = false;
}

/* The copy is torn wherever the writer has come to. */
static int read_slowly(void *context, uint64_t offset, void *to, size_t size)
{
	size_t half = size / 2;

	memcpy(to, (char *)rig.image + offset, half);
	if (one_in(8))
		write_some();
	memcpy((char *)to + half, (char *)rig.image + offset + half, size - half);
	return 0;
}

static uint64_t number_of(const struct kt_cursor *record)
{
	uint64_t number;

	memcpy(&number, record->payload, sizeof(number));
	return number;
}

static bool keeps(void *context, const struct kt_cursor *record)
{
	const struct reader *reader = context;

	return !reader->skips || number_of(record) % reader->skips;
}

static void start_reader(struct reader *reader)
{
	const struct kt_live_ring ring = { rig.image, rig.size, read_slowly, NULL };

	reader->cutter = (struct kt_cutter) {
		.decoder = trace->decoder, .keep = keeps, .context = reader, .from = reader->next,
	};
	g_assert_false(kt_follower_init(&reader->follower, &ring, &reader->cutter));
}

static void stop_reader(struct reader *reader)
{
	kt_follower_clear(&reader->follower);
	kt_cutter_clear(&reader->cutter);
}

/* A piece stands alone: its first record has a comm, and its checksum holds. */
static void check_piece(struct reader *reader, const struct kt_packet *piece)
{
	const struct ktrace_packet *header = &piece->header;
	struct kt_cursor record;

	g_assert_false(header->gap_damaged || header->gap_discarded);
	g_assert_cmpuint(header->checksum, ==, kt_packet_checksum(piece));
	g_assert_true(reader->skips || !piece->left_out);
	reader->next += header->gap_overwritten + piece->left_out;
	g_assert_cmpuint(header->first_event, ==, reader->next);
	for (kt_cursor_start(&record, piece); kt_cursor_next(&record, trace->decoder);) {
		g_assert_cmpuint(number_of(&record), ==, reader->next);
		g_assert_cmpuint(record.time, ==, 1000 + 10 * reader->next);
		g_assert_true(keeps(reader, &record) &&
			      (record.comm || record.start != record.first));
		reader->next++;
	}
	g_assert_true(record.at == record.end);
	g_assert_cmpuint(header->first_event + header->events, ==, reader->next);
	nr_given += header->events;
	nr_lost += header->gap_overwritten;
	nr_left_out += piece->left_out;
}

/* It must then have all that was written before it began. */
static void run_round(struct reader *reader)
{
	uint64_t before = written;
	struct kt_packet piece;
	__u64 end;

	if (reader->busy)
		return;
	reader->busy = true;
	ring_settled(rig.ring, &end);
	reader->follower.end = end;
	do {
		while (kt_cutter_next(&reader->cutter, &piece))
			check_piece(reader, &piece);
	} while (kt_follower_feed(&reader->follower));
	g_assert_cmpuint(reader->next + reader->cutter.left_out, >=, before);
	reader->busy = false;
}

static void read_within_a_write(void)
{
	if (writing && one_in(100))
		run_round(&readers[g_rand_int_range(dice, 0, NR_READERS)]);
}

static void run_seed(unsigned int seed)
{
	g_rand_set_seed(dice, seed);
	rig_start(&rig, 0, SUBBUF_SIZE, 2 << seed % 2, KTRACE_MODE_OVERWRITE);
	written = 0;
	for (unsigned int i = 0; i < NR_READERS; i++) {
		readers[i] = (struct reader){ .skips = i ? 1 + seed % 5 : 0 };
		start_reader(&readers[i]);
	}
	for (int round = 0; round < ROUNDS; round++) {
		struct reader *reader = &readers[g_rand_int_range(dice, 0, NR_READERS)];

		write_some();
		run_round(reader);
		/* Another process goes on from its bookmark. */
		if (one_in(5)) {
			reader->next = reader->cutter.from;
			stop_reader(reader);
			start_reader(reader);
		}
	}
	for (unsigned int i = 0; i < NR_READERS; i++)
		stop_reader(&readers[i]);
	rig_stop(&rig);
}

TEST(each_event_comes_once_or_is_counted_in_a_gap)
{
	trace = new_trace();
	dice = g_rand_new();
	rig_step = read_within_a_write;
	for (unsigned int seed = 1; seed <= SEEDS; seed++)
		run_seed(seed);
	TH_LOG("%lu given, %lu overwritten, %lu left out", nr_given, nr_lost, nr_left_out);
	EXPECT_TRUE(nr_given > 10000 && nr_lost > 10000 && nr_left_out > 10000);
	g_rand_free(dice);
	ktrace_trace_close(trace);
}

TEST(following_leaves_the_ring_as_it_was)
{
	g_autofree void *before = NULL;
	struct reader reader = { 0 };

	trace = new_trace();
	dice = g_rand_new_with_seed(1);
	rig_start(&rig, 0, SUBBUF_SIZE, 4, KTRACE_MODE_OVERWRITE);
	for (; written < 30; written++)
		write_number(&rig, written, 1000 + 10 * written);
	before = g_memdup2(rig.image, rig.size);
	writing = true;
	start_reader(&reader);
	run_round(&reader);
	EXPECT_EQ(30, reader.next);
	EXPECT_EQ(0, memcmp(before, rig.image, rig.size));
	stop_reader(&reader);
	rig_stop(&rig);
	g_rand_free(dice);
	ktrace_trace_close(trace);
}

TEST_HARNESS_MAIN
