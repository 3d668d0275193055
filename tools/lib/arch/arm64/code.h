/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_ARM64_CODE_H
#define KT_ARM64_CODE_H

#include "arch/arch.h"

/* The words of struct pt_regs, which is also how a note's registers start. */
enum { KT_ARM64_FP = 29, KT_ARM64_LR, KT_ARM64_SP, KT_ARM64_PC, KT_ARM64_PSTATE, KT_ARM64_NR_REGS };

/* In that order, by the names that tracefs uses. */
extern const struct kt_register kt_arm64_registers[];
extern const struct kt_code_ops kt_arm64_code;

#endif
