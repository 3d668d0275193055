/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the sampler of vital signs and its readers agree on. A sample is the text of a mark:
 *
 *   version=1 total=2012340 available=1530112 busy=3 inflight:vda=2 slab:dentry=20480
 *
 * A key is a sign, and for some signs a colon and what it is of. A reader passes over a sign that
 * it does not know. stopped=1 says that the sampler was ended on purpose. Shares, rates and
 * latencies are of the time since that buffer's last sample.
 *
 *   KiB           total, available, anon, cache, dirty, shmem, slab, reclaimable, vmalloc, stacks,
 *                 pagetables, percpu, hugetlb, other, swap; and in some samples the largest
 *                 slab:CACHE, process:COMM:PID and cgroup:PATH
 *   percent       psi_cpu, psi_memory, psi_io, busy, system, irqtime, steal, kernel:CPU
 *   counts        runnable, iowaiting, done:DISK, inflight:DISK; silent:CPU is 1 if that CPU was
 *                 not idle and had no tick
 *   a second      irqs, irq:NUMBER:NAME
 *   microseconds  latency:DISK
 */
#ifndef KT_BLACKBOX_VITALS_H
#define KT_BLACKBOX_VITALS_H

#include <libktrace/blackbox.h>

#define KT_VITALS_VERSION	1
#define KT_VITALS_PROBE		"vitals"
/* One has a sample of each second, and the other one of each minute. */
#define KT_SECONDS_BUFFER	KTRACE_BLACKBOX "vitals"
#define KT_MINUTES_BUFFER	KTRACE_BLACKBOX "vitals-day"

/* So that the preset's buffers hold ten minutes and a day. */
#define KT_MAX_SECOND_SAMPLE	800
#define KT_MAX_MINUTE_SAMPLE	1300

#endif
