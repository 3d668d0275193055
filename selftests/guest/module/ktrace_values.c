// SPDX-License-Identifier: GPL-2.0-only
/* Values of awkward types. Writing the parameter "call" passes them to values_show(). */
#include <linux/in6.h>
#include <linux/ip.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/skbuff.h>

#define __target	__attribute__((__noipa__))

enum values_mood { MOOD_LOW = -1, MOOD_CALM, MOOD_HIGH = 7 };
enum values_huge { HUGE_ONE = 1ULL << 40 };

struct values {
	enum values_mood mood, moods[2];
	enum values_huge huge;
	int plain_mood;
	__be16 port, ports[2];
	__be32 saddr, sequence;
	__be64 cookie;
	struct in6_addr six;
	const unsigned char *hardware;
	unsigned char burnt_in[6], nickname[8];
	u16 small, after_small;
	int error, three[3];
	void *failed;
	char names[2][4];
	int grid[2][3];
	struct {
		u8 before : 4;
		u64 wide : 64;
	} __packed packed;
};

static DEFINE_PER_CPU(int, values_per_cpu);
static int values_global = -42;
static DEFINE_MUTEX(values_lock);

static struct values values = {
	.mood = MOOD_LOW,
	.moods = { MOOD_HIGH, 3 },
	.huge = HUGE_ONE,
	.plain_mood = MOOD_HIGH,
	.port = cpu_to_be16(8080),
	.ports = { cpu_to_be16(1), cpu_to_be16(443) },
	.saddr = cpu_to_be32(0x0a010203),
	.sequence = cpu_to_be32(1000),
	.cookie = cpu_to_be64(0x0102030405060708),
	.six.s6_addr = { 0x20, 0x01, 0x0d, 0xb8, [15] = 1 },
	.hardware = values.burnt_in,
	.burnt_in = { 0x52, 0, 0, 0x12, 0x34, 0x56 },
	.nickname = "nick",
	.small = 8576,
	.after_small = 13,
	.error = EPIPE,
	.three = { 1, 2, 3 },
	.failed = (void *)-ENOMEM,
	.names = { "ab", "cd" },
	.grid = { { 1, 2, 3 }, { 4, 5, 6 } },
	.packed = { 5, 0xfedcba9876543210 },
};

static __target void values_show(struct values *v, struct sk_buff *skb, struct mutex *lock,
				 int size)
{
}

static __target int values_int(long n)
{
	return n;
}

static __target long values_long(long n)
{
	return n;
}

static __target struct values *values_pointer(long n)
{
	return n < 0 ? ERR_PTR(n) : n ? &values : NULL;
}

static __target const char *values_text(long n)
{
	return n < 0 ? ERR_PTR(n) : n ? "text" : NULL;
}

static int call(const char *text, const struct kernel_param *param)
{
	static const long results[] = { -EAGAIN, 0, 5 };
	struct sk_buff *skb = alloc_skb(64, GFP_KERNEL);
	struct iphdr *header;
	unsigned int i;

	if (!skb)
		return -ENOMEM;
	skb_reserve(skb, 14);
	skb_reset_network_header(skb);
	header = skb_put_zero(skb, sizeof(*header));
	header->saddr = cpu_to_be32(0xc0a80001);
	header->daddr = cpu_to_be32(0x08080404);
	for_each_possible_cpu(i)
		per_cpu(values_per_cpu, i) = 100 + i;
	mutex_lock(&values_lock);
	values_show(&values, skb, &values_lock, 3);
	mutex_unlock(&values_lock);
	consume_skb(skb);
	for (i = 0; i < ARRAY_SIZE(results); i++) {
		values_int(results[i]);
		values_long(results[i]);
		values_pointer(results[i]);
		values_text(results[i]);
	}
	return 0;
}

static const struct kernel_param_ops call_ops = { .set = call };
module_param_cb(call, &call_ops, NULL, 0200);
module_param(values_global, int, 0444);

MODULE_DESCRIPTION("Values for ktrace's tests");
MODULE_LICENSE("GPL");
