/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_KMOD_PROBE_H
#define KTRACE_KMOD_PROBE_H

#include <linux/kprobes.h>
#include <linux/tracepoint.h>
#include <ktrace/netlink.h>

#include "buffer.h"

struct text;

/*
 * A handler sees the registers and an array of words: the registers again, a
 * tracepoint's arguments, or a struct return_words. A fetch that is just one of
 * those words is "plain", and a probe with only such fetches takes a short cut.
 */
struct hit {
	const void *words;
	struct pt_regs *regs;
};

struct return_words {
	/* From the entry to the return, these hold what the duration is worked out from. */
	union {
		u64 duration;
		u64 start;
	};
	union {
		u64 retval;
		u64 scale;	/* as ktrace_clock_scale; 0 if start is in nanoseconds */
	};
	u64 args[];
};

/* How to store a plain fetch: see write_plain(). */
struct plain_store {
	u32 word;
	u32 at;
	u16 shift;
	u16 rotate;
};

/* A struct ktrace_test of a plain fetch, ready to run. */
struct plain_test {
	u64 base;
	u64 mask;
	u64 span;
	u64 word;
	/* A later test, the probe's first one to accept, or NULL to reject. */
	const struct plain_test *on_match, *on_mismatch;
};

struct probe {
	/* What a hit reads. */
	struct hlist_node site;			/* in ktrace_entry_sites */
	unsigned long address;			/* where it is, or last was, placed */
	struct ktrace_counters *rows;
	struct buffer *buffer;
	struct buffer_cpu * __percpu *cpus;	/* the buffer's */
	const u64 *buffer_state;
	struct plain_test *plain_tests;		/* if the whole filter is plain */
	struct plain_store *plain_stores;	/* last fetch first */
	const struct plain_store *plain_end;
	u64 record_id;
	u32 plain_size;
	bool plain;				/* no need for hit_general() */
	bool bare;				/* no filter, nor values unless it returns */
	bool early_filter;			/* the filter reads no memory */
	u8 nr_args;				/* to save for the return */
	u8 nr_recorded;				/* fetches that are not hidden */
	u32 string_room;			/* bytes that all strings may take */
	struct ktrace_probe_entry *entry;
	kprobe_pre_handler_t take_slot;		/* kretprobes' own, behind hit_before_call() */
	bool trapped_in_nmi;			/* since the last upkeep */

	/* The rest is under ktrace_lock. */
	struct list_head list;			/* all probes (also RCU), or the retired */
	struct list_head batch;
	struct hlist_node by_name;
	bool enabled;				/* what the user wants */
	bool placed;
	bool armed;
	bool use_ftrace;
	u64 missed_before;			/* while it was armed earlier */
	u64 retired;
	struct tracepoint *tracepoint;
	const struct text *text;		/* where it is placed; NULL in vmlinux */
	struct kretprobe rp;			/* only rp.kp if no return; unused if no kp.addr */
};

struct probe_config {
	const char *name, *module, *symbol;
	struct buffer *buffer;
	unsigned long address;
	u32 offset, flags, max_active;
	const void *fetches, *tests, *text;	/* not aligned */
	unsigned int nr_fetches, nr_tests, text_size;
};

/* probe.c: the life of a probe. All but the last two need ktrace_lock. */
int probe_add(const struct probe_config *config, struct netlink_ext_ack *extack);
struct probe *probe_by_id(u32 id);
int probes_enable(struct list_head *batch, struct netlink_ext_ack *extack);
void probes_disable(struct list_head *batch);
void probes_delete(struct list_head *batch);
void probes_collect(void);
void probes_disable_unsafe(void);
void probes_module_coming(const char *name);
void probes_text_going(const struct text *text);
void probe_report(const struct ktrace_probe_entry *entry, struct ktrace_probe_entry *copy);
void probes_count_missed(void);
void probes_exit(void);

