/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_X86_PROLOGUE_H
#define KT_X86_PROLOGUE_H

#include "orc.h"

/* Guess the rule at @address from the code before it in its @function. */
bool kt_orc_from_prologue(const struct kt_space *space, uint64_t function, uint64_t address,
			  struct kt_orc *orc);
/* Does a direct call of @function end at @address? */
bool kt_returns_from(const struct kt_space *space, uint64_t address, uint64_t function);

#endif
