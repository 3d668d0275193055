// SPDX-License-Identifier: GPL-2.0-only
#include <sys/ioctl.h>
#include <unistd.h>
#include <libktrace/probe.h>

#include "arch/choose.h"
#include "failure.h"
#include "globs.h"

#define NETLINK		"netlink"
/* The kernel restarts a call that returns one of these, or one between them. */
#define ERESTARTSYS	512
#define ERESTART_RESTARTBLOCK 516
#define MAX_SYSCALLS	1024

#ifdef __aarch64__
#define NUMBER		"number=regs->syscallno"
#define SECOND_ARGUMENT	"request=regs->regs[1]"
/* TIF_32BIT */
#define IS_COMPAT	"(current->thread_info.flags & 0x400000)"
#else
#define NUMBER		"number=regs->orig_ax"
#define SECOND_ARGUMENT	"request=regs->si"
/* TS_COMPAT */
#define IS_COMPAT	"(current->thread_info.status & 2)"
#endif

/* What speaks for a failure, from the weakest to the strongest. */
enum { NO_LOOKUP = 1, NOT_ROUTINE = 2, IN_MESSAGE = 4 };

static int add_probe(struct ktrace_plan *plan, const char *place, struct ktrace_probe_spec spec)
{
	struct ktrace_location *location = ktrace_location_parse(place);
	int err;

	spec.location = location;
	spec.buffer = KT_WHY_BUFFER;
	spec.tree = getpid();
	err = ktrace_plan_add(plan, &spec);
	ktrace_location_destroy(location);
	return err;
}

int kt_probe_failures(struct ktrace_plan *plan, void *unused)
{
	/* A netlink request is sent with success, and its error comes back as a message. */
	static const char *const receivers[] = {
		"rtnetlink_rcv_msg", "genl_rcv_msg", "nfnetlink_rcv_msg", "xfrm_user_rcv_msg",
	};
	int err = add_probe(plan, "tracepoint:sys_exit", (struct ktrace_probe_spec){
		.fetches = (const char *const[]){ "ret", NUMBER, SECOND_ARGUMENT, NULL },
		.filter = "ret < 0 && ret > -4096 && !" IS_COMPAT,
	});

	for (size_t i = 0; !err && i < G_N_ELEMENTS(receivers); i++)
		err = add_probe(plan, receivers[i], (struct ktrace_probe_spec){
			.filter = "retval < 0", .flags = KTRACE_PROBE_RETURN,
			.options = KTRACE_SPEC_OPTIONAL | KTRACE_SPEC_EXACT | KT_SPEC_SKIP_REFUSED,
			.max_active = KT_WHY_MAX_ACTIVE,
		});
	return err;
}

static bool describe(struct kt_target *target, const struct ktrace_item *item,
		     struct kt_failure *failure)
{
	const struct ktrace_probe_info *probe = ktrace_event_probe(&item->event);
	const struct ktrace_value *values = item->event.values;
	const struct kt_symtab *symtab = target->kernel->symtab;
	const struct kt_ksym *symbol;
	struct kt_syscall call;

	*failure = (struct kt_failure){ .call = NETLINK, .error = kt_event_errno(item) };
	g_strlcpy(failure->comm, item->comm, sizeof(failure->comm));
	if (!(probe->flags & KTRACE_PROBE_TRACEPOINT)) {
		symbol = kt_symtab_at(symtab, probe->address);
		failure->function = symbol ? symbol->address : 0;
		return symbol;
	}
	failure->error = -values[0].number;
	if (values[1].number >= MAX_SYSCALLS ||
	    kt_target_read(target, kt_symtab_address(symtab, "sys_call_table") +
			   values[1].number * sizeof(uint64_t), &failure->function,
			   sizeof(uint64_t)))
		return false;
	symbol = kt_symtab_at(symtab, failure->function);
	/* A function may have the names of several ABIs. */
	for (; symbol && symbol < symtab->symbols + symtab->count &&
	     symbol->address == failure->function; symbol++) {
		if (!kt_native_arch->code->syscall_of(symtab, symbol->name, &call) ||
		    call.word_size != sizeof(uint64_t))
			continue;
		failure->call = call.name;
		return true;
	}
	return false;
}

