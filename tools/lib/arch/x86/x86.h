/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_X86_H
#define KT_X86_H

#include "arch/arch.h"

extern const struct kt_arch kt_x86_64;

#endif
