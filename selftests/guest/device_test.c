// SPDX-License-Identifier: GPL-2.0-only
/* /dev/ktrace: mapping, taking packets, polling and who may open it. */
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <kselftest_harness.h>
#include "request.h"

/* No record is smaller than 12 bytes. */
#define CALLS_PER_LAP	(OUR_SIZE / 12)

FIXTURE(device) {
	__u32 buffer, probe;
	int fd;
	size_t size;
	const struct ktrace_ring *ring;	/* CPU 0's */
};

static int attach(int fd, __u32 buffer, __u32 flags, size_t *size)
{
	struct ktrace_attach_request args = { .buffer = buffer, .flags = flags };

	if (ioctl(fd, KTRACE_IOC_ATTACH, &args))
		return errno;
	if (size)
		*size = args.image_size;
	return 0;
}

static int on_ring(int fd, unsigned long command, struct ktrace_ring_request *args)
{
	return ioctl(fd, command, args) ? errno : 0;
}

static void hit(int times)
{
	int fd = open("/proc/self/mem", O_RDONLY);

	while (times--)
		if (lseek(fd, 0, SEEK_SET))
			err(1, "lseek");
	close(fd);
}

FIXTURE_SETUP(device)
{
	cpu_set_t cpus;

	if (!have_module())
		SKIP(return, NEEDS_MODULE);
	CPU_ZERO(&cpus);
	CPU_SET(0, &cpus);
	ASSERT_EQ(0, sched_setaffinity(0, sizeof(cpus), &cpus));
	connect_module();
	self->buffer = create_buffer();
	ASSERT_NE(0, self->buffer) TH_LOG("%s", answer.message);
	self->fd = open(KTRACE_DEVICE, O_RDWR);
	ASSERT_LE(0, self->fd);
	ASSERT_EQ(0, attach(self->fd, self->buffer, KTRACE_ATTACH_CONSUME, &self->size));
	self->ring = mmap(NULL, self->size, PROT_READ, MAP_SHARED, self->fd, 0);
	ASSERT_NE(MAP_FAILED, self->ring);
	ASSERT_EQ(0, submit(probe_request("mem_lseek"))) TH_LOG("%s", answer.message);
	self->probe = answer.probe;
	ASSERT_EQ(0, command_probe(KTRACE_CMD_PROBE_ENABLE, self->probe));
}

FIXTURE_TEARDOWN(device)
{
	if (!self->buffer)
		return;
	munmap((void *)self->ring, self->size);
	close(self->fd);
	EXPECT_EQ(0, command_probe(KTRACE_CMD_PROBE_DEL, self->probe));
	EXPECT_EQ(0, submit(buffer_request(KTRACE_CMD_BUFFER_DESTROY)));
}

TEST_F(device, ring_starts_with_the_crash_abi)
{
	static const char magic[] = "\x17\x7b\xf1\x77\xbf\x17\x7b\xf1\x77\xbf\x17\x7b\xf1\x77\xbf\x17";
	const struct ktrace_crash_abi *abi = &self->ring->abi;

	EXPECT_EQ(0, memcmp(abi->magic, magic, KTRACE_MAGIC_LEN));
	EXPECT_EQ(self->size, abi->mmap_length);
	EXPECT_EQ(0x1234, abi->endian);
	EXPECT_EQ(1, abi->layout_type);
	EXPECT_EQ(OUR_SIZE, abi->buf_size);
	EXPECT_EQ(OUR_SUBBUF_SIZE, abi->subbuf_size);
	EXPECT_EQ(self->buffer, self->ring->buffer);
}

TEST_F(device, mapping_is_read_only_and_bounded)
{
	int rw = PROT_READ | PROT_WRITE;

	EXPECT_EQ(MAP_FAILED, mmap(NULL, self->size, rw, MAP_SHARED, self->fd, 0));
	EXPECT_EQ(-1, mprotect((void *)self->ring, self->size, rw));
	EXPECT_EQ(MAP_FAILED, mmap(NULL, self->size, PROT_READ, MAP_SHARED, self->fd,
				   (off_t)self->size << 20));
}

