// SPDX-License-Identifier: GPL-2.0-only
#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>
#include <sys/socket.h>

#include "error.h"
#include "netlink.h"

/* Above the largest request, and the largest part of a dump. */
#define MESSAGE_SIZE	65536

struct ktrace_control {
	struct nl_sock *socket;
	int family;
};

struct exchange {
	const struct kt_request *request;
	int error;
	bool done;
};

int kt_reply_append(void *array, const void *data, size_t size)
{
	g_byte_array_append(array, data, size);
	return 0;
}

/* After a failure the rest is still read, so that the next request starts clean. */
static int on_reply(struct nl_msg *message, void *context)
{
	struct exchange *exchange = context;
	const struct kt_request *request = exchange->request;
	struct genlmsghdr *header = genlmsg_hdr(nlmsg_hdr(message));
	struct nlattr *attr = genlmsg_attrdata(header, 0);

	if (!exchange->error && request->reply && nla_ok(attr, genlmsg_attrlen(header, 0)))
		exchange->error = request->reply(request->context, nla_data(attr), nla_len(attr));
	return NL_OK;
}

static int on_done(struct nl_msg *message, void *context)
{
	struct exchange *exchange = context;

	(void)message;
	exchange->done = true;
	return NL_STOP;
}

/* libnl does not unpack extended acks. With NETLINK_CAP_ACK they follow the error. */
static int on_error(struct sockaddr_nl *from, struct nlmsgerr *error, void *context)
{
	struct nlmsghdr *header = (struct nlmsghdr *)((char *)error - NLMSG_HDRLEN);
	struct nlattr *why = nlmsg_find_attr(header, sizeof(*error), NLMSGERR_ATTR_MSG);
	const char *text = why ? nla_get_string(why) : g_strerror(-error->error);
	struct exchange *exchange = context;

	(void)from;
	exchange->error = kt_fail(-error->error, "%s", text);
	exchange->done = true;
	return NL_SKIP;
}

static int send_request(struct ktrace_control *control, const struct kt_request *request)
{
	bool dump = request->command == KTRACE_CMD_ENTRIES || request->command == KTRACE_CMD_RINGS;
	struct nl_msg *message = nlmsg_alloc_size(MESSAGE_SIZE);
	int err = 0;
	size_t i;

	if (!message)
		return -NLE_NOMEM;
	genlmsg_put(message, NL_AUTO_PORT, NL_AUTO_SEQ, control->family, 0, dump ? NLM_F_DUMP : 0,
		    request->command, KTRACE_GENL_VERSION);
	for (i = 0; i < request->nr_attributes && !err; i++) {
		const struct kt_attribute *attribute = &request->attributes[i];

		if (attribute->data)
			err = nla_put(message, attribute->type, attribute->size, attribute->data);
	}
	if (!err)
		err = nl_send_auto(control->socket, message);
	nlmsg_free(message);
	return err;
}

int kt_request(struct ktrace_control *control, const struct kt_request *request)
{
	struct exchange exchange = { .request = request };
	struct nl_sock *socket = control->socket;
	int err = send_request(control, request);

	nl_socket_modify_cb(socket, NL_CB_VALID, NL_CB_CUSTOM, on_reply, &exchange);
	nl_socket_modify_cb(socket, NL_CB_ACK, NL_CB_CUSTOM, on_done, &exchange);
	nl_socket_modify_cb(socket, NL_CB_FINISH, NL_CB_CUSTOM, on_done, &exchange);
	nl_socket_modify_err_cb(socket, NL_CB_CUSTOM, on_error, &exchange);
	while (err >= 0 && !exchange.done)
		err = nl_recvmsgs_default(socket);
	if (err < 0)
		return kt_fail(EIO, "cannot talk to the module: %s", nl_geterror(err));
	if (exchange.error)
		errno = -exchange.error;
	return exchange.error;
}

static int connect_to_module(struct ktrace_control *control)
{
	const struct kt_request status = { .command = KTRACE_CMD_STATUS };
	int fd, err, on = 1;

	err = control->socket ? genl_connect(control->socket) : -NLE_NOMEM;
	if (err)
		return kt_fail(EIO, "cannot open a netlink socket: %s", nl_geterror(err));
	control->family = genl_ctrl_resolve(control->socket, KTRACE_GENL_NAME);
	if (control->family < 0)
		return kt_fail(ENODEV,
			       "the ktrace module is not loaded (try 'modprobe ktrace' or 'insmod ktrace.ko'), or this is a container");

	fd = nl_socket_get_fd(control->socket);
	if (setsockopt(fd, SOL_NETLINK, NETLINK_EXT_ACK, &on, sizeof(on)) ||
	    setsockopt(fd, SOL_NETLINK, NETLINK_CAP_ACK, &on, sizeof(on)))
		return kt_fail_errno("cannot ask for extended acks");
	nl_socket_set_msg_buf_size(control->socket, MESSAGE_SIZE);
	nl_socket_set_buffer_size(control->socket, 2 * MESSAGE_SIZE, 2 * MESSAGE_SIZE);
	return kt_request(control, &status);
}

struct ktrace_control *ktrace_control_open(void)
{
	struct ktrace_control *control = g_new0(struct ktrace_control, 1);
	int err;

	control->socket = nl_socket_alloc();
	err = connect_to_module(control);
	if (!err)
		return control;
	ktrace_control_close(control);
	errno = -err;
	return NULL;
}

void ktrace_control_close(struct ktrace_control *control)
{
	if (control)
		nl_socket_free(control->socket);
	g_free(control);
}
