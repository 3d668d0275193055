// SPDX-License-Identifier: GPL-2.0-only
/*
 * The parts from which the gallery of hangs is made. Write the name of one to /proc/ktrace_hangs.
 */
#include <linux/delay.h>
#include <linux/interrupt.h>
#include <linux/kthread.h>
#include <linux/mm.h>
#include <linux/mman.h>
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/proc_fs.h>
#include <linux/uaccess.h>

#define __target	__attribute__((__noipa__))
/* Keep the caller's frame, which a tail call would drop. */
#define keep_frame()	barrier()

/* QEMU's device "edu" raises a level interrupt until that is acknowledged. */
#define EDU_VENDOR	0x1234
#define EDU_DEVICE	0x11e8
#define EDU_RAISE	0x60

static bool in_guest;
module_param(in_guest, bool, 0400);
MODULE_PARM_DESC(in_guest, "Must be set, to say that this machine may be wedged");

static DEFINE_MUTEX(config_mutex);
static DECLARE_RWSEM(table_rwsem);
static DEFINE_SPINLOCK(rx_lock);
static DEFINE_SPINLOCK(tx_lock);
static DECLARE_COMPLETION(firmware_ready);
DEFINE_STATIC_SRCU(handlers_srcu);
static struct workqueue_struct *ordered;

static __target void await_firmware(void)
{
	wait_for_completion(&firmware_ready);
	keep_frame();
}

static __target void poll_ready_bit(void)
{
	while (READ_ONCE(in_guest))
		cpu_relax();
}

static __target void change_config(void)
{
	mutex_lock(&config_mutex);
	mutex_unlock(&config_mutex);
	keep_frame();
}

static __target void forget_to_unlock(void)
{
	mutex_lock(&config_mutex);
	keep_frame();
}

static __target void oops_under_lock(void)
{
	mutex_lock(&config_mutex);
	*(int *)(unsigned long)!READ_ONCE(in_guest) = 0;
}

/* On a busy host, a second CPU may calibrate its delay loop a thousand times too short. */
static __always_inline void spin_ms(unsigned int ms)
{
	u64 end = ktime_get_ns() + ms * NSEC_PER_MSEC;

	while (ktime_get_ns() < end)
		mdelay(1);
}

static __target void spin_under_lock(void)
{
	mutex_lock(&config_mutex);
	preempt_disable();
	spin_ms(300);
	preempt_enable();
	cond_resched();
	mutex_unlock(&config_mutex);
}

static __target void reload_config(struct work_struct *unused)
{
	change_config();
	keep_frame();
}

static __target void update_stats(struct work_struct *unused)
{
}

static __target void flush_under_lock(void)
{
	static DECLARE_WORK(first, reload_config);
	static DECLARE_WORK(second, update_stats);

	mutex_lock(&config_mutex);
	queue_work(ordered, &first);
	queue_work(ordered, &second);
	flush_work(&second);
	mutex_unlock(&config_mutex);
}

static __target void retire_table(struct work_struct *unused)
{
	synchronize_rcu();
	keep_frame();
}

static __target void retire_under_lock(void)
{
	static DECLARE_WORK(work, retire_table);

	mutex_lock(&config_mutex);
	queue_work(ordered, &work);
	flush_workqueue(ordered);
	mutex_unlock(&config_mutex);
}

static __target void leak_rcu(void)
{
	rcu_read_lock();
}

static __target void wait_for_readers(void)
{
	synchronize_rcu();
	keep_frame();
}

static __target void receive(void)
{
	spin_lock(&rx_lock);
	spin_ms(1000);
	spin_lock(&tx_lock);
	spin_unlock(&tx_lock);
	spin_unlock(&rx_lock);
}

static __target void transmit(void)
{
	spin_lock(&tx_lock);
	spin_ms(1000);
	spin_lock(&rx_lock);
	spin_unlock(&rx_lock);
	spin_unlock(&tx_lock);
}

static __target void rx_timeout(struct timer_list *unused)
{
	spin_lock(&rx_lock);
	spin_unlock(&rx_lock);
	keep_frame();
}

static __target void lock_without_bh(void)
{
	static struct timer_list timer;

	timer_setup(&timer, rx_timeout, TIMER_PINNED);
	spin_lock(&rx_lock);
	mod_timer(&timer, jiffies + 2);
	poll_ready_bit();
	spin_unlock(&rx_lock);
}

