/* SPDX-License-Identifier: GPL-2.0-only */
/* Find the kernel function that makes a command fail. */
#ifndef LIBKTRACE_WHY_H
#define LIBKTRACE_WHY_H

#include <libktrace/control.h>

#define KTRACE_WHY_MAX_RUNS	16

/**
 * struct ktrace_why_step - a call on the way to the error
 * @symbol: the function
 * @module: "" for vmlinux
 * @error: what it returned; 0 if it handed the error on inside what it returned
 */
struct ktrace_why_step {
	const char *symbol;
	const char *module;
	uint32_t error;
};

/**
 * struct ktrace_why - the answer; it may grow at its end
 * @call: the system call that failed, or "netlink" for a request that the kernel answered with
 *	an error
 * @error: its errno
 * @comm: the task that made it; untrusted
 * @guessed: other calls failed too, and the command's message does not tell which one matters
 * @runs: how often the command was run
 * @unfinished: NULL, or why the error may come from further down than @path goes
 * @nr_steps: at least 1
 * @path: from the outermost call down to the function that first returned the error
 */
struct ktrace_why {
	const char *call;
	uint32_t error;
	const char *comm;
	bool guessed;
	unsigned int runs;
	const char *unfinished;
	unsigned int nr_steps;
	const struct ktrace_why_step *path;
};

/**
 * ktrace_why() - run a command until the origin of its error is known
 * @control: the connection
 * @command: a program and its arguments, and then NULL
 * @syscall: the name of the system call to explain; or NULL to choose one
 *
 * The command runs up to %KTRACE_WHY_MAX_RUNS times, with LC_ALL=C. Only the output of its first
 * run is shown. A signal that ends the program waits until the probes have been removed.
 *
 * Return: an answer for ktrace_why_free(); or NULL, with errno ENODATA if nothing has failed.
 */
struct ktrace_why *ktrace_why(struct ktrace_control *control, char *const *command,
			      const char *syscall);

/**
 * ktrace_why_free() - free an answer
 * @why: or NULL
 */
void ktrace_why_free(struct ktrace_why *why);

#endif
