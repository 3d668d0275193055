/* SPDX-License-Identifier: GPL-2.0-only */
/* Netlink requests made by hand, so that tests judge the module without libktrace. */
#ifndef SELFTESTS_REQUEST_H
#define SELFTESTS_REQUEST_H

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <linux/capability.h>
#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>
#include <ktrace/device.h>
#include <ktrace/extension.h>
#include <ktrace/netlink.h>
#include <ktrace/steps.h>

#include "test_arch.h"

#define NEEDS_MODULE	"needs root, and ktrace.ko loaded"
#define NEEDS_GUEST	"could harm this machine; 'make test-abuse' runs it in a guest"
#define OUR_NAME	"selftest_c"

/* What came back for this thread's last request. */
static __thread struct answer {
	bool done;
	int error;
	char message[256];
	__u32 probe;	/* the id in a reply */
	__u32 buffer;	/* the id of the buffer OUR_NAME, in a dump */
	__u32 version;
	unsigned int replies;
	unsigned int bad_entries;
} answer;

static __thread struct nl_sock *sock;
static __thread int family;

/* If set, it sees each reply whole. */
static void (*watch_reply)(const void *reply, size_t size);

static inline bool in_guest(void)
{
	FILE *file = fopen("/proc/cmdline", "r");
	bool found = false;
	char word[256];

	while (file && fscanf(file, "%255s", word) == 1)
		found |= !strcmp(word, "ktrace_selftest_guest");
	if (file)
		fclose(file);
	return found;
}

static inline bool have_module(void)
{
	return !geteuid() && !access(KTRACE_DEVICE, F_OK);
}

static inline int on_error(struct sockaddr_nl *peer, struct nlmsgerr *error, void *unused)
{
	struct nlmsghdr *header = (struct nlmsghdr *)error - 1;
	struct nlattr *text = nlmsg_find_attr(header, sizeof(*error), NLMSGERR_ATTR_MSG);

	answer.error = -error->error;
	if (text)
		nla_strlcpy(answer.message, text, sizeof(answer.message));
	return NL_STOP;
}

static inline int on_end(struct nl_msg *msg, void *unused)
{
	/* Both an ack and the end of a dump start with a status. */
	answer.error = -*(int *)nlmsg_data(nlmsg_hdr(msg));
	answer.done = true;
	return NL_STOP;
}

static inline int on_reply(struct nl_msg *msg, void *unused)
{
	struct genlmsghdr *header = nlmsg_data(nlmsg_hdr(msg));
	struct ktrace_buffer_entry *buffer;
	struct nlattr *attr;
	int left;

	if (watch_reply)
		watch_reply(nlmsg_hdr(msg), nlmsg_hdr(msg)->nlmsg_len);
	answer.replies++;
	answer.version = header->version;
	nla_for_each_attr(attr, genlmsg_attrdata(header, 0), genlmsg_attrlen(header, 0), left) {
		if (nla_type(attr) == KTRACE_A_ID)
			answer.probe = nla_get_u32(attr);
		if (nla_type(attr) != KTRACE_A_ENTRY)
			continue;
		buffer = nla_data(attr);
		if (buffer->entry.size != nla_len(attr) ||
		    buffer->entry.checksum != ktrace_entry_checksum(&buffer->entry))
			answer.bad_entries++;
		else if (buffer->entry.type == KTRACE_ENTRY_BUFFER &&
			 !strcmp(buffer->name, OUR_NAME))
			answer.buffer = buffer->entry.id;
	}
	return NL_OK;
}

static inline void connect_module(void)
{
	int on = 1;

	sock = nl_socket_alloc();
	if (!sock || genl_connect(sock))
		errx(1, "no generic netlink");
	nl_socket_enable_msg_peek(sock);
	family = genl_ctrl_resolve(sock, KTRACE_GENL_NAME);
	if (family < 0)
		errx(1, "no family " KTRACE_GENL_NAME);
	setsockopt(nl_socket_get_fd(sock), SOL_NETLINK, NETLINK_EXT_ACK, &on, sizeof(on));
	setsockopt(nl_socket_get_fd(sock), SOL_NETLINK, NETLINK_CAP_ACK, &on, sizeof(on));
	nl_socket_modify_err_cb(sock, NL_CB_CUSTOM, on_error, NULL);
	nl_socket_modify_cb(sock, NL_CB_VALID, NL_CB_CUSTOM, on_reply, NULL);
	nl_socket_modify_cb(sock, NL_CB_ACK, NL_CB_CUSTOM, on_end, NULL);
	nl_socket_modify_cb(sock, NL_CB_FINISH, NL_CB_CUSTOM, on_end, NULL);
}