TEST_F(device, second_consumer_is_busy)
{
	int fd = open(KTRACE_DEVICE, O_RDONLY);
	struct ktrace_ring_request args = {};

	EXPECT_EQ(EBUSY, attach(fd, self->buffer, KTRACE_ATTACH_CONSUME, NULL));
	/* It may look, but not take. */
	EXPECT_EQ(0, attach(fd, self->buffer, 0, NULL));
	hit(CALLS_PER_LAP / 2);
	EXPECT_NE(0, on_ring(fd, KTRACE_IOC_GET, &args));
	close(fd);
}

TEST_F(device, poll_get_and_put)
{
	struct pollfd ready = { .fd = self->fd, .events = POLLIN };
	struct ktrace_ring_request args = {};
	const struct ktrace_packet *packet;

	hit(3);
	EXPECT_EQ(0, poll(&ready, 1, 0));
	EXPECT_EQ(EAGAIN, on_ring(self->fd, KTRACE_IOC_GET, &args));
	EXPECT_EQ(0, on_ring(self->fd, KTRACE_IOC_FLUSH, &args));
	ASSERT_EQ(0, on_ring(self->fd, KTRACE_IOC_GET, &args));
	packet = (const void *)self->ring + args.offset;
	EXPECT_EQ(KTRACE_PACKET_MAGIC, packet->magic);
	EXPECT_EQ(3, packet->events);
	EXPECT_EQ(0, on_ring(self->fd, KTRACE_IOC_PUT, &args));
	EXPECT_EQ(EAGAIN, on_ring(self->fd, KTRACE_IOC_GET, &args));

	/* A full packet wakes a reader that sleeps. */
	if (!fork()) {
		usleep(100000);
		hit(CALLS_PER_LAP / 2);
		_exit(0);
	}
	EXPECT_EQ(1, poll(&ready, 1, 20000));
	wait(NULL);
}

TEST_F(device, writer_leaves_a_held_packet_alone)
{
	struct ktrace_ring_request args = {};
	char copy[OUR_SUBBUF_SIZE];
	const void *packet;

	hit(CALLS_PER_LAP / 2);
	ASSERT_EQ(0, on_ring(self->fd, KTRACE_IOC_GET, &args));
	packet = (const void *)self->ring + args.offset;
	memcpy(copy, packet, sizeof(copy));
	hit(CALLS_PER_LAP * 4);
	EXPECT_LT(0, self->ring->overwritten);
	EXPECT_EQ(0, memcmp(copy, packet, sizeof(copy)));
}

TEST_F(device, bad_requests_are_refused)
{
	struct ktrace_ring_request args = { .cpu = 1ULL << 32 };
	int fd = open(KTRACE_DEVICE, O_RDONLY);

	EXPECT_EQ(ENXIO, on_ring(self->fd, KTRACE_IOC_GET, &args));
	EXPECT_EQ(EFAULT, on_ring(self->fd, KTRACE_IOC_GET, NULL));
	EXPECT_EQ(ENOTTY, on_ring(self->fd, _IO(0xb9, 0x7f), &args));
	args.cpu = 0;
	EXPECT_NE(0, on_ring(fd, KTRACE_IOC_GET, &args));
	EXPECT_EQ(MAP_FAILED, mmap(NULL, self->size, PROT_READ, MAP_SHARED, fd, 0));
	EXPECT_EQ(EINVAL, attach(fd, self->buffer, 0x80, NULL));
	EXPECT_NE(0, attach(fd, -1, 0, NULL));
	close(fd);
}

TEST(open_needs_both_capabilities)
{
	static const int needed[] = { CAP_SYS_ADMIN, CAP_SYSLOG };

	if (!have_module())
		SKIP(return, NEEDS_MODULE);
	for (size_t i = 0; i < ARRAY_SIZE(needed); i++) {
		set_capability(needed[i], false);
		EXPECT_EQ(-1, open(KTRACE_DEVICE, O_RDONLY));
		EXPECT_EQ(EPERM, errno);
		set_capability(needed[i], true);
	}
	ASSERT_EQ(0, unshare(CLONE_NEWUSER));
	EXPECT_EQ(-1, open(KTRACE_DEVICE, O_RDONLY));
}

TEST_HARNESS_MAIN