static bool is_lookup(const char *call)
{
	static const char *const globs[] = {
		"*stat", "*statat", "statx", "*statfs", "*access*", "readlink*", "open*", "execve*",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(globs); i++)
		if (kt_glob_matches(globs[i], call))
			return true;
	return false;
}

/* Programs that are well have such failures all the time. */
static bool is_routine(const struct kt_failure *failure)
{
	static const struct {
		const char *call;
		uint32_t error;
	} routine[] = {
		{ "*", EAGAIN }, { "*", EINTR }, { "*", EINPROGRESS }, { "wait*", ECHILD },
		{ "futex", ETIMEDOUT }, { "lseek", ESPIPE }, { "close", EBADF }, { "fcntl", EBADF },
		{ "readlink*", EINVAL }, { "*prctl", EINVAL }, { "mkdir*", EEXIST },
		{ "*getxattr", ENODATA }, { "*getxattr", EOPNOTSUPP }, { "connect", ENOENT },
		{ "getpeername", ENOTSOCK }, { "fadvise*", ESPIPE },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(routine); i++)
		if (routine[i].error == failure->error &&
		    kt_glob_matches(routine[i].call, failure->call))
			return true;
	return (failure->error >= ERESTARTSYS && failure->error <= ERESTART_RESTARTBLOCK) ||
	       (failure->error == ENOENT && is_lookup(failure->call));
}

/* As isatty() does. */
static bool asks_for_terminal(const struct kt_failure *failure, const struct ktrace_item *item)
{
	uint32_t request = strcmp(failure->call, "ioctl") ? 0 : item->event.values[2].number;

	return request == TCGETS || request == TIOCGWINSZ || request == TIOCGPGRP;
}

static unsigned int score_of(const struct kt_run *run, const struct kt_failure *failure,
			     const struct ktrace_item *item)
{
	const char *words = strerrordesc_np((int)failure->error);
	bool is_told = words && memmem(run->message->str, run->message->len, words, strlen(words));

	if (asks_for_terminal(failure, item))
		return is_told ? IN_MESSAGE : 0;
	return (is_told ? IN_MESSAGE : 0) | (is_routine(failure) ? 0 : NOT_ROUTINE) |
	       (is_lookup(failure->call) ? 0 : NO_LOOKUP);
}

/* Of equal ones the last counts, as a program gives up soon after the failure that matters. */
int kt_choose_failure(struct kt_target *target, const struct kt_run *run, const char *syscall,
		      struct kt_failure *failure)
{
	unsigned int best = 0, unusual = 0;
	struct kt_failure one;

	*failure = (struct kt_failure){ 0 };
	if (!kt_kernel_symtab(target->kernel))
		return kt_errno();
	if (!kt_kernel_address(target->kernel, "sys_call_table"))
		return kt_fail(EOPNOTSUPP, "this kernel does not list sys_call_table; 'why' needs CONFIG_KALLSYMS_ALL");
	for (unsigned int i = 0; i < run->events->len; i++) {
		unsigned int score;

		if (!describe(target, run->events->pdata[i], &one) ||
		    (syscall && g_ascii_strcasecmp(syscall, one.call)))
			continue;
		score = score_of(run, &one, run->events->pdata[i]);
		unusual += !!(score & NOT_ROUTINE);
		if (score >= best) {
			*failure = one;
			best = score;
		} else if (one.function == failure->function && one.error == failure->error) {
			failure->later++;
		}
	}
	failure->guessed =
		(best < IN_MESSAGE && unusual != 1) || run->lost_before || run->has_holes;
	if (syscall && !failure->call)
		return kt_fail(ENODATA, "no call of %s has failed", syscall);
	if (!syscall && best < NOT_ROUTINE)
		return kt_fail(ENODATA,
			       "no system call has failed in a way that explains it, so the cause may be in the program; --syscall NAME follows any failure");
	return 0;
}
