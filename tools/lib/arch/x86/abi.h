/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_X86_ABI_H
#define KT_X86_ABI_H

#include "arch/arch.h"

void kt_x86_lay_out_call(const struct btf *btf, const struct btf_type *prototype,
			 struct kt_call_layout *layout);

#endif
