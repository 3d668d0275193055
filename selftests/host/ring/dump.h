/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RING_TEST_DUMP_H
#define RING_TEST_DUMP_H

#include "record.h"

#define MAX_SUBBUFS	4

struct dump {
	struct record records[(MAX_SUBBUFS + 1) * PACKET_RECORDS];
	unsigned int count;
};

void dump_read(const struct ktrace_ring *image, struct dump *dump);

#endif