static inline struct nl_msg *request(enum ktrace_command command)
{
	bool dump = command == KTRACE_CMD_ENTRIES || command == KTRACE_CMD_RINGS;
	struct nl_msg *msg = nlmsg_alloc_size(2 * KTRACE_MAX_BATCH * sizeof(__u64));

	genlmsg_put(msg, NL_AUTO_PORT, NL_AUTO_SEQ, family, 0, dump ? NLM_F_DUMP : 0, command,
		    KTRACE_GENL_VERSION);
	return msg;
}

/* Frees @msg. Returns 0 or a positive errno. */
static inline int submit(struct nl_msg *msg)
{
	memset(&answer, 0, sizeof(answer));
	if (nl_send_auto(sock, msg) < 0)
		errx(1, "cannot send a request");
	nlmsg_free(msg);
	while (!answer.done && !answer.error)
		if (nl_recvmsgs_default(sock) < 0 && !answer.error)
			errx(1, "cannot read the answer");
	return answer.error;
}

static inline struct nl_msg *buffer_request(enum ktrace_command command)
{
	struct nl_msg *msg = request(command);

	nla_put_string(msg, KTRACE_A_BUFFER, OUR_NAME);
	return msg;
}

static inline struct nl_msg *probe_request(const char *symbol)
{
	struct nl_msg *msg = buffer_request(KTRACE_CMD_PROBE_ADD);

	nla_put_string(msg, KTRACE_A_NAME, OUR_NAME);
	nla_put_string(msg, KTRACE_A_SYMBOL, symbol);
	return msg;
}

static inline int command_probe(enum ktrace_command command, __u32 id)
{
	struct nl_msg *msg = request(command);

	nla_put_u32(msg, KTRACE_A_IDS, id);
	return submit(msg);
}

/* A value that starts at a source and goes through @nr_derefs pointers, each at offset 0. */
struct fetch {
	char name[KTRACE_FETCH_NAME_LEN];
	__u64 operand;
	__u8 source, nr_derefs, type, size, count, bit_width, hidden;
	__u16 max_length;
};

/* Returns where its steps end. */
static inline struct ktrace_step *write_steps(struct ktrace_step *step, const struct fetch *fetch)
{
	*step = (struct ktrace_step){ fetch->operand, KTRACE_OP_SOURCE, fetch->source };
	for (int i = 1; i <= fetch->nr_derefs; i++)
		*++step = (struct ktrace_step){ 0, KTRACE_OP_LOAD,
						i < fetch->nr_derefs ? 8 : fetch->size };
	if (fetch->bit_width)
		*++step = (struct ktrace_step){ 0, KTRACE_OP_BITS, fetch->bit_width };
	if (!fetch->size)
		*step = (struct ktrace_step){ 0,
					      fetch->count ? KTRACE_OP_STRINGS : KTRACE_OP_STRING };
	else if (fetch->count)
		*step = (struct ktrace_step){ 0, KTRACE_OP_ARRAY };
	else
		*++step = (struct ktrace_step){ 0, KTRACE_OP_VALUE };
	return step + 1;
}

static inline void put_fetches(struct nl_msg *msg, const struct fetch *fetches, size_t count)
{
	struct ktrace_step steps[KTRACE_MAX_FETCHES * 8], *end = steps, *start;
	struct ktrace_fetch records[KTRACE_MAX_FETCHES];

	for (size_t i = 0; i < count; i++) {
		const struct fetch *fetch = &fetches[i];

		start = end;
		end = write_steps(start, fetch);
		records[i] = (struct ktrace_fetch){
			.max_length = fetch->max_length, .nr_steps = end - start,
			.type = fetch->type,
			.size = fetch->size, .count = fetch->count, .has_state = !!fetch->nr_derefs,
			.hidden = fetch->hidden,
		};
		memcpy(records[i].name, fetch->name, sizeof(fetch->name));
	}
	nla_put(msg, KTRACE_A_FETCHES, (int)(count * sizeof(*records)), records);
	nla_put(msg, KTRACE_A_STEPS, (int)((end - steps) * sizeof(*steps)), steps);
}

