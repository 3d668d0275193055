// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>
#include <ktrace/device.h>
#include <libktrace/calls.h>

#include "probe/plan/interrupts.h"
#include "probe/plan/plan.h"
#include "run.h"

#define BUFFER_SIZE	(1 << 20)
#define MAX_MESSAGE	(64 << 10)
#define POLL_MS		50

/* With its probes. */
static int remove_buffer(struct ktrace_control *control)
{
	g_autoptr(GArray) ids = g_array_new(false, false, sizeof(uint32_t));
	struct ktrace_inventory *inventory = ktrace_control_inventory(control);
	const struct ktrace_probe_info *probe;
	int err;

	if (!inventory)
		return kt_errno();
	ktrace_for_each_probe(probe, inventory) {
		const struct ktrace_buffer_info *buffer =
			ktrace_inventory_buffer(inventory, probe->buffer);

		if (buffer && !strcmp(buffer->name, KT_WHY_BUFFER) &&
		    probe->state != KTRACE_STATE_DELETED)
			g_array_append_val(ids, probe->id);
	}
	ktrace_inventory_free(inventory);
	err = ktrace_probes_delete(control, (uint32_t *)ids->data, ids->len) ?:
	      ktrace_buffer_destroy(control, KT_WHY_BUFFER);
	return err == -ENOENT ? 0 : err;
}

int kt_runner_start(struct kt_runner *runner, struct ktrace_control *control, char *const *command)
{
	*runner = (struct kt_runner){
		.control = control, .command = command, .program = g_find_program_in_path(*command),
		/* A translation would add failed system calls, and hide the error's words. */
		.environment = g_environ_setenv(g_get_environ(), "LC_ALL", "C", true),
		.lock = open(KTRACE_DEVICE, O_RDONLY | O_CLOEXEC),
	};
	kt_interrupts_hold(&runner->held);
	/* Passing the command's messages on can raise it. */
	sigaddset(&runner->held, SIGPIPE);
	pthread_sigmask(SIG_BLOCK, &runner->held, NULL);
	if (!runner->program)
		return kt_fail(ENOENT, "cannot run %s: there is no such program", *command);
	if (runner->lock < 0)
		return kt_fail_errno("cannot open " KTRACE_DEVICE);
	if (flock(runner->lock, LOCK_EX | LOCK_NB))
		return kt_fail(EBUSY, "another 'why' is running");
	/* One that got SIGKILL has left it. */
	return remove_buffer(control);
}

void kt_runner_finish(struct kt_runner *runner)
{
	if (runner->lock >= 0)
		close(runner->lock);
	g_strfreev(runner->environment);
	g_free(runner->program);
	kt_interrupts_release(&runner->held);
}

static _Noreturn void become_command(const struct kt_runner *runner, int messages)
{
	dup2(messages, STDERR_FILENO);
	if (runner->runs > 1)
		dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
	kt_interrupts_release(&runner->held);
	execve(runner->program, runner->command, runner->environment);
	dprintf(STDERR_FILENO, "%s: %s\n", runner->program, strerror(errno));
	_exit(127);
}

/* Returns false if there was nothing to read. */
static bool take_message(const struct kt_runner *runner, int fd, GString *message)
{
	char text[4096];
	ssize_t got = read(fd, text, sizeof(text));

	if (got <= 0)
		return false;
	if (runner->runs == 1)
		fwrite(text, 1, got, stderr);
	g_string_append_len(message, text, got);
	g_string_erase(message, 0, (gssize)(message->len - MIN(message->len, MAX_MESSAGE)));
	return true;
}

/* What the command leaves running may keep the pipe open, so only its own end counts. */
static int await_command(struct kt_runner *runner, pid_t child, int fd, struct kt_run *run)
{
	int status = 0;

	while (!waitpid(child, &status, WNOHANG)) {
		if (kt_interrupts_came(&runner->held)) {
			kill(child, SIGTERM);
			break;
		}
		if (!take_message(runner, fd, run->message))
			poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, POLL_MS);
	}
	for (int left = MAX_MESSAGE / 4096; left && take_message(runner, fd, run->message); left--)
		;
	run->failed = status != 0;
	return kt_interrupts_came(&runner->held) ? kt_fail(EINTR, "interrupted") : 0;
}

static int run_child(struct kt_runner *runner, struct kt_run *run)
{
	int ends[2], err;
	pid_t child;

	if (kt_interrupts_came(&runner->held))
		return kt_fail(EINTR, "interrupted");
	if (pipe2(ends, O_CLOEXEC))
		return kt_fail_errno("cannot run %s", runner->program);
	fcntl(ends[0], F_SETFL, O_NONBLOCK);
	runner->runs++;
	child = fork();
	if (!child)
		become_command(runner, ends[1]);
	err = child < 0 ? kt_fail_errno("cannot run %s", runner->program) :
			  await_command(runner, child, ends[0], run);
	close(ends[0]);
	close(ends[1]);
	return err;
}

static int read_events(struct kt_run *run)
{
	struct ktrace_item item;
	int ret;

	ktrace_trace_stop(run->trace);
	while ((ret = ktrace_trace_next(run->trace, &item)) > 0) {
		if (item.type == KTRACE_ITEM_EVENT)
			g_ptr_array_add(run->events, ktrace_item_copy(&item));
		run->has_holes |= item.type == KTRACE_ITEM_BLIND;
		if (item.type == KTRACE_ITEM_GAP)
			run->lost_before = MAX(run->lost_before, item.time);
	}
	return ret;
}

static int place_probes(struct kt_runner *runner, struct kt_kernel *kernel, kt_plan_fn *add_probes,
			void *context)
{
	struct ktrace_plan *plan = kt_plan_new(runner->control, kernel);
	int err = plan ? add_probes(plan, context) ?: ktrace_plan_apply(plan) : kt_errno();

	ktrace_plan_free(plan);
	return err;
}

struct kt_run *kt_run_command(struct kt_runner *runner, struct kt_kernel *kernel,
			      kt_plan_fn *add_probes, void *context)
{
	struct kt_run *run = g_new0(struct kt_run, 1);
	g_autofree char *why = NULL;
	int err;

	run->events = g_ptr_array_new_with_free_func(free);
	run->message = g_string_new(NULL);
	/* The user has not asked for these probes, and has no use for what is said of them. */
	kt_mute_notes(true);
	err = ktrace_buffer_create(runner->control, KT_WHY_BUFFER, KTRACE_MODE_OVERWRITE,
				   BUFFER_SIZE,
				   0, 0) ?: place_probes(runner, kernel, add_probes, context);
	if (!err) {
		run->trace = ktrace_trace_open_live(KT_WHY_BUFFER, true);
		err = run->trace ? run_child(runner, run) ?: read_events(run) : kt_errno();
	}
	kt_mute_notes(false);
	why = err ? g_strdup(ktrace_error()) : NULL;
	err = remove_buffer(runner->control) ?: err ? kt_fail(-err, "%s", why) : 0;
	if (!err)
		return run;
	kt_run_free(run);
	errno = -err;
	return NULL;
}

void kt_run_free(struct kt_run *run)
{
	g_ptr_array_unref(run->events);
	g_string_free(run->message, true);
	ktrace_trace_close(run->trace);
	g_free(run);
}

uint32_t kt_event_errno(const struct ktrace_item *item)
{
	const struct ktrace_field_info *field;
	const struct ktrace_value *result = ktrace_event_result(&item->event, &field);

	return result && ktrace_value_is_error(field, result) ? -result->number : 0;
}
