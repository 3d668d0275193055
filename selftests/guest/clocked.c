// SPDX-License-Identifier: GPL-2.0-only
/*
 * Call getpgid with readings of CLOCK_MONOTONIC and of the wall clock as its
 * arguments. The time of each call thus lies between its own and the next one's.
 */
#include <stdint.h>
#include <time.h>
#include <unistd.h>
#include <sys/syscall.h>

#define CALLS	500

static int64_t now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

int main(void)
{
	int i;

	for (i = 0; i < CALLS; i++) {
		/* Around an anchor's life, and once for longer than a record's 32 bits reach. */
		if (i % 50 == 1)
			usleep(i == 251 ? 4400000 : i);
		syscall(SYS_getpgid, now(CLOCK_MONOTONIC), now(CLOCK_REALTIME));
	}
	return 0;
}
