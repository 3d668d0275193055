// SPDX-License-Identifier: GPL-2.0-only
/*
 * numbered FIRST LAST [CPU...]
 *
 * On each CPU (0 and 1 unless given), all at once, call the kernel's
 * mem_lseek() with the offsets CPU * 10^9 + FIRST to CPU * 10^9 + LAST.
 * Hardly any other program seeks in /proc/self/mem.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#define STREAM		1000000000L
#define MAX_CPUS	10

static pthread_barrier_t ready;
static long first, last;

static void *work(void *argument)
{
	long cpu = strtol(argument, NULL, 0);
	int fd = open("/proc/self/mem", O_RDONLY);
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (fd < 0 || sched_setaffinity(0, sizeof(set), &set))
		err(1, "cannot run on CPU %ld", cpu);
	pthread_barrier_wait(&ready);
	for (long count = first; count <= last; count++)
		if (lseek(fd, cpu * STREAM + count, SEEK_SET) < 0)
			err(1, "lseek");
	close(fd);
	return NULL;
}

int main(int argc, char **argv)
{
	static const char * const both[] = { "0", "1" };
	char **cpus = argc > 3 ? argv + 3 : (char **)both;
	int nr_cpus = argc > 3 ? argc - 3 : 2;
	pthread_t threads[MAX_CPUS];

	if (argc < 3 || nr_cpus > MAX_CPUS)
		errx(2, "usage: numbered FIRST LAST [CPU...]");
	first = strtol(argv[1], NULL, 0);
	last = strtol(argv[2], NULL, 0);
	pthread_barrier_init(&ready, NULL, nr_cpus);
	for (int i = 1; i < nr_cpus; i++)
		if (pthread_create(&threads[i], NULL, work, cpus[i]))
			errx(1, "cannot start a thread");
	/* The first CPU's events have the process's id as their tid. */
	work(cpus[0]);
	for (int i = 1; i < nr_cpus; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
