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
	__uint(max_entries, 8 << 20);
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

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct user_namespace {
	int level;
};

struct uts_namespace {
	struct user_namespace *user_ns;
};

struct nsproxy {
	struct uts_namespace *uts_ns;
};

struct mm_struct {
	unsigned long arg_start;
};

struct task_struct {
	struct mm_struct *mm;
	int pid;
	unsigned int flags;
	char comm[16];
	struct nsproxy *nsproxy;
};

#pragma clang attribute pop

/* Record an event with @size bytes more, which @statement writes to "values". */
#define RECORD_WITH(size, statement) ({							\
	struct event *event = bpf_ringbuf_reserve(&events, sizeof(*event) + (size), 0);	\
											\
	if (event) {									\
		__u64 *values = (void *)(event + 1);					\
											\
		fill(event);								\
		statement;								\
		bpf_ringbuf_submit(event, BPF_RB_NO_WAKEUP);				\
	}										\
	0;										\
})

SEC("fentry/__task_pid_nr_ns")
int members(struct task_struct **task)
{
	return RECORD_WITH(16, (values[0] = (*task)->pid, values[1] = (*task)->flags));
}

SEC("fentry/__task_pid_nr_ns")
int chain(struct task_struct **task)
{
	return RECORD_WITH(8, *values = (*task)->nsproxy->uts_ns->user_ns->level);
}

SEC("fentry/__task_pid_nr_ns")
int kernel_string(struct task_struct **task)
{
	return RECORD_WITH(16, bpf_probe_read_kernel_str(values, 16, (*task)->comm));
}

SEC("fentry/__task_pid_nr_ns")
int user_string(void *context)
{
	const void *text = (void *)bpf_get_current_task_btf()->mm->arg_start;

	return RECORD_WITH(64, bpf_probe_read_user_str(values, 64, text));
}

/* The workload has 10 frames. */
SEC("fentry/__task_pid_nr_ns")
int user_stack(void *context)
{
	return RECORD_WITH(96, bpf_get_stack(context, values, 96, BPF_F_USER_STACK));
}

/* Only this can be read after the process has ended, as ktrace's can. */
SEC("fentry/__task_pid_nr_ns")
int user_build_ids(void *context)
{
	return RECORD_WITH(384, bpf_get_stack(context, values, 384,
					      BPF_F_USER_STACK | BPF_F_USER_BUILD_ID));
}

SEC("fentry/__task_pid_nr_ns")
int by_member(struct task_struct **task)
{
	return (*task)->pid == 2 ? record() : 0;
}

SEC("fentry/__task_pid_nr_ns")
int by_comm(void *context)
{
	/* "nginx" and its NUL. */
	return *(__u64 *)bpf_get_current_task_btf()->comm << 16 == 0x786e69676eULL << 16 ?
	       record() : 0;
}

SEC("raw_tp/sys_enter")
int tracepoint(__u64 *args)
{
	return RECORD_WITH(8, *values = args[1]);
}

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 2048);
	__type(key, __u32);
	__type(value, __u64);
} starts SEC(".maps");

SEC("fentry/__task_pid_nr_ns")
int timed_entry(void *context)
{
	__u32 tid = bpf_get_current_pid_tgid();
	__u64 now = bpf_ktime_get_ns();

	bpf_map_update_elem(&starts, &tid, &now, BPF_ANY);
	return 0;
}

/* It leaves the key in the map, as that costs less than deleting it. */
SEC("fexit/__task_pid_nr_ns")
int timed_exit(__u64 *args)
{
	__u32 tid = bpf_get_current_pid_tgid();
	const __u64 *start = bpf_map_lookup_elem(&starts, &tid);

	return start ? RECORD_WITH(16, (values[0] = args[3], values[1] = event->time - *start)) : 0;
}

char program_license[] SEC("license") = "GPL";
