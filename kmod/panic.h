/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_PANIC_H
#define KTRACE_PANIC_H

/* The task that is printing an oops, while buffers are in KTRACE_BUFFER_OOPS. */
extern struct task_struct *ktrace_oops_task;

int panic_hooks_init(void);
void panic_hooks_exit(void);

#endif
