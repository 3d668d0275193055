// SPDX-License-Identifier: GPL-2.0-only
/* traced COUNT: give LTTng-UST that many numbered events, and be killed. */
#include <signal.h>
#include <stdlib.h>
#include <lttng/tracef.h>

int main(int argc, char **argv)
{
	long count = argc == 2 ? strtol(argv[1], NULL, 10) : 0;

	for (long number = 1; number <= count; number++)
		lttng_ust_tracef("number %ld", number);
	return raise(SIGKILL);
}
