// SPDX-License-Identifier: GPL-2.0-only
/* The netlink family: its policies, its messages and who may use it. */
#include <sched.h>
#include <kselftest_harness.h>
#include "request.h"

#define EXPECT_EXPLAINED(msg) do {			\
	EXPECT_NE(0, submit(msg));			\
	EXPECT_STRNE("", answer.message);		\
} while (0)

FIXTURE(netlink) {
	__u32 buffer;
};

FIXTURE_SETUP(netlink)
{
	if (!have_module())
		SKIP(return, NEEDS_MODULE);
	connect_module();
	self->buffer = create_buffer();
	ASSERT_NE(0, self->buffer) TH_LOG("%s", answer.message);
}

/* This would fail if a refused request had left a probe behind. */
FIXTURE_TEARDOWN(netlink)
{
	if (self->buffer)
		EXPECT_EQ(0, submit(buffer_request(KTRACE_CMD_BUFFER_DESTROY)));
}

TEST_F(netlink, replies_are_versioned_and_entries_whole)
{
	EXPECT_EQ(0, submit(request(KTRACE_CMD_STATUS)));
	EXPECT_EQ(KTRACE_GENL_VERSION, answer.version);
	EXPECT_EQ(0, submit(request(KTRACE_CMD_ENTRIES)));
	EXPECT_EQ(0, answer.bad_entries);
	EXPECT_EQ(self->buffer, answer.buffer);
}

TEST_F(netlink, policies_are_strict)
{
	char name[KTRACE_BUFFER_NAME_LEN + 1] = {};
	struct nl_msg *msg;

	EXPECT_EQ(EOPNOTSUPP, submit(request(200)));

	msg = buffer_request(KTRACE_CMD_START);
	nla_put_u32(msg, KTRACE_A_MAX + 1, 0);
	EXPECT_EXPLAINED(msg);

	/* Known, but not to this command. */
	msg = buffer_request(KTRACE_CMD_START);
	nla_put_u32(msg, KTRACE_A_OFFSET, 0);
	EXPECT_EXPLAINED(msg);

	msg = probe_request("mem_lseek");
	nla_put_u8(msg, KTRACE_A_OFFSET, 0);
	EXPECT_EXPLAINED(msg);

	msg = probe_request("mem_lseek");
	nla_put_u32(msg, KTRACE_A_FLAGS, KTRACE_PROBE_FLAGS + 1);
	EXPECT_EXPLAINED(msg);

	msg = request(KTRACE_CMD_BUFFER_CREATE);
	memset(name, 'x', KTRACE_BUFFER_NAME_LEN);
	nla_put_string(msg, KTRACE_A_BUFFER, name);
	EXPECT_EXPLAINED(msg);

	EXPECT_EXPLAINED(request(KTRACE_CMD_BUFFER_CREATE));
	EXPECT_EXPLAINED(request(KTRACE_CMD_PROBE_ADD));
	EXPECT_EXPLAINED(request(KTRACE_CMD_PROBE_DEL));
}

TEST_F(netlink, refusals_are_explained)
{
	struct nl_msg *msg;

	EXPECT_EXPLAINED(buffer_request(KTRACE_CMD_BUFFER_CREATE));
	EXPECT_EQ(EEXIST, answer.error);
	EXPECT_EXPLAINED(probe_request("no_such_function"));

	msg = request(KTRACE_CMD_BUFFER_CREATE);
	nla_put_string(msg, KTRACE_A_BUFFER, "selftest_odd");
	nla_put_u64(msg, KTRACE_A_SIZE, 100000);
	EXPECT_EXPLAINED(msg);

	EXPECT_NE(0, command_probe(KTRACE_CMD_PROBE_ENABLE, -1));
	EXPECT_STRNE("", answer.message);
}

static struct nl_msg *fetch_request(const struct ktrace_fetch *fetch, size_t size)
{
	static const char text[] = "n=$arg1\0";
	struct nl_msg *msg = probe_request("mem_lseek");

	nla_put(msg, KTRACE_A_FETCHES, (int)size, fetch);
	nla_put(msg, KTRACE_A_TEXT, sizeof(text), text);
	return msg;
}

TEST_F(netlink, fetches_are_checked)
{
	const struct ktrace_fetch good = { .name = "n", .source = KTRACE_SRC_ARGUMENT, .size = 8 };
	struct ktrace_fetch bad[] = { good, good, good, good, good, good, good };

	bad[0].size = 3;
	bad[1].operand = KTRACE_MAX_ARGS;
	bad[2].source = 0xff;
	bad[3].type = 0xff;
	bad[4].nr_derefs = KTRACE_MAX_DEREFS + 1;
	bad[5].reserved = 1;
	bad[6].source = KTRACE_SRC_REGISTER;
	bad[6].operand = 4096;
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		EXPECT_EXPLAINED(fetch_request(&bad[i], sizeof(good)));
	EXPECT_EXPLAINED(fetch_request(&good, sizeof(good) - 4));

	ASSERT_EQ(0, submit(fetch_request(&good, sizeof(good)))) TH_LOG("%s", answer.message);
	EXPECT_EQ(0, command_probe(KTRACE_CMD_PROBE_DEL, answer.probe));
}

TEST_F(netlink, needs_both_capabilities)
{
	static const int needed[] = { CAP_SYS_ADMIN, CAP_SYSLOG };

	for (size_t i = 0; i < ARRAY_SIZE(needed); i++) {
		set_capability(needed[i], false);
		EXPECT_EQ(EPERM, submit(request(KTRACE_CMD_STATUS)));
		EXPECT_EQ(EPERM, submit(request(KTRACE_CMD_ENTRIES)));
		EXPECT_EQ(EPERM, submit(request(KTRACE_CMD_RINGS)));
		EXPECT_EQ(EPERM, submit(buffer_request(KTRACE_CMD_STOP)));
		EXPECT_EQ(EPERM, submit(probe_request("mem_lseek")));
		set_capability(needed[i], true);
	}
}

TEST(user_namespace_is_not_enough)
{
	if (!have_module())
		SKIP(return, NEEDS_MODULE);
	ASSERT_EQ(0, unshare(CLONE_NEWUSER));
	connect_module();
	EXPECT_EQ(EPERM, submit(request(KTRACE_CMD_STATUS)));
	EXPECT_EQ(EPERM, submit(request(KTRACE_CMD_ENTRIES)));
}

TEST_HARNESS_MAIN
