// SPDX-License-Identifier: GPL-2.0-only
/*
 * cost ROUNDS CALLS [BPF_OBJECT PROGRAM]
 *
 * Print the nanoseconds of one getppid() in the best round. With a BPF program,
 * attach it first, and print after the time how many events it recorded.
 */
#include <err.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
#include <bpf/libbpf.h>

static long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000L + time.tv_nsec;
}

static long measure(long rounds, long calls)
{
	long best = LONG_MAX;

	while (rounds--) {
		long start, time;

		/* Let the scheduler's tick, and whatever else is due, go first. */
		usleep(1);
		start = now();
		for (long i = 0; i < calls; i++)
			getppid();
		time = now() - start;
		if (time < best)
			best = time;
	}
	return (best + calls / 2) / calls;
}

static int ignore_event(void *context, void *data, size_t size)
{
	return 0;
}

static struct ring_buffer *attach(const char *path, const char *name)
{
	struct bpf_object *object = bpf_object__open(path);
	struct bpf_program *program, *chosen;
	struct ring_buffer *ring;

	if (!object)
		err(1, "%s", path);
	chosen = bpf_object__find_program_by_name(object, name);
	bpf_object__for_each_program(program, object)
		bpf_program__set_autoload(program, program == chosen);
	if (!chosen || bpf_object__load(object) || !bpf_program__attach(chosen))
		err(1, "cannot start %s", name);
	ring = ring_buffer__new(bpf_object__find_map_fd_by_name(object, "events"), ignore_event,
				NULL, NULL);
	if (!ring)
		err(1, "cannot map the ring");
	ring_buffer__consume(ring);
	return ring;
}

int main(int argc, char **argv)
{
	struct ring_buffer *ring = NULL;
	long rounds, calls;

	if (argc != 3 && argc != 5)
		errx(2, "usage: cost ROUNDS CALLS [BPF_OBJECT PROGRAM]");
	rounds = strtol(argv[1], NULL, 0);
	calls = strtol(argv[2], NULL, 0);
	if (rounds < 1 || calls < 1)
		errx(2, "ROUNDS and CALLS must be positive");
	if (argc == 5)
		ring = attach(argv[3], argv[4]);
	printf("%ld", measure(rounds, calls));
	if (ring)
		printf(" %d", ring_buffer__consume(ring));
	printf("\n");
	return 0;
}
