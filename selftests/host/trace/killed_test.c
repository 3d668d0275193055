// SPDX-License-Identifier: GPL-2.0-only
/* A recording that is killed, or runs out of room, leaves a folder that every reader takes. */
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "../harness.h"
#include "fixture.h"

#define PAGE	4096

/* Shared with the process that records. */
static struct progress {
	uint64_t given_back;	/* events in packets that the ring no longer has */
	uint64_t held;		/* and in the one that it still has */
} *progress;

static unsigned int steps_left;

/* The kernel may stop where a page of the file or of @data ends, so die before each. */
ssize_t pwrite(int fd, const void *data, size_t size, off_t offset)
{
	if (steps_left) {
		size = MIN(size, PAGE - MAX(offset % PAGE, (uintptr_t)data % PAGE));
		if (!--steps_left)
			raise(SIGKILL);
	}
	return syscall(SYS_pwrite64, fd, data, size, offset);
}

/* Stands in for the kernel: packet N has counts[N] events, and the second has a new probe. */
struct feed {
	struct kt_stream stream;
	struct ktrace_trace *trace;
	struct rig rig;
	const unsigned int *counts;
	unsigned int packets;
	uint64_t number;
};

static int feed_next(struct kt_stream *stream, struct kt_packet *packet)
{
	static const struct ktrace_fetch fetch = { "n", .size = 8 };
	struct feed *feed = (struct feed *)stream;
	struct hit hit = { PROBE_ID, 0, 7, "first", &feed->number, sizeof(feed->number) };

	if (feed->packets) {
		ring_put(feed->rig.ring);
		progress->given_back = feed->number;
		hit.probe++;
	}
	if (!feed->counts[feed->packets])
		return 0;
	if (feed->packets == 1) {
		add_probe(feed->trace, new_probe(hit.probe, "later", 0, &fetch, 1));
		feed->trace->revision++;
	}
	progress->held = feed->counts[feed->packets++];
	for (uint64_t i = 0; i < progress->held; i++, feed->number++) {
		hit.time = 1000 + feed->number;
		rig_write(&feed->rig, &hit);
	}
	ring_flush(feed->rig.ring, hit.time);
	ring_get(feed->rig.ring);
	packet->header = *ring_held(feed->rig.ring);
	packet->records = (const uint8_t *)(ring_held(feed->rig.ring) + 1);
	return 1;
}

static void feed_release(struct kt_stream *stream)
{
	rig_stop(&((struct feed *)stream)->rig);
}

static int one_round(struct kt_source *source)
{
	static bool done;

	done = !done;
	return done;
}

static void keep_source(struct kt_source *source)
{
}

static int record(const unsigned int *counts, size_t subbuf_size)
{
	static struct kt_source source = { one_round, keep_source, KT_SOURCE_LIVE };
	struct feed *feed = g_new0(struct feed, 1);

	feed->trace = new_trace();
	feed->trace->source = &source;
	feed->counts = counts;
	feed->stream.buffer = ktrace_inventory_buffer(feed->trace->inventory, BUFFER_ID);
	feed->stream.next = feed_next;
	feed->stream.release = feed_release;
	rig_start(&feed->rig, 0, subbuf_size, 2, KTRACE_MODE_DISCARD);
	g_ptr_array_add(feed->trace->streams, feed);
	return save(feed->trace, "t", KTRACE_FORM_STREAMS);
}

/* Both readers find all that the ring gave up, and at most the held packet more. */
static void judge(struct __test_metadata *_metadata)
{
	struct ktrace_trace *trace;
	struct ktrace_item item;
	uint64_t count = 0;

	/* It died before it had made the folder ready, and so had taken nothing. */
	if (access("t/metadata", F_OK)) {
		ASSERT_EQ(0, progress->held);
		return;
	}
	trace = ktrace_trace_open_folder("t", NULL);
	ASSERT_NE(NULL, trace);
	for (; ktrace_trace_next(trace, &item) > 0; count++) {
		ASSERT_EQ(KTRACE_ITEM_EVENT, item.type);
		ASSERT_EQ(count, item.event.values->number);
	}
	ktrace_trace_close(trace);
	ASSERT_TRUE(count == progress->given_back ||
		    count == progress->given_back + progress->held);
	ASSERT_EQ(0, shell("babeltrace2 t -c sink.utils.counter -p step=+0")) TH_LOG("%s", err);
	ASSERT_STREQ("", err);
	ASSERT_EQ(count, atoi(out));
}

static void start_over(void)
{
	shell("rm -rf t");
	*progress = (struct progress){ 0 };
}

FIXTURE(killed) {
	char *scratch;
};

FIXTURE_SETUP(killed)
{
	self->scratch = enter_scratch();
	progress = mmap(NULL, sizeof(*progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			-1, 0);
}

FIXTURE_TEARDOWN(killed)
{
	leave_scratch(self->scratch);
}

/* A packet has 120 bytes and 20 for each event. Some of these end near a page's edge. */
static const unsigned int awkward[] = { 196, 1, 183, 600, 3, 172, 1, 400, 0 };

TEST_F(killed, at_each_page_of_each_write)
{
	unsigned int step = 0;
	int status;

	do {
		start_over();
		step++;
		if (!fork()) {
			steps_left = step;
			_exit(!!record(awkward, 16384));
		}
		wait(&status);
		judge(_metadata);
	} while (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
	EXPECT_EQ(0, status);
	EXPECT_GT(step, 30);
}

TEST_F(killed, by_a_real_signal)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	unsigned int counts[9] = { [0 ... 7] = 12000 };

	for (int round = 0; round < 10; round++) {
		off_t size = g_rand_int_range(random, 1, 1500000);
		struct stat file;
		pid_t child;

		start_over();
		child = fork();
		if (!child)
			_exit(!!record(counts, 1 << 18));
		/* A file that grows is being written. */
		while (stat("t/buffer1_cpu0", &file) || file.st_size < size)
			continue;
		kill(child, SIGKILL);
		waitpid(child, NULL, 0);
		judge(_metadata);
	}
}

TEST_F(killed, packets_may_end_anywhere_in_a_page)
{
	unsigned int counts[1000] = { 0 };

	for (unsigned int i = 0; i < G_N_ELEMENTS(counts) - 1; i++)
		counts[i] = 1 + i * 7 % 61;
	ASSERT_EQ(0, record(counts, 4096));
	judge(_metadata);
	EXPECT_STREQ("", notes);
}

TEST_F(killed, or_out_of_room)
{
	int status;

	for (rlim_t limit = 0; limit < 30000; limit += 1499) {
		start_over();
		if (!fork()) {
			signal(SIGXFSZ, SIG_IGN);
			setrlimit(RLIMIT_FSIZE, &(struct rlimit){ limit, limit });
			_exit(-record(awkward, 16384));
		}
		wait(&status);
		ASSERT_EQ(EFBIG, WEXITSTATUS(status));
		judge(_metadata);
		/* A folder that could not be started does not stand in the way of the next try. */
		if (access("t/metadata", F_OK))
			ASSERT_EQ(0, rmdir("t"));
	}
	EXPECT_STREQ("", notes);
}

TEST_HARNESS_MAIN
