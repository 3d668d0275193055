// SPDX-License-Identifier: GPL-2.0-only
/* /dev/ktrace: map a buffer's rings, and serve those who read them. */
#include <linux/capability.h>
#include <linux/cpu.h>
#include <linux/fs.h>
#include <linux/ktime.h>
#include <linux/miscdevice.h>
#include <linux/nospec.h>
#include <linux/poll.h>
#include <linux/security.h>
#include <linux/slab.h>
#include <ktrace/device.h>

#include "buffer.h"
#include "compat/compat.h"
#include "device.h"
#include "freeze.h"
#include "lock.h"
#include "persist/region.h"
#include "tree.h"

/* A write takes microseconds, unless its CPU has been taken away. */
#define SETTLE_TRIES	1000

struct reader {
	struct buffer *buffer;	/* set once */
	u32 flags;		/* likewise: KTRACE_ATTACH_*, if it has no buffer */
	u64 *settled;		/* with KTRACE_ATTACH_READ: by CPU, the position last given */
	struct tree *scope;	/* set once */
	unsigned int news;	/* freeze_news(), when it last asked */
};

static struct buffer *reader_buffer(const struct file *file)
{
	struct reader *reader = file->private_data;

	/* Pairs with the release in reader_attach(). */
	return smp_load_acquire(&reader->buffer);
}

static size_t buffer_image_size(const struct buffer *buffer)
{
	const struct ktrace_buffer_entry *entry = buffer->entry;

	return ring_image_size(entry->subbuf_size, entry->size / entry->subbuf_size);
}

/* The rings hold whatever kernel memory the probes fetched. */
static int check_permission(void)
{
	if (!capable(CAP_SYS_ADMIN) || !capable(CAP_SYSLOG))
		return -EPERM;
	return security_locked_down(LOCKDOWN_KPROBES);
}

static bool buffer_discards(const struct buffer *buffer)
{
	return buffer->entry->mode == KTRACE_MODE_DISCARD;
}

static int attach_to_none(struct reader *reader, u32 flags)
{
	if (flags != KTRACE_ATTACH_REGION &&
	    (flags & ~KTRACE_ATTACH_THAWS) != KTRACE_ATTACH_FREEZES)
		return -EINVAL;
	reader->news = freeze_news();
	WRITE_ONCE(reader->flags, flags);
	if (flags & KTRACE_ATTACH_THAWS)
		freeze_count_watcher(1);
	return 0;
}

static int reader_attach(struct reader *reader, struct ktrace_attach_request *request)
{
	struct buffer *buffer = buffer_by_id(request->buffer);

	if (reader->buffer || reader->flags)
		return -EINVAL;
	if (request->flags & ~KTRACE_ATTACH_READ)
		return request->buffer ? -EINVAL : attach_to_none(reader, request->flags);
	if (!buffer)
		return -ENOENT;
	if (request->flags) {
		if (buffer->nr_readers && buffer_discards(buffer))
			return -EBUSY;
		if (buffer_use(buffer, NULL))
			return -ENOMEM;
		reader->settled = kcalloc(nr_cpu_ids, sizeof(*reader->settled), GFP_KERNEL);
		if (!reader->settled)
			return -ENOMEM;
		buffer->nr_readers++;
		buffer_set_state(buffer, KTRACE_BUFFER_READER);
	}
	request->image_size = buffer_image_size(buffer);
	request->nr_cpus = nr_cpu_ids;
	request->pid = current->tgid;
	kref_get(&buffer->ref);
	/* Pairs with the acquire in reader_buffer(). */
	smp_store_release(&reader->buffer, buffer);
	return 0;
}

/* Whoever is handed an open file gets the buffer that it is attached to, and no choice. */
static long ioctl_attach(struct file *file, void __user *arg)
{
	struct ktrace_attach_request request;
	int err = check_permission();

	if (err)
		return err;
	if (copy_from_user(&request, arg, sizeof(request)))
		return -EFAULT;
	mutex_lock(&ktrace_lock);
	err = reader_attach(file->private_data, &request);
	mutex_unlock(&ktrace_lock);
	if (!err && copy_to_user(arg, &request, sizeof(request)))
		return -EFAULT;
	return err;
}

static void do_flush(void *ring)
{
	ring_flush(ring, ktime_get_mono_fast_ns());
}

static void do_get(void *ring)
{
	ring_get(ring);
}

/* A ring changes only on its own CPU. One that is offline has no writer. */
static void on_ring_cpu(struct ring *ring, unsigned int cpu, smp_call_func_t func)
{
	cpus_read_lock();
	if (smp_call_function_single(cpu, func, ring, true))
		func(ring);
	cpus_read_unlock();
}

