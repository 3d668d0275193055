/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_SNAPSHOT_H
#define KT_SNAPSHOT_H

#include <stdint.h>

/* Copy a ring that is in use, up to what is published. Returns an image for g_free(). */
void *kt_snapshot_ring(const void *ring, uint64_t size);

#endif
