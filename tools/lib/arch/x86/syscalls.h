/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_X86_SYSCALLS_H
#define KT_X86_SYSCALLS_H

#include "arch/arch.h"

bool kt_x86_syscall_of(const struct kt_symtab *symtab, const char *symbol, struct kt_syscall *call);

#endif
