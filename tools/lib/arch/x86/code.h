/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_X86_CODE_H
#define KT_X86_CODE_H

#include "arch/arch.h"

extern const struct kt_code_ops kt_x86_code;

#endif