/*
 * attach.c: kprobes and tracepoints. A probe is placed, which checks and claims
 * its address, and then armed. A batch is linked through probe->batch; each call
 * skips those of it that it does not concern.
 */
int attach_place(struct probe *probe, unsigned long address, struct netlink_ext_ack *extack);
void attach_unplace(struct list_head *batch);
int attach_arm(struct list_head *batch);
void attach_disarm(struct list_head *batch);
enum ktrace_attach attach_kind(const struct probe *probe);
bool attach_stays_trap(struct probe *probe);
u64 attach_missed(const struct probe *probe);

/* Unregistering kprobes waits for RCU, once for this many. */
#define UNREGISTER_BATCH	1024

/* judge.c */
int judge_init(void);
void judge_exit(void);
bool judge_kprobes_armed(void);
unsigned long judge_symbol_address(const char *name);
int judge_ftrace_sites(const char * const *symbols, unsigned long *sites, unsigned int count);

/* These need ktrace_lock. */
enum ktrace_verdict judge_unregistered(unsigned long address);
enum ktrace_verdict judge_registered(struct kprobe *kp);
int judge_addresses(const void *addresses, u8 *verdicts, unsigned int count);
unsigned long judge_approved_site(unsigned long address);
void judge_forget(void);
bool judge_return_recurses(unsigned long address, const char *name);
bool judge_ftrace_alive(void);

/* entry.c: one ftrace_ops for all function entries. */
#define ENTRY_HASH_BITS	15
extern struct hlist_head ktrace_entry_sites[1 << ENTRY_HASH_BITS];

static __always_inline struct hlist_head *entry_bucket(unsigned long address)
{
	/* Functions start 16 bytes apart, and their places are spread well enough. */
	return &ktrace_entry_sites[(address >> 4) % ARRAY_SIZE(ktrace_entry_sites)];
}

/* The ftrace site of a function that next to never runs. */
extern unsigned long ktrace_quiet_site;

int entry_init(void);
void entry_exit(void);
int entry_arm(struct list_head *batch);
void entry_disarm(struct list_head *batch);

/* hit.c: the handlers. */
int hits_init(void);
void hits_exit(void);
void hits_synchronize(void);
void hit_ftrace(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
		struct ftrace_regs *fregs);
int hit_kprobe(struct kprobe *kp, struct pt_regs *regs);
int hit_before_call(struct kprobe *kp, struct pt_regs *regs);
int hit_call(struct kretprobe_instance *call, struct pt_regs *regs);
int hit_return(struct kretprobe_instance *call, struct pt_regs *regs);
void hit_tracepoint(void *data, u64 a0, u64 a1, u64 a2, u64 a3, u64 a4);

/* The most that a record needs before its payload. */
#define RECORD_OVERHEAD	(sizeof(struct ktrace_long_header) + sizeof(u32) + KTRACE_COMM_LEN)

/* fetch.c */
int fetch_compile(struct probe *probe, struct netlink_ext_ack *extack);
int fetch_word(const struct probe *probe, const struct ktrace_fetch *fetch);
u64 fetch_direct(const struct probe *probe, const struct ktrace_fetch *fetch,
		 const struct hit *hit);
size_t fetch_all(const struct probe *probe, const struct hit *hit, u8 *payload, size_t used,
		 u16 *offsets);

/* filter.c */
int filter_compile(struct probe *probe, struct netlink_ext_ack *extack);
bool filter_run(const struct probe *probe, const struct hit *hit, const u8 *payload,
		const u16 *offsets);

static __always_inline bool filter_run_plain(const struct plain_test *first, const void *words)
{
	const struct plain_test *test = first;

	do {
		u64 value = *(const u64 *)(words + test->word);

		test = ((value - test->base) & test->mask) <= test->span ? test->on_match :
									  test->on_mismatch;
		if (!test)
			return false;
	} while (test != first);
	return true;
}

#endif
