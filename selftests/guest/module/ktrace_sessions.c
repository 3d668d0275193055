// SPDX-License-Identifier: GPL-2.0-only
/*
 * The bug of Documentation/walkthrough.rst. Requests borrow a session; one kind
 * gives it back twice, and the machine dies later, in code that is innocent.
 */
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#define __target	__attribute__((__noipa__))
#define NR_SESSIONS	8
#define MAX_LENGTH	1000

struct session {
	int id;
	int refs;
	unsigned long *bytes;
};

static bool in_guest;
module_param(in_guest, bool, 0400);
MODULE_PARM_DESC(in_guest, "Must be set, to say that this machine may be crashed");

static struct session sessions[NR_SESSIONS];

static __target void session_put(struct session *session)
{
	if (--session->refs)
		return;
	kfree(session->bytes);
	session->bytes = NULL;
}

static __target int reject_request(struct session *session)
{
	session_put(session);
	return -EMSGSIZE;
}

static __target int handle_request(struct session *session, unsigned int length)
{
	int err = 0;

	session->refs++;
	if (length > MAX_LENGTH)
		err = reject_request(session);
	else
		*session->bytes += length;
	session_put(session);
	return err;
}

static __target void session_flush(struct session *session)
{
	*session->bytes = 0;
}

static void flush_sessions(struct work_struct *unused)
{
	int i;

	for (i = 0; i < NR_SESSIONS; i++)
		session_flush(&sessions[i]);
}

static DECLARE_WORK(flush_work_item, flush_sessions);

/* In each round, every session gets a request, and then they are all flushed. */
static int serve(const char *text, const struct kernel_param *param)
{
	unsigned int rounds, request;
	int err = kstrtouint(text, 0, &rounds);

	if (err || !sessions[0].bytes)
		return err ?: -EAGAIN;
	for (request = 0; request < rounds * NR_SESSIONS; request++) {
		handle_request(&sessions[request % NR_SESSIONS], request * 389 % 1003);
		if (request % NR_SESSIONS != NR_SESSIONS - 1)
			continue;
		msleep(20);
		schedule_work(&flush_work_item);
		flush_work(&flush_work_item);
	}
	return 0;
}

static const struct kernel_param_ops serve_ops = { .set = serve };
module_param_cb(serve, &serve_ops, NULL, 0200);
MODULE_PARM_DESC(serve, "Write a number of rounds of requests");

static void free_sessions(void)
{
	int i;

	for (i = 0; i < NR_SESSIONS; i++)
		kfree(sessions[i].bytes);
}

static int __init sessions_init(void)
{
	int i;

	if (!in_guest)
		return -EPERM;
	for (i = NR_SESSIONS; i--;) {
		sessions[i] = (struct session){ i, 1, kzalloc(sizeof(long), GFP_KERNEL) };
		if (!sessions[i].bytes) {
			free_sessions();
			return -ENOMEM;
		}
	}
	return 0;
}
module_init(sessions_init);
module_exit(free_sessions);

MODULE_DESCRIPTION("A planted bug, for ktrace's walk-through");
MODULE_LICENSE("GPL");
