// SPDX-License-Identifier: GPL-2.0-only
/*
 * While a persistent buffer exists, keep in the region all that the next boot needs to read
 * it, and write that back from the caches: every WRITE_BACK_MS, and when the boot ends.
 */
#include <linux/kmsg_dump.h>
#include <linux/suspend.h>

#include "compat/compat.h"
#include "error.h"
#include "lock.h"
#include "log.h"
#include "mirror.h"
#include "persist.h"
#include "rings.h"

#define WRITE_BACK_MS	200

static unsigned int nr_buffers, nr_kallsyms;
static struct ktrace_block *boot;	/* set while there are buffers */
static enum ktrace_ending ending = KTRACE_ENDING_RESET;

static void gather_boot_state(struct ktrace_boot_state *state)
{
	*state = (struct ktrace_boot_state) {
		.ending = READ_ONCE(ending),
		.unsaved = READ_ONCE(mirror_unsaved),
		.real_offset = READ_ONCE(ktrace_catalog->real_offset),
		.panic = ktrace_catalog->panic,
		.clocks = catalog_clocks(),
	};
}

static void update_boot(struct ktrace_block *block)
{
	struct ktrace_boot_state state;

	/* A worker that has read the old ending must not have the last word. */
	do {
		gather_boot_state(&state);
		block_set_state(block, &state);
		/* Pairs with the smp_store_mb() in finish(). */
		smp_mb();
	} while (state.ending != READ_ONCE(ending));
}

static void write_back(struct work_struct *work)
{
	rings_write_back();
	log_copy(false);
	update_boot(boot);
	queue_delayed_work(system_dfl_wq, to_delayed_work(work), msecs_to_jiffies(WRITE_BACK_MS));
}

static DECLARE_DELAYED_WORK(write_back_work, write_back);

/* The boot is ending. If we are @alone, the other CPUs have been stopped. */
static void finish(enum ktrace_ending how, bool alone)
{
	struct ktrace_block *block;

	preempt_disable();
	/* Pairs with the release in start(). */
	block = smp_load_acquire(&boot);
	if (block) {
		/* Pairs with the smp_mb() in update_boot(). */
		smp_store_mb(ending,
			     READ_ONCE(ending) == KTRACE_ENDING_PANIC ? KTRACE_ENDING_PANIC : how);
		update_boot(block);
		log_copy(alone);
		rings_write_back_last();
		mirror_update(NULL);
	}
	preempt_enable();
}

void persist_panic(void)
{
	finish(KTRACE_ENDING_PANIC, false);
	rings_copy_for_dump();
}

/*
 * Reboot notifiers would be too early: a machine that hangs in device_shutdown() has not
 * shut down cleanly. KMSG_DUMP_SHUTDOWN comes after that, and KMSG_DUMP_EMERG at sysrq-b.
 */
static void on_kmsg_dump(struct kmsg_dumper *dumper, COMPAT_DUMP_DETAIL detail)
{
	enum kmsg_dump_reason reason = compat_dump_reason(detail);

	if (reason == KMSG_DUMP_PANIC)
		finish(KTRACE_ENDING_PANIC, true);
	else
		finish(reason == KMSG_DUMP_SHUTDOWN ? KTRACE_ENDING_SHUTDOWN : KTRACE_ENDING_RESET,
		       false);
}

static struct kmsg_dumper dumper = { .dump = on_kmsg_dump, .max_reason = KMSG_DUMP_MAX };

/* The image would lack memmap='s memory, and the rings would resume with noise for tables. */
static int on_power_event(struct notifier_block *block, unsigned long event, void *unused)
{
	if (event != PM_HIBERNATION_PREPARE || region.named || !READ_ONCE(boot))
		return NOTIFY_DONE;
	pr_err("ktrace: cannot hibernate with a persistent buffer in memmap= memory\n");
	return notifier_from_errno(-EBUSY);
}

static struct notifier_block power_notifier = { .notifier_call = on_power_event };

static int start(void)
{
	struct ktrace_catalog header = *ktrace_catalog;
	struct ktrace_boot_state state;
	struct ktrace_block *block;

	memset(header.magic, 0, sizeof(header.magic));
	gather_boot_state(&state);
	block = region_add_block(KTRACE_BLOCK_BOOT, &header, sizeof(header), &state, sizeof(state));
	if (!block || log_start())
		return -ENOMEM;
	mirror_start();
	/* Pairs with the acquire in finish(). */
	smp_store_release(&boot, block);
	queue_delayed_work(system_dfl_wq, &write_back_work, 0);
	return 0;
}

static int persist_get(struct netlink_ext_ack *extack)
{
	int err = 0;

	if (!nr_buffers) {
		err = region_claim(extack);
		if (err)
			return err;
		err = start();
	}
	if (err)
		region_release();
	else
		nr_buffers++;
	return err;
}

static void persist_put(void)
{
	if (--nr_buffers)
		return;
	cancel_delayed_work_sync(&write_back_work);
	WRITE_ONCE(boot, NULL);
	log_stop();
	synchronize_hits();
	mirror_stop();
	region_release();
	nr_kallsyms = 0;
}

const struct memory_ops persistent_memory = {
	.has_room = region_has_room,
	.alloc_area = rings_alloc_area,
	.free_area = rings_free_area,
	.phys_address = rings_phys_address,
	.mmap = rings_mmap,
	.get = persist_get,
	.put = persist_put,
	.ring_ready = rings_ring_ready,
};

int persist_add_kallsyms(u32 number, const void *data, size_t size, struct netlink_ext_ack *extack)
{
	if (!nr_buffers)
		return refuse(extack, -ENOENT, "there is no persistent buffer");
	if (number != nr_kallsyms)
		return 0;
	if (!region_add_block(KTRACE_BLOCK_KALLSYMS, data, size, NULL, 0))
		return refuse(extack, -ENOSPC,
			      "that leaves the region no room for the kernel's symbols");
	nr_kallsyms++;
	return 0;
}

void persist_describe(struct ktrace_region *description)
{
	region_describe(description);
	description->nr_kallsyms = nr_kallsyms;
}

int persist_init(void)
{
	int err;

	if (!region.size)
		return 0;
	err = log_init();
	if (err)
		return err;
	kmsg_dump_register(&dumper);
	register_pm_notifier(&power_notifier);
	return 0;
}

void persist_exit(void)
{
	if (!region.size)
		return;
	unregister_pm_notifier(&power_notifier);
	kmsg_dump_unregister(&dumper);
	log_exit();
}
