// SPDX-License-Identifier: GPL-2.0-only
#include "globs.h"
#include "stopped.h"

#define MAX_SYMBOL	128

/* Functions that only carry out a panic. */
static const char *const dying[] = {
	"panic", "vpanic", "nmi_panic", "crash_kexec", "__crash_kexec", "machine_kexec", NULL,
};

/* Those that report an exception. */
static const char *const faulting[] = {
	"oops_end", "die", "__warn", "handle_stack_overflow", "exc_double_fault", "panic_bad_stack",
	NULL,
};

/* Those that report or end what an interrupt has found the CPU doing. */
static const char *const interrupting[] = {
	"watchdog_timer_fn", "watchdog_overflow_callback", "rcu_sched_clock_irq", "stop_this_cpu",
	"local_cpu_stop", "arm64_nmi_cpu_stop", "panic_smp_self_stop", "nmi_panic_self_stop", NULL,
};

const char *const kt_idling_calls[] = {
	"*nanosleep", "do_wait", "*pipe_read", "do_select", "do_sys_poll", "*ep_poll",
	"do_epoll_wait", "futex_wait*", "*sigsuspend", "*sigtimedwait", "*sys_pause",
	"n_tty_read", "do_signal_stop", "ptrace_stop", "*exit_to_user_mode*",
	"do_notify_resume", "inet_csk_accept", "unix_stream_read_generic", NULL,
};

bool kt_is_one_of(const char *symbol, const char *const *functions)
{
	char name[MAX_SYMBOL];

	g_strlcpy(name, symbol ?: "", sizeof(name));
	name[strcspn(name, ".")] = '\0';
	for (; *name && *functions; functions++)
		if ((**functions == *name || **functions == '*') &&
		    kt_glob_matches(*functions, name))
			return true;
	return false;
}

size_t *kt_frame_ranges(const struct kt_state *state)
{
	const struct ktrace_table *stacks = kt_state_find(state, "stack");
	size_t nr_frames = ktrace_table_rows(kt_state_find(state, "frame"));
	size_t *starts = g_new0(size_t, ktrace_table_rows(stacks) + 1);

	for (size_t i = 0; i < ktrace_table_rows(stacks); i++)
		starts[i + 1] = starts[i] + MIN(kt_cell_or(stacks, i, "frames", 0),
						nr_frames - starts[i]);
	return starts;
}

static void mark(struct kt_state *state, size_t row, size_t start, size_t count, bool panicked,
		 bool cut_short)
{
	const struct ktrace_table *frames = kt_state_find(state, "frame");
	struct ktrace_table *cpus = kt_state_find(state, "cpu");
	bool reported = false, faulted = false, dies = false;
	size_t first = 0;

	for (size_t i = 0; i < count; i++) {
		const char *symbol = ktrace_table_text(frames, start + i, "symbol");

		/* A CPU may be stopped while its watchdog is about to panic, so this goes on. */
		if (reported && kt_cell_or(frames, start + i, "exact", false)) {
			first = i;
			reported = false;
			if (faulted)
				break;
		}
		faulted |= kt_is_one_of(symbol, faulting);
		reported |= faulted || kt_is_one_of(symbol, interrupting);
		if (kt_is_one_of(symbol, dying)) {
			first = MIN(i + 1, count - 1);
			dies = true;
		}
	}
	/* With no frame after the interrupt, the CPU was in user mode. */
	if (reported && !faulted && !panicked && !cut_short)
		first = count;
	kt_table_set(cpus, row, "first_frame", KTRACE_COLUMN_NUMBER, first);
	/* An oops hands its own registers to kdump. */
	if (count && (faulted || (panicked && !dies)) &&
	    (!first || kt_cell_or(frames, start + first, "exact", false)))
		kt_table_set(cpus, row, "faulted", KTRACE_COLUMN_BOOL, true);
}

void kt_mark_first_frames(struct kt_state *state)
{
	const struct ktrace_table *cpus = kt_state_find(state, "cpu");
	uint64_t panic_cpu =
		kt_cell_or(kt_state_find(state, "machine"), 0, "panic_cpu", UINT64_MAX);
	size_t *starts = kt_frame_ranges(state);

	for (size_t row = 0; row < ktrace_table_rows(cpus); row++) {
		uint64_t stack = kt_cell_or(cpus, row, "stack", UINT64_MAX);

		if (stack < ktrace_table_rows(kt_state_find(state, "stack")))
			mark(state, row, starts[stack], starts[stack + 1] - starts[stack],
			     kt_cell_or(cpus, row, "cpu", 0) == panic_cpu,
			     ktrace_table_text(kt_state_find(state, "stack"), stack, "note"));
	}
	g_free(starts);
}
