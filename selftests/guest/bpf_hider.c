// SPDX-License-Identifier: GPL-2.0-only
/*
 * bpf_hider EVENT_ID TIMES: attach a program that returns 0, as bpftrace's do, and rename
 * this task.
 */
#include <bpf/bpf.h>
#include <err.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	static const struct bpf_insn code[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K }, { .code = BPF_JMP | BPF_EXIT },
	};
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT, .size = sizeof(attr) };
	int event, program;

	if (argc != 3)
		errx(2, "usage: bpf_hider EVENT_ID TIMES");
	attr.config = strtoul(argv[1], NULL, 10);
	program = bpf_prog_load(BPF_PROG_TYPE_TRACEPOINT, NULL, "GPL", code, 2, NULL);
	event = syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0);
	if (program < 0 || event < 0 || ioctl(event, PERF_EVENT_IOC_SET_BPF, program))
		err(1, "cannot attach");
	for (long left = strtol(argv[2], NULL, 10); left; left--)
		prctl(PR_SET_NAME, "hidden");
	return 0;
}
