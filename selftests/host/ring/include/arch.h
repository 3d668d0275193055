/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SHIM_ARCH_H
#define SHIM_ARCH_H

/* These tests interrupt a writer at every step. */
#define ARCH_MASKS_HITS	0

#endif