static int consume(struct ring *ring, unsigned int cmd, struct ktrace_ring_request *request)
{
	switch (cmd) {
	case KTRACE_IOC_FLUSH:
		if (!ring_flushed(ring))
			on_ring_cpu(ring, request->cpu, do_flush);
		request->position = round_down(READ_ONCE(ring->image->produced), ring->subbuf_size);
		return 0;
	case KTRACE_IOC_GET:
		if (!ring_held(ring) && ring_readable(ring))
			on_ring_cpu(ring, request->cpu, do_get);
		if (!ring_held(ring))
			return -EAGAIN;
		request->position = ring->image->held;
		request->offset = (void *)ring_held(ring) - (void *)ring->image;
		return 0;
	default:
		if (!ring_held(ring))
			return -EINVAL;
		ring_put(ring);
		return 0;
	}
}

static void settle(struct reader *reader, struct ring *ring, struct ktrace_ring_request *request)
{
	unsigned int tries = SETTLE_TRIES;

	while (!ring_settled(ring, &request->position) && --tries)
		cpu_relax();
	request->stalled = !tries;
	WRITE_ONCE(reader->settled[request->cpu], request->position);
}

static void move_bookmark(struct ktrace_bookmark *mark, const struct ktrace_bookmark *to)
{
	mark->events = max(mark->events, to->events);
	mark->discarded = max(mark->discarded, to->discarded);
	mark->time = max(mark->time, to->time);
}

static long ioctl_ring(struct file *file, unsigned int cmd, void __user *arg)
{
	struct reader *reader = file->private_data;
	struct buffer *buffer = reader_buffer(file);
	struct ktrace_ring_request request;
	struct buffer_cpu *local;
	int err = 0;

	if (!buffer || !reader->settled)
		return -EBADFD;
	if (copy_from_user(&request, arg, sizeof(request)))
		return -EFAULT;
	local = request.cpu < nr_cpu_ids ? buffer_cpu(buffer, request.cpu) : NULL;
	if (!local)
		return -ENXIO;

	mutex_lock(&buffer->read_lock);
	if (cmd == KTRACE_IOC_SETTLE)
		settle(reader, &local->ring, &request);
	else if (cmd == KTRACE_IOC_TAKE)
		move_bookmark(&local->taken, &request.taken);
	else
		err = buffer_discards(buffer) ? consume(&local->ring, cmd, &request) : -EOPNOTSUPP;
	request.taken = local->taken;
	mutex_unlock(&buffer->read_lock);
	if (err)
		return err;
	request.generation = READ_ONCE(ktrace_catalog->generation);
	return copy_to_user(arg, &request, sizeof(request)) ? -EFAULT : 0;
}

static long ioctl_scope(struct reader *reader, unsigned long pid)
{
	struct tree *tree = ERR_PTR(-EBUSY);
	int err = check_permission();

	if (err)
		return err;
	mutex_lock(&ktrace_lock);
	if (!reader->scope)
		tree = tree_get(min_t(unsigned long, pid, INT_MAX), true, NULL);
	if (!IS_ERR(tree)) {
		/* Pairs with the acquire in ioctl_in_scope(). */
		smp_store_release(&reader->scope, tree);
	}
	mutex_unlock(&ktrace_lock);
	return PTR_ERR_OR_ZERO(tree);
}

static long ioctl_in_scope(struct reader *reader, struct ktrace_scope_request __user *arg)
{
	/* Pairs with the release in ioctl_scope(). */
	const struct tree *tree = smp_load_acquire(&reader->scope);
	u64 pid;

	if (!tree)
		return -EBADFD;
	if (get_user(pid, &arg->pid))
		return -EFAULT;
	if (pid >= PID_MAX_LIMIT)
		return -EINVAL;
	pid = array_index_nospec(pid, PID_MAX_LIMIT);
	return put_user(test_bit(pid, tree->members) ? READ_ONCE(tree->since) : 0, &arg->since);
}

static bool reader_has_news(const struct reader *reader, unsigned int news)
{
	return news != READ_ONCE(reader->news) || freeze_pending();
}

static long ioctl_news(struct reader *reader)
{
	unsigned int news = freeze_news();
	u32 flags = READ_ONCE(reader->flags);
	bool any = reader_has_news(reader, news);

	if (!(flags & KTRACE_ATTACH_FREEZES))
		return -EBADFD;
	WRITE_ONCE(reader->news, news);
	if (flags & KTRACE_ATTACH_THAWS)
		freeze_watcher_is_back();
	return any;
}

