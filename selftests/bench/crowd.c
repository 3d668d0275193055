// SPDX-License-Identifier: GPL-2.0-only
/* crowd N: leave N tasks behind, in all the states that a program can reach by itself. */
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

#define THREADS	7

static int never[2];

static void *wait_somehow(void *how)
{
	static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
	char byte;

	switch ((long)how % 4) {
	case 0:
		return (void *)read(never[0], &byte, 1);
	case 1:
		return (void *)(long)poll(NULL, 0, -1);
	case 2:
		return (void *)(long)sleep(100000);
	default:
		for (;;)
			pthread_mutex_lock(&mutex);
	}
}

/* Ten tasks: this, its threads, a zombie, and a child for which it waits uninterruptibly. */
static void family(bool stopped)
{
	pthread_attr_t small;
	pthread_t thread;

	if (!fork())
		_exit(0);
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 65536);
	for (long i = 0; i < THREADS; i++)
		if (pthread_create(&thread, &small, wait_somehow, (void *)i))
			abort();
	if (stopped ? !fork() : !vfork())
		pause();
	raise(SIGSTOP);
	_exit(1);
}

int main(int argc, char **argv)
{
	if (argc != 2 || pipe(never))
		return 2;
	for (int i = 0; i < atoi(argv[1]) / (THREADS + 3); i++)
		if (!fork())
			family(i % 5 == 0);
	return 0;
}
