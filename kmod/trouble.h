/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_TROUBLE_H
#define KTRACE_TROUBLE_H

int trouble_hooks_init(void);
void trouble_hooks_exit(void);

#endif
