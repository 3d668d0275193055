// SPDX-License-Identifier: GPL-2.0-only
/*
 * bpf_rival OBJECT PROGRAM FUNCTION
 *
 * Attach a program of bench/rivals.bpf.c to a function, and print "ready". After
 * a line of input, detach it, and print how many events it recorded.
 */
#include <err.h>
#include <stdio.h>
#include <bpf/libbpf.h>

static int ignore_event(void *context, void *data, size_t size)
{
	return 0;
}

int main(int argc, char **argv)
{
	struct bpf_program *program, *chosen;
	struct bpf_object *object;
	struct ring_buffer *ring;
	struct bpf_link *link;
	bool kprobe;

	if (argc != 4)
		errx(2, "usage: bpf_rival OBJECT PROGRAM FUNCTION");
	object = bpf_object__open(argv[1]);
	chosen = object ? bpf_object__find_program_by_name(object, argv[2]) : NULL;
	if (!chosen)
		err(1, "%s of %s", argv[2], argv[1]);
	bpf_object__for_each_program(program, object)
		bpf_program__set_autoload(program, program == chosen);
	kprobe = bpf_program__type(chosen) == BPF_PROG_TYPE_KPROBE;
	if ((!kprobe && bpf_program__set_attach_target(chosen, 0, argv[3])) ||
	    bpf_object__load(object))
		err(1, "cannot load %s", argv[2]);
	ring = ring_buffer__new(bpf_object__find_map_fd_by_name(object, "events"), ignore_event,
				NULL, NULL);
	link = kprobe ? bpf_program__attach_kprobe(chosen, false, argv[3]) :
			bpf_program__attach(chosen);
	if (!ring || !link)
		err(1, "cannot attach %s", argv[2]);

	puts("ready");
	fflush(stdout);
	getchar();
	bpf_link__destroy(link);
	printf("%d\n", ring_buffer__consume(ring));
	return 0;
}
