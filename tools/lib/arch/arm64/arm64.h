/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_ARM64_H
#define KT_ARM64_H

#include "arch/arch.h"

extern const struct kt_arch kt_arm64;

#endif
