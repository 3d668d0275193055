/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A CPU that writes and reads one ring, and can be interrupted or die at each
 * step. A program is a string of these:
 *
 *   w  write a small event		f  flush
 *   m  a medium one			g  put what is held, then get
 *   b  one that fills a packet		p  put
 *   +  the clock goes on by just under what a short record spans
 *   >  it jumps by more than 2^32 ns
 *   -  it steps back a little
 *   <  it steps back by more than 2^32 ns
 *
 * The reader's three do nothing while the reader itself is interrupted.
 */
#ifndef RING_TEST_MACHINE_H
#define RING_TEST_MACHINE_H

#include "record.h"

/* How often each thing happened, so that a test can tell that it did. */
struct machine_counts {
	u64 steps, dumps, shorts, longs, overwritten, discarded;
	unsigned int max_depth;
};

extern struct machine_counts machine_counts;

/* Called at each step, with the count of writes and reads under way. May call machine_run(). */
typedef void machine_interrupt_t(unsigned int depth);

void machine_start(u64 nr_subbufs, enum ktrace_mode mode, machine_interrupt_t *interrupt);
void machine_watch(bool on);
void machine_run(const char *program);
void machine_stop(void);

#endif
