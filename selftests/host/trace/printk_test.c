// SPDX-License-Identifier: GPL-2.0-only
/* A made-up log that wraps, which a guest's is too large to do. */
#include <stdio.h>
#include <kselftest_harness.h>

#include "error.h"
#include "fake_space.h"

enum { RING = 8, DESCS = 0x100, INFOS = 0x200, DATA = 0x300, END = 0x400 };
#define NR_DESCS	8
#define DATA_SIZE	256
/* Ids start just short of where they wrap, as the kernel's do. */
#define ID(n)		(((n) - 3ULL) & ((1ULL << 62) - 1))
#define FINALIZED	(2ULL << 62)

static const struct kt_space space = { fake_read, NULL,
	"SYMBOL(prb)=ffffffff81000000\n"
	"OFFSET(printk_ringbuffer.desc_ring)=0\nOFFSET(printk_ringbuffer.text_data_ring)=40\n"
	"OFFSET(prb_desc_ring.count_bits)=0\nOFFSET(prb_desc_ring.descs)=8\n"
	"OFFSET(prb_desc_ring.infos)=16\nOFFSET(prb_desc_ring.head_id)=24\n"
	"OFFSET(prb_desc_ring.tail_id)=32\n"
	"OFFSET(prb_data_ring.size_bits)=0\nOFFSET(prb_data_ring.data)=8\n"
	"SIZE(prb_desc)=24\nOFFSET(prb_desc.state_var)=0\nOFFSET(prb_desc.text_blk_lpos)=8\n"
	"OFFSET(prb_data_blk_lpos.begin)=0\nOFFSET(prb_data_blk_lpos.next)=8\n"
	"SIZE(printk_info)=24\nOFFSET(printk_info.ts_nsec)=8\nOFFSET(printk_info.text_len)=16\n"
};

/* Message N has the time N and two lines. The last five remain. */
static void build(unsigned int count)
{
	const uint64_t ring[] = {
		FAKE_BASE + RING, 3, FAKE_BASE + DESCS, FAKE_BASE + INFOS, ID(count - 1),
		ID(count - 5), 8, FAKE_BASE + DATA,
	};
	uint64_t head = -DATA_SIZE;

	memcpy(fake_memory, ring, sizeof(ring));
	for (unsigned int n = 0; n < count; n++) {
		size_t slot = ID(n) % NR_DESCS * 24, size = 24 + n % 3 * 8;
		uint64_t start = head % DATA_SIZE + size < DATA_SIZE ? head : (head | 255) + 1;
		char *text = (char *)fake_memory + DATA + start % DATA_SIZE + 8;

		store(DESCS + slot, FINALIZED | ID(n), 8);
		store(DESCS + slot + 8, head, 8);
		head = start + size;
		store(DESCS + slot + 16, head, 8);
		store(DATA + start % DATA_SIZE, ID(n), 8);
		store(INFOS + slot + 8, n, 8);
		store(INFOS + slot + 16, snprintf(text, 16, "a%u\nb", n), 2);
	}
}

static void add_line(void *lines, uint64_t time, const char *text)
{
	g_string_append_printf(lines, "%lu:%s ", time, text);
}

TEST(the_last_messages_come_in_order_wherever_the_rings_wrap)
{
	for (unsigned int count = 5; count < 100; count++) {
		g_autoptr(GString) lines = g_string_new(NULL), wanted = g_string_new(NULL);
		unsigned int asked = count % 7 + 1;

		build(count);
		for (unsigned int n = count - MIN(asked, 5); n < count; n++)
			g_string_append_printf(wanted, "%u:a%u %u:b ", n, n, n);
		ASSERT_EQ(0, kt_printk_tail(&space, asked, add_line, lines));
		ASSERT_STREQ(wanted->str, lines->str);
	}
}

TEST(an_unfinished_message_is_counted)
{
	g_autoptr(GString) lines = g_string_new(NULL);

	build(10);
	store(DESCS + ID(9) % NR_DESCS * 24, ID(9), 8);
	EXPECT_EQ(1, kt_printk_tail(&space, 2, add_line, lines));
	EXPECT_STREQ("8:a8 8:b ", lines->str);
}

TEST(damage_costs_messages_and_no_more)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(2);
	int refused = 0, lost = 0;

	for (int round = 0; round < 5000; round++) {
		g_autoptr(GString) lines = g_string_new(NULL);
		int ret;

		build(5 + round % 20);
		scribble(random, 0, END, 10);
		ret = kt_printk_tail(&space, 100, add_line, lines);
		ASSERT_LE(ret, 100);
		refused += ret < 0;
		lost += ret > 0;
	}
	EXPECT_GT(refused, 0);
	EXPECT_GT(lost, 0);
}

TEST_HARNESS_MAIN
