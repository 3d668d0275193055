/* SPDX-License-Identifier: GPL-2.0-only */
/* The reports of KASAN and KFENCE. */
#ifndef KT_VERDICT_SANITIZER_H
#define KT_VERDICT_SANITIZER_H

#include "inquiry.h"

/* Has one of them caught a use after free, a double free or an access out of bounds? */
bool kt_is_caught_misuse(const struct kt_inquiry *inquiry, const struct kt_complaint *complaint);

/* Say which access was caught, and who allocated and freed the object. */
void kt_tell_caught_misuse(struct kt_finding *finding, const struct kt_complaint *complaint);

#endif
