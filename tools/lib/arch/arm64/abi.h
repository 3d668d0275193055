/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_ARM64_ABI_H
#define KT_ARM64_ABI_H

#include "arch/arch.h"

void kt_arm64_lay_out_call(const struct btf *btf, const struct btf_type *prototype,
			   struct kt_call_layout *layout);
bool kt_arm64_syscall_of(const struct kt_symtab *symtab, const char *symbol,
			 struct kt_syscall *call);

#endif
