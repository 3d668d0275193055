/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_ARCH_CHOOSE_H
#define KT_ARCH_CHOOSE_H

#include "arch.h"

/* Of the kernel that this runs on. */
extern const struct kt_arch *const kt_native_arch;

/* Of a dump, by its VMCOREINFO, which all kinds of dump carry. NULL, with an error set. */
const struct kt_arch *kt_arch_of_dump(const struct kt_space *space);

#endif
