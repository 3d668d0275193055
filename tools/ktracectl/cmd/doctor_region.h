/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACECTL_DOCTOR_REGION_H
#define KTRACECTL_DOCTOR_REGION_H

#include <stdbool.h>

/* What to add to this machine's kernel command line, for g_free(). */
char *region_remedy(void);

/* How to keep the firmware from wiping RAM after a reset; NULL if it was not asked to. */
const char *region_wipe_remedy(bool stub_asks);

#endif