static long device_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	switch (cmd) {
	case KTRACE_IOC_ATTACH:
		return ioctl_attach(file, (void __user *)arg);
	case KTRACE_IOC_FLUSH:
	case KTRACE_IOC_GET:
	case KTRACE_IOC_PUT:
	case KTRACE_IOC_SETTLE:
	case KTRACE_IOC_TAKE:
		return ioctl_ring(file, cmd, (void __user *)arg);
	case KTRACE_IOC_SCOPE:
		return ioctl_scope(file->private_data, arg);
	case KTRACE_IOC_IN_SCOPE:
		return ioctl_in_scope(file->private_data, (void __user *)arg);
	case KTRACE_IOC_NEWS:
		return ioctl_news(file->private_data);
	default:
		return -ENOTTY;
	}
}

static int device_mmap(struct file *file, struct vm_area_struct *vma)
{
	const struct reader *reader = file->private_data;
	struct buffer *buffer = reader_buffer(file);
	unsigned long ring_pages, cpu, first;
	struct buffer_cpu *local;

	if (!buffer && READ_ONCE(reader->flags) != KTRACE_ATTACH_REGION)
		return -EBADFD;
	if (vma->vm_flags & VM_WRITE)
		return -EPERM;
	/* The mapping holds the file, the file the buffer and the module. */
	compat_forbid_writing(vma);
	if (!buffer)
		return region_mmap(vma->vm_pgoff, vma);

	ring_pages = buffer_image_size(buffer) / PAGE_SIZE;
	cpu = vma->vm_pgoff / ring_pages;
	first = vma->vm_pgoff % ring_pages;
	local = cpu < nr_cpu_ids ? buffer_cpu(buffer, cpu) : NULL;
	if (!local)
		return -ENXIO;
	if (vma_pages(vma) > ring_pages - first)
		return -EINVAL;
	return buffer->memory->mmap(&local->image.area, first, vma);
}

/* For a follower: has a packet been closed since it last looked? */
static bool reader_has_packet(const struct reader *reader, const struct ring *ring,
			      unsigned int cpu)
{
	if (!ring->overwrite || !reader->settled)
		return ring_readable(ring);
	return round_down(READ_ONCE(ring->published), ring->subbuf_size) >
	       READ_ONCE(reader->settled[cpu]);
}

static __poll_t device_poll(struct file *file, poll_table *table)
{
	const struct reader *reader = file->private_data;
	struct buffer *buffer = reader_buffer(file);
	__poll_t events;
	unsigned int cpu;

	if (READ_ONCE(reader->flags) & KTRACE_ATTACH_FREEZES) {
		poll_wait(file, &freeze_waiters, table);
		return reader_has_news(reader, freeze_news()) ? EPOLLPRI : 0;
	}
	if (!buffer)
		return EPOLLERR;
	poll_wait(file, &buffer->readers, table);
	/* Either we see a packet, or its writer sees this in buffer_wake(). */
	smp_store_mb(buffer->polled, 1);
	events = READ_ONCE(buffer->destroyed) ? EPOLLHUP : 0;
	for_each_possible_cpu(cpu) {
		struct buffer_cpu *local = buffer_cpu(buffer, cpu);

		if (local && reader_has_packet(reader, &local->ring, cpu))
			return events | EPOLLIN | EPOLLRDNORM;
	}
	return events;
}

static int device_open(struct inode *inode, struct file *file)
{
	int err = check_permission();

	if (err)
		return err;
	file->private_data = kzalloc(sizeof(struct reader), GFP_KERNEL);
	return file->private_data ? nonseekable_open(inode, file) : -ENOMEM;
}

/* A packet that is still held stays so, for the next consumer to get. */
static int device_release(struct inode *inode, struct file *file)
{
	struct reader *reader = file->private_data;

	mutex_lock(&ktrace_lock);
	tree_put(reader->scope);
	if (reader->settled && !--reader->buffer->nr_readers)
		buffer_clear_state(reader->buffer, KTRACE_BUFFER_READER);
	if (reader->flags & KTRACE_ATTACH_THAWS)
		freeze_count_watcher(-1);
	mutex_unlock(&ktrace_lock);
	kfree(reader->settled);
	if (reader->buffer)
		buffer_put(reader->buffer);
	kfree(reader);
	return 0;
}

static const struct file_operations device_fops = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.mmap = device_mmap,
	.poll = device_poll,
};

/* The kernel's list of misc devices leads a reader of dumps to the anchor. */
static struct {
	struct miscdevice misc;
	struct ktrace_anchor anchor;
} device = {
	.misc = { .minor = MISC_DYNAMIC_MINOR, .name = "ktrace", .fops = &device_fops,
		  .mode = 0600 },
};

static_assert(sizeof(device) - offsetof(struct miscdevice, list) <= KTRACE_ANCHOR_REACH);

int ktrace_device_init(void)
{
	device.anchor.catalog = catalog_address();
	ktrace_write_magic(device.anchor.magic, KTRACE_ANCHOR_MAGIC_INVERTED);
	return misc_register(&device.misc);
}

void ktrace_device_exit(void)
{
	misc_deregister(&device.misc);
}
