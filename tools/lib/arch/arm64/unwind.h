/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_ARM64_UNWIND_H
#define KT_ARM64_UNWIND_H

#include "arch/arch.h"

extern const struct kt_unwind_ops kt_arm64_unwind;

#endif