static __target void delete_under_lock(void)
{
	static DEFINE_TIMER(timer, rx_timeout);

	spin_lock_bh(&rx_lock);
	timer.expires = jiffies + 2;
	add_timer_on(&timer, 0);
	spin_ms(500);
	timer_delete_sync(&timer);
	spin_unlock_bh(&rx_lock);
}

static __target void copy_under_mmap_lock(void)
{
	unsigned long fresh =
		vm_mmap(NULL, 0, PAGE_SIZE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, 0);

	mmap_read_lock(current->mm);
	while (!rwsem_is_contended(&current->mm->mmap_lock))
		msleep(100);
	put_user(1, (int __user *)fresh);
	mmap_read_unlock(current->mm);
}

static __target void read_handlers(void)
{
	int index = srcu_read_lock(&handlers_srcu);

	await_firmware();
	srcu_read_unlock(&handlers_srcu, index);
}

static __target void remove_handler(void)
{
	synchronize_srcu(&handlers_srcu);
	keep_frame();
}

static __target void poll_forever(void)
{
	preempt_disable();
	poll_ready_bit();
	preempt_enable();
}

static __target void poll_with_interrupts_off(void)
{
	local_irq_disable();
	poll_ready_bit();
	local_irq_enable();
}

static __target void call_everyone(void)
{
	kick_all_cpus_sync();
	keep_frame();
}

static __target void fault_in_page(void)
{
	struct mm_struct *mm = current->mm;

	mmap_read_lock(mm);
	await_firmware();
	mmap_read_unlock(mm);
}

static __target void read_table_slowly(void)
{
	down_read(&table_rwsem);
	await_firmware();
	up_read(&table_rwsem);
	keep_frame();
}

static __target void read_then_write_table(void)
{
	down_read(&table_rwsem);
	up_read(&table_rwsem);
	down_write(&table_rwsem);
	up_write(&table_rwsem);
	keep_frame();
}

static int link_thread(void *unused)
{
	await_firmware();
	return 0;
}

static __target void stop_thread(void)
{
	struct task_struct *thread = kthread_run(link_thread, NULL, "link-monitor-of-port-%d", 12);

	msleep(100);
	kthread_stop(thread);
	keep_frame();
}

static irqreturn_t edu_interrupt(int irq, void *unused)
{
	return IRQ_HANDLED;
}

static __target void raise_interrupt(void)
{
	struct pci_dev *device = pci_get_device(EDU_VENDOR, EDU_DEVICE, NULL);

	if (device && !pci_enable_device(device) &&
	    !request_irq(device->irq, edu_interrupt, IRQF_SHARED, "edu", device) &&
	    !irq_set_affinity_hint(device->irq, cpumask_of(0)))
		writel(1, pci_iomap(device, 0, 0) + EDU_RAISE);
}

#define PART(name)	{ #name, name }

static const struct {
	const char *name;
	void (*run)(void);
} parts[] = {
	PART(await_firmware),	 PART(change_config),
	PART(forget_to_unlock),	 PART(oops_under_lock),
	PART(spin_under_lock),	 PART(flush_under_lock),
	PART(retire_under_lock), PART(leak_rcu),
	PART(wait_for_readers),	 PART(receive),
	PART(transmit),		 PART(lock_without_bh),
	PART(poll_forever),	 PART(poll_with_interrupts_off),
	PART(call_everyone),	 PART(fault_in_page),
	PART(read_table_slowly), PART(read_then_write_table),
	PART(stop_thread),	 PART(raise_interrupt),
	PART(delete_under_lock), PART(copy_under_mmap_lock), PART(read_handlers),
	PART(remove_handler),
};

/* This is no parameter, as the writers of those all take one lock. */
static ssize_t run_part(struct file *file, const char __user *from, size_t size, loff_t *at)
{
	char text[32] = "";

	if (size >= sizeof(text) || copy_from_user(text, from, size))
		return -EINVAL;
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		if (sysfs_streq(text, parts[i].name)) {
			parts[i].run();
			return size;
		}
	}
	return -EINVAL;
}

static int __init hangs_init(void)
{
	static const struct proc_ops ops = { .proc_write = run_part };

	if (!in_guest)
		return -EPERM;
	ordered = alloc_ordered_workqueue("port_events", 0);
	return ordered && proc_create(KBUILD_MODNAME, 0200, NULL, &ops) ? 0 : -ENOMEM;
}
module_init(hangs_init);

MODULE_DESCRIPTION("Planted hangs, for ktrace's gallery");
MODULE_LICENSE("GPL");
