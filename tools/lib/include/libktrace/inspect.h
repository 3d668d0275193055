/* SPDX-License-Identifier: GPL-2.0-only */
/* Look for places to probe in the running kernel. */
#ifndef LIBKTRACE_INSPECT_H
#define LIBKTRACE_INSPECT_H

#include <libktrace/control.h>

/**
 * struct ktrace_function - a function or tracepoint; may grow at its end
 * @location: its name, as a location
 * @address: 0 for a tracepoint
 * @size: in bytes, with any padding
 * @verdict: whether its entry can be probed
 */
struct ktrace_function {
	const char *location;
	uint64_t address;
	uint64_t size;
	enum ktrace_verdict verdict;
};

/**
 * ktrace_list_functions() - find functions or tracepoints, by address
 * @control: the connection
 * @glob: "[module:]glob" or "tracepoint:glob"
 * @visit: gets each match, which lasts until it returns
 * @context: passed to @visit
 *
 * Return: 0. It is an error if nothing matches.
 */
int ktrace_list_functions(struct ktrace_control *control, const char *glob,
			  void (*visit)(const struct ktrace_function *function, void *context),
			  void *context);

/**
 * struct ktrace_instruction - one instruction; may grow at its end
 * @offset: from the function's start
 * @address: in the running kernel
 * @size: in bytes
 * @text: in AT&T syntax, or a remark in parentheses where a probe's patch hides it
 * @verdict: whether it can be probed
 */
struct ktrace_instruction {
	uint64_t offset;
	uint64_t address;
	uint64_t size;
	const char *text;
	enum ktrace_verdict verdict;
};

/**
 * ktrace_list_instructions() - disassemble a function
 * @control: the connection
 * @location: the function's name, or an address in it
 * @visit: gets each instruction, which lasts until it returns
 * @context: passed to @visit
 *
 * Return: 0.
 */
int ktrace_list_instructions(struct ktrace_control *control, const char *location,
			     void (*visit)(const struct ktrace_instruction *instruction,
					   void *context),
			     void *context);

#endif
