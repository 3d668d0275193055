/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RING_TEST_RACE_H
#define RING_TEST_RACE_H

#include "record.h"

u64 race(u64 nr_subbufs, enum ktrace_mode mode, unsigned int rounds);

#endif
