// SPDX-License-Identifier: GPL-2.0-only
/* The name of asm/unaligned.h from 6.12 on. */
#include <linux/unaligned.h>
