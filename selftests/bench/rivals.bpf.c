// SPDX-License-Identifier: GPL-2.0-only
/* The least that a BPF tracer does for an event. */
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

struct event {
	__u64 time;
	__u32 id;
	__u32 tid;
};

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 4 << 20);
} events SEC(".maps");

static __always_inline void fill(struct event *event)
{
	event->time = bpf_ktime_get_ns();
	event->id = 1;
	event->tid = bpf_get_current_pid_tgid();
}

static __always_inline int record(void)
{
	struct event *event = bpf_ringbuf_reserve(&events, sizeof(*event), 0);

	if (!event)
		return 0;
	fill(event);
	bpf_ringbuf_submit(event, BPF_RB_NO_WAKEUP);
	return 0;
}

SEC("kprobe/__task_pid_nr_ns")
int kprobe(void *context)
{
	return record();
}

SEC("fentry/__task_pid_nr_ns")
int fentry(void *context)
{
	return record();
}

SEC("fexit/__task_pid_nr_ns")
int fexit(void *context)
{
	return record();
}

/* As deep as a system call's stack needs and no deeper, since the rest is zeroed. */
struct stack_event {
	struct event event;
	__u64 frames[8];
};

SEC("kprobe/__task_pid_nr_ns")
int stack(void *context)
{
	struct stack_event *with = bpf_ringbuf_reserve(&events, sizeof(*with), 0);

	if (!with)
		return 0;
	fill(&with->event);
	bpf_get_stack(context, with->frames, sizeof(with->frames), 0);
	bpf_ringbuf_submit(with, BPF_RB_NO_WAKEUP);
	return 0;
}

char program_license[] SEC("license") = "GPL";
