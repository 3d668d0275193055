/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_KERNEL_KPROBES_H
#define KT_KERNEL_KPROBES_H

#include "kernel.h"

/*
 * Read as much of a function as is mapped, as it is without kprobes.
 * Returns how many bytes that is.
 */
size_t kt_read_code(struct kt_kernel *kernel, uint64_t start, uint8_t *code, size_t size);

#endif
