/* SPDX-License-Identifier: GPL-2.0-only */
/* SPDX-License-Identifier: GPL-2.0-only */
/* Names that differ between the architectures that tests run on. lib.sh has those for scripts. */
#ifndef TEST_ARCH_H
#define TEST_ARCH_H

#include <stddef.h>
#include <sys/user.h>

/* The first words of struct pt_regs are those of struct user_regs_struct. */
#ifdef __aarch64__
#define SYS		"__arm64_sys_"
#define REG1		"%x0"
#define REG2		"%x1"
#define LAST_REGISTER	pstate
#else
#define SYS		"__x64_sys_"
#define REG1		"%di"
#define REG2		"%si"
#define LAST_REGISTER	ss
#endif

#define NR_REGISTERS	(offsetof(struct user_regs_struct, LAST_REGISTER) / sizeof(long) + 1)

#endif
