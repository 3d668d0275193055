/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_DISASSEMBLER_H
#define KT_DISASSEMBLER_H

#include <capstone/capstone.h>

/* This thread's, with details on; or 0. */
csh kt_disassembler(cs_arch arch, cs_mode mode);

#endif
