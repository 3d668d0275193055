/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SHIM_LINUX_MM_H
#define SHIM_LINUX_MM_H

#ifndef PAGE_SIZE
#define PAGE_SIZE		4096UL
#endif
#define DIV_ROUND_UP(n, d)	(((n) + (d) - 1) / (d))

#endif
