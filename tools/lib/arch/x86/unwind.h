/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_X86_UNWIND_H
#define KT_X86_UNWIND_H

#include "arch/arch.h"

#define KT_X86_PRSTATUS_SIZE	336

extern const struct kt_unwind_ops kt_x86_unwind;

#endif
