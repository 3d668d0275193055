/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * KASAN reads a byte of shadow memory before each access. With a bad pointer it is that read which
 * faults, at an address that says nothing to a reader.
 */
#ifndef KT_LINUX_KASAN_H
#define KT_LINUX_KASAN_H

#include "arch/operation.h"
#include "complaints.h"

#define KT_X86_KASAN_SHADOW_OFFSET	0xdffffc0000000000ULL
#define KT_KASAN_SHADOW_SHIFT		3

/*
 * Is number @at of @operations such a check? Then @checked is the memory that the code was about to
 * use. It has no base register if none of @registers still leads there.
 */
bool kt_is_kasan_check(const struct kt_operation *operations, int at,
		       const struct kt_registers *registers, struct kt_memory_operand *checked);

/* The address that was being checked, if the kernel has logged it. Its low three bits are lost. */
bool kt_logged_kasan_address(const struct ktrace_table *log, const struct kt_complaint *complaint,
			     uint64_t *address);

#endif
