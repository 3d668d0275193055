// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keep the end of the kernel's log in the region, a block for each record.
 *
 * A machine that hangs calls no kmsg dumper, so records are copied as they are made. The
 * tracepoint printk:console comes before a record is whole, and on 6.1 warns in an NMI. So
 * hook what vprintk_emit() calls once it has stored one, whichever of those are not inlined.
 */
#include <linux/ftrace.h>
#include <linux/kmsg_dump.h>
#include <linux/sched/clock.h>
#include <linux/sizes.h>

#include "ftrace_site.h"
#include "log.h"
#include "region.h"

#define LOG_SIZE	SZ_64K

static const char * const hooked[] = {
	"console_trylock", "console_unlock", "defer_console_output", "wake_up_klogd",
	"__wake_up_klogd", "vprintk_store",
};

static void *area;
static unsigned long busy;

/* These belong to whoever is busy. */
static struct kmsg_dump_iter records;
static size_t next;
static u64 serial;
static char line[SZ_2K];

static void append(void *base, size_t length)
{
	struct block_spec spec = { KTRACE_BLOCK_LOG, sizeof(struct ktrace_log_block) + length };
	struct ktrace_log_block *record;
	struct ktrace_block *block;

	spec.size = block_size(spec.constant_size, 0);
	if (next + spec.size > LOG_SIZE) {
		if (next < LOG_SIZE)
			block_wipe(base + next, LOG_SIZE - next);
		next = 0;
	}
	block = base + next;
	block_wipe(block, spec.size);
	record = (void *)(block + 1);
	record->serial = serial++;
	record->time = local_clock();
	memcpy(record->text, line, length);
	block_publish(block, region_address(block), &spec, NULL);
	next += spec.size;
}

/* Returns false if there is none, or somebody else is at it. */
static bool copy_record(void *base, bool alone)
{
	bool found = false;
	size_t length;

	preempt_disable_notrace();
	if (base && (!test_and_set_bit_lock(0, &busy) || alone)) {
		found = kmsg_dump_get_line(&records, false, line, sizeof(line), &length);
		if (found)
			append(base, length);
		clear_bit_unlock(0, &busy);
	}
	preempt_enable_notrace();
	return found;
}

void log_copy(bool alone)
{
	unsigned int most = LOG_SIZE / KTRACE_BLOCK_ALIGN;

	/* Pairs with the release in log_start(). */
	while (most-- && copy_record(smp_load_acquire(&area), alone))
		;
}

static void on_printk(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
		      struct ftrace_regs *fregs)
{
	preempt_disable_notrace();
	log_copy(false);
	preempt_enable_notrace();
}

static struct ftrace_ops printk_ops = { .func = on_printk, .flags = FTRACE_OPS_FL_PERMANENT };

int log_start(void)
{
	void *base = region_alloc(LOG_SIZE, KTRACE_BLOCK_ALIGN);

	if (!base)
		return -ENOMEM;
	next = 0;
	kmsg_dump_rewind(&records);
	while (copy_record(base, false))
		cond_resched();
	/* Pairs with the acquire in log_copy(). */
	smp_store_release(&area, base);
	return 0;
}

void log_stop(void)
{
	WRITE_ONCE(area, NULL);
}

int log_init(void)
{
	unsigned long sites[ARRAY_SIZE(hooked)];
	int err = ftrace_sites_by_name(hooked, sites, ARRAY_SIZE(hooked));

	return err ?: ftrace_hook_sites(&printk_ops, sites, ARRAY_SIZE(sites));
}

void log_exit(void)
{
	ftrace_unhook_sites(&printk_ops);
}
