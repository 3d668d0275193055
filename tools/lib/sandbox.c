// SPDX-License-Identifier: GPL-2.0-only
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "error.h"
#include "sandbox.h"

#define MAX_TEXT	(64 << 10)
#define CHILD_SOCKET	0

#ifdef __aarch64__
#define OUR_ABI	AUDIT_ARCH_AARCH64
#else
#define OUR_ABI	AUDIT_ARCH_X86_64
#endif

/* The parent sends only texts: an empty one to start a request, and those that answer questions. */
enum { TEXT, NO_TEXT, QUESTION };

struct message {
	uint64_t kind, question;
	char text[MAX_TEXT];
};

struct kt_sandbox {
	pid_t child;
	int socket;
	void *memory;
	size_t size;
	const struct kt_sandbox_ops *ops;
	void *context;
	struct message message;
};

/* This is set only in a child. */
static struct kt_sandbox *inside;

static bool send_message(struct kt_sandbox *sandbox, uint64_t kind, const char *text)
{
	struct message *message = &sandbox->message;
	size_t size = offsetof(struct message, text) + strnlen(text, MAX_TEXT - 1);

	message->kind = kind;
	memcpy(message->text, text, size - offsetof(struct message, text));
	return TEMP_FAILURE_RETRY(send(sandbox->socket, message, size, MSG_NOSIGNAL)) > 0;
}

static bool receive(struct kt_sandbox *sandbox)
{
	ssize_t size = TEMP_FAILURE_RETRY(recv(sandbox->socket, &sandbox->message,
					       sizeof(sandbox->message) - 1, 0));

	if (size < (ssize_t)offsetof(struct message, text))
		return false;
	((char *)&sandbox->message)[size] = '\0';
	return true;
}

#define LOAD(member)	BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member))
#define IF_IS(value)	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, 1)
#define RETURN(action)	BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_##action)

/* Leave the child its socket, and a way to allocate memory. */
static bool confine(struct kt_sandbox *sandbox)
{
	static struct sock_filter rules[] = {
		LOAD(arch), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, OUR_ABI, 1, 0),
		RETURN(KILL_PROCESS),
		LOAD(nr),
		IF_IS(SYS_sendto), RETURN(ALLOW),
		IF_IS(SYS_recvfrom), RETURN(ALLOW),
		IF_IS(SYS_setitimer), RETURN(ALLOW),
		IF_IS(SYS_brk), RETURN(ALLOW),
		IF_IS(SYS_mmap), RETURN(ALLOW),
		IF_IS(SYS_munmap), RETURN(ALLOW),
		IF_IS(SYS_mremap), RETURN(ALLOW),
		IF_IS(SYS_exit_group), RETURN(ALLOW),
		RETURN(ERRNO | EPERM),
	};
	sigset_t blocked;

	sigfillset(&blocked);
	sigdelset(&blocked, SIGPROF);
	sigprocmask(SIG_SETMASK, &blocked, NULL);
	signal(SIGPROF, SIG_DFL);
	sandbox->socket = dup2(sandbox->socket, CHILD_SOCKET);
	closefrom(CHILD_SOCKET + 1);
	return !prctl(PR_SET_DUMPABLE, 0) && !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
	       !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
		      &(struct sock_fprog){ G_N_ELEMENTS(rules), rules });
}

static void run_child(struct kt_sandbox *sandbox)
{
	inside = confine(sandbox) ? sandbox : NULL;
	while (inside && receive(sandbox)) {
		const char *text;

		setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_sec = 1 }, NULL);
		text = sandbox->ops->serve(sandbox->context, sandbox->memory);
		send_message(sandbox, text ? TEXT : NO_TEXT, text ?: "");
	}
	_exit(0);
}

struct kt_sandbox *kt_sandbox_start(size_t request_size, const struct kt_sandbox_ops *ops,
				    void *context)
{
	struct kt_sandbox *sandbox = g_new0(struct kt_sandbox, 1);
	int sockets[2] = { -1, -1 };

	sandbox->size = request_size;
	sandbox->ops = ops;
	sandbox->context = context;
	sandbox->memory = mmap(NULL, request_size, PROT_READ | PROT_WRITE,
			       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	sandbox->child = sandbox->memory == MAP_FAILED ||
			 socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) ?
			 -1 : fork();
	sandbox->socket = sockets[!sandbox->child];
	if (!sandbox->child)
		run_child(sandbox);
	if (sandbox->child < 0)
		kt_set_error(errno, "cannot start a sandbox: %m");
	close(sockets[1]);
	if (sandbox->child < 0)
		g_clear_pointer(&sandbox, kt_sandbox_end);
	return sandbox;
}

void kt_sandbox_end(struct kt_sandbox *sandbox)
{
	if (sandbox->child > 0) {
		kill(sandbox->child, SIGKILL);
		TEMP_FAILURE_RETRY(waitpid(sandbox->child, NULL, 0));
	}
	close(sandbox->socket);
	munmap(sandbox->memory, sandbox->size);
	g_free(sandbox);
}

void *kt_sandbox_memory(struct kt_sandbox *sandbox)
{
	return sandbox->memory;
}

int kt_sandbox_call(struct kt_sandbox *sandbox, const char **text)
{
	const struct message *message = &sandbox->message;
	const char *reply = "";

	while (send_message(sandbox, TEXT, reply) && receive(sandbox)) {
		if (message->kind != QUESTION) {
			*text = message->kind == TEXT ? message->text : NULL;
			return 0;
		}
		reply = sandbox->ops->answer(sandbox->context, message->question);
	}
	if (prctl(PR_GET_SECCOMP) < 0)
		return kt_fail(EOPNOTSUPP, "this kernel has no seccomp for its sandbox");
	return kt_fail(ECHILD, "its sandbox has ended");
}

const char *kt_sandbox_ask(uint64_t question)
{
	if (!inside)
		return NULL;
	inside->message.question = question;
	return send_message(inside, QUESTION, "") && receive(inside) ? inside->message.text : "";
}
