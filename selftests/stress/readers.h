/* SPDX-License-Identifier: GPL-2.0-only */
/* The ways to get events out of a buffer and into a ledger. */
#ifndef STRESS_READERS_H
#define STRESS_READERS_H

#include "ledger.h"

/* The buffers whose one probe stays on all run are called this and something. */
#define STEADY		"steady-"

void read_once(struct ledger *ledger, const char *buffer);

/* Returns once it is attached. It ends at SIGINT, or with its buffer. */
pid_t start_follower(struct ledger *ledger, const char *buffer);
void end_follower(pid_t follower);
void kill_follower(struct ledger *ledger, pid_t follower);

/* Long enough for its rings to fill. */
void pause_follower(pid_t follower);

/* Of one buffer, or with NULL of all. */
void check_snapshot(const char *buffer);

#endif