/* A probe on mem_lseek(), whose second argument is the offset that lseek() was given. */
static inline struct nl_msg *lseek_request(const char *buffer, const char *name, __u32 flags,
					   const struct fetch *fetches, size_t count)
{
	struct nl_msg *msg = request(KTRACE_CMD_PROBE_ADD);

	nla_put_string(msg, KTRACE_A_BUFFER, buffer);
	nla_put_string(msg, KTRACE_A_NAME, name);
	nla_put_string(msg, KTRACE_A_SYMBOL, "mem_lseek");
	nla_put_u32(msg, KTRACE_A_FLAGS, flags);
	put_fetches(msg, fetches, count);
	return msg;
}

#define LSEEK_OFFSET	.source = KTRACE_SRC_ARGUMENT, .operand = 1
#define LSEEK_STRING	LSEEK_OFFSET, .type = KTRACE_TYPE_STRING, .nr_derefs = 1

static inline void lseek_to(const void *pointer)
{
	int fd = open("/proc/self/mem", O_RDONLY);

	if (fd < 0)
		err(1, "/proc/self/mem");
	lseek(fd, (off_t)pointer, SEEK_SET);
	close(fd);
}

/* Have the first fetch of a probe match @pattern, @times over. */
static inline struct nl_msg *with_glob(struct nl_msg *msg, const char *pattern, unsigned int times)
{
	struct ktrace_test tests[KTRACE_MAX_TESTS];

	for (unsigned int i = 0; i < times; i++)
		tests[i] = (struct ktrace_test) {
			.on_match = i + 1 < times ? i + 1 : KTRACE_FILTER_ACCEPT,
			.on_mismatch = KTRACE_FILTER_REJECT,
			.on_fault = KTRACE_FILTER_REJECT,
		};
	nla_put(msg, KTRACE_A_TESTS, (int)(times * sizeof(*tests)), tests);
	nla_put_string(msg, KTRACE_A_TEXT, pattern);
	return msg;
}

#define OUR_SUBBUF_SIZE	4096
#define OUR_SIZE	16384

/* Returns its id, or 0. */
static inline __u32 create_buffer_in(enum ktrace_mode mode)
{
	struct nl_msg *msg = buffer_request(KTRACE_CMD_BUFFER_CREATE);

	nla_put_u64(msg, KTRACE_A_SIZE, OUR_SIZE);
	nla_put_u32(msg, KTRACE_A_SUBBUF_SIZE, OUR_SUBBUF_SIZE);
	nla_put_u32(msg, KTRACE_A_MODE, mode);
	return submit(msg) || submit(request(KTRACE_CMD_ENTRIES)) ? 0 : answer.buffer;
}

static inline __u32 create_buffer(void)
{
	return create_buffer_in(KTRACE_MODE_OVERWRITE);
}

/* Raise or lower one of this thread's effective capabilities. */
static inline void set_capability(int capability, bool on)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[_LINUX_CAPABILITY_U32S_3];

	if (syscall(SYS_capget, &header, data))
		err(1, "capget");
	data[CAP_TO_INDEX(capability)].effective &= ~CAP_TO_MASK(capability);
	if (on)
		data[CAP_TO_INDEX(capability)].effective |= CAP_TO_MASK(capability);
	if (syscall(SYS_capset, &header, data))
		err(1, "capset");
}

enum stranger { PLAIN_USER, NAMESPACE_ROOT, NET_ADMIN, NR_STRANGERS };

#define NOBODY	65534

/* The last two keep uid 0, so that no file's mode does the module's work for it. */
static inline void become(enum stranger who)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[_LINUX_CAPABILITY_U32S_3] = {
		{ .effective = CAP_TO_MASK(CAP_NET_ADMIN),
		  .permitted = CAP_TO_MASK(CAP_NET_ADMIN) },
	};

	if (who == PLAIN_USER ? setgid(NOBODY) || setuid(NOBODY) :
	    who == NAMESPACE_ROOT ? unshare(CLONE_NEWUSER) : syscall(SYS_capset, &header, data))
		err(1, "cannot become stranger %d", who);
}

/* Returns whether @check held in a child that became @who. */
static inline bool holds_for(enum stranger who, bool (*check)(void *context), void *context)
{
	pid_t child = fork();
	int status;

	if (!child) {
		become(who);
		_exit(!check(context));
	}
	return waitpid(child, &status, 0) == child && !status;
}

#endif
