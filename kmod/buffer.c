// SPDX-License-Identifier: GPL-2.0-only
/* A buffer is a name, a state, and a ring for each CPU that has been online. */
#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/ctype.h>
#include <linux/rculist.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "buffer.h"
#include "error.h"
#include "lock.h"

#define BUFFER_MAX_BUFFERS	64

LIST_HEAD(ktrace_buffers);
struct task_struct *ktrace_oops_task;

/* Destroyed, but still attached to files. */
static LIST_HEAD(lingering);
static unsigned int nr_buffers;
static enum cpuhp_state hotplug_state;

/* Returns false if @flag was set already. */
bool buffer_set_state(struct buffer *buffer, u64 flag)
{
	return !test_and_set_bit(__ffs64(flag), (unsigned long *)&buffer->entry->state);
}

void buffer_clear_state(struct buffer *buffer, u64 flag)
{
	clear_bit_unlock(__ffs64(flag), (unsigned long *)&buffer->entry->state);
}

/*
 * The writer may hold any lock, the scheduler's too, so an interrupt does it.
 * Once for each poll, or probes on the way of a wake-up could cause the next.
 */
void buffer_wake(struct buffer_cpu *local)
{
	struct buffer *buffer = local->buffer;

	/*
	 * A CPU on its way down or up would keep the work until it is back. On RT that
	 * starts while it is still online. The exchange pairs with device_poll().
	 */
	if (READ_ONCE(buffer->entry->state) & KTRACE_BUFFER_READER &&
	    cpu_active(raw_smp_processor_id()) && xchg(&buffer->polled, 0))
		irq_work_queue(&local->wakeup);
}

static void buffer_wakeup(struct irq_work *work)
{
	wake_up_interruptible(&container_of(work, struct buffer_cpu, wakeup)->buffer->readers);
}

/* The time of the oldest event that @cpu's ring may hold, or 0 if it has none. */
u64 buffer_oldest(struct buffer *buffer, unsigned int cpu)
{
	struct buffer_cpu *local = buffer_cpu(buffer, cpu);
	u64 oldest;

	if (!local)
		return 0;
	mutex_lock(&buffer->read_lock);
	oldest = ring_oldest(&local->ring);
	mutex_unlock(&buffer->read_lock);
	return oldest;
}

struct ktrace_episode *buffer_add_span(struct buffer *buffer, struct ktrace_episode span)
{
	u64 whole_since = 0;
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		const struct buffer_cpu *local = buffer_cpu(buffer, cpu);

		if (local && READ_ONCE(local->ring.image->overwritten))
			whole_since = max(whole_since, buffer_oldest(buffer, cpu));
	}
	return journal_add_span(&buffer->journal, span, whole_since);
}

static int buffer_add_cpu(struct buffer *buffer, unsigned int cpu)
{
	const struct ktrace_buffer_entry *entry = buffer->entry;
	u64 nr_subbufs = entry->size / entry->subbuf_size;
	u64 *addresses = catalog_rows(&entry->entry);
	struct ktrace_ring *header;
	struct buffer_cpu *local;

	if (buffer_cpu(buffer, cpu))
		return 0;
	if (!buffer->memory->has_room(entry->size))
		return -ENOMEM;
	local = kvzalloc_node(sizeof(*local) + nr_subbufs * sizeof(struct ring_note),
			      GFP_KERNEL | __GFP_RETRY_MAYFAIL | __GFP_NOWARN, cpu_to_node(cpu));
	if (!local)
		return -ENOMEM;
	if (image_alloc(&local->image, buffer->memory,
			ring_image_size(entry->subbuf_size, nr_subbufs), cpu_to_node(cpu))) {
		kvfree(local);
		return -ENOMEM;
	}
	local->buffer = buffer;
	local->clock = per_cpu_ptr(&clock_anchors, cpu);
	init_irq_work(&local->wakeup, buffer_wakeup);

	header = local->image.area.base;
	header->buffer = entry->entry.id;
	header->cpu = cpu;
	image_describe(&local->image, &header->image, entry->entry.session, KTRACE_RING_VERSION,
		       sizeof(*header));
	ring_init(&local->ring, header, (struct ring_note *)(local + 1), entry->subbuf_size,
		  nr_subbufs, entry->mode);

	WRITE_ONCE(addresses[cpu], image_address(&local->image));
	if (buffer->memory->ring_ready)
		buffer->memory->ring_ready(&local->image.area, &local->ring, &addresses[cpu]);
	/* Pairs with the acquire in buffer_cpu(). */
	smp_store_release(per_cpu_ptr(buffer->cpus, cpu), local);
	return 0;
}

/* A CPU comes up even without its ring. Its hits then count as dropped. */
static int buffer_prepare_cpu(unsigned int cpu, struct hlist_node *node)
{
	struct buffer *buffer = container_of(node, struct buffer, hotplug);

	if (buffer_add_cpu(buffer, cpu))
		pr_warn("ktrace: no memory for CPU %u's ring of buffer %s\n", cpu,
			buffer->entry->name);
	return 0;
}

/* Needs ktrace_lock. */
static void buffer_free(struct buffer *buffer)
{
	unsigned int cpu;

	catalog_free(buffer->journal.entry);
	if (buffer->entry)
		catalog_withdraw(&buffer->entry->entry);
	for_each_possible_cpu(cpu) {
		struct buffer_cpu *local = buffer->cpus ? buffer_cpu(buffer, cpu) : NULL;

		if (!local)
			continue;
		irq_work_sync(&local->wakeup);
		image_free(&local->image);
		kvfree(local);
	}
	catalog_free(buffer->entry);
	if (buffer->memory->put)
		buffer->memory->put();
	free_percpu(buffer->cpus);
	kfree(buffer);
}

static void buffer_release(struct kref *ref)
{
	struct buffer *buffer = container_of(ref, struct buffer, ref);

	list_del(&buffer->list);
	buffer_free(buffer);
}

void buffer_put(struct buffer *buffer)
{
	mutex_lock(&ktrace_lock);
	kref_put(&buffer->ref, buffer_release);
	mutex_unlock(&ktrace_lock);
}

struct buffer *buffer_by_name(const char *name)
{
	struct buffer *buffer;

	list_for_each_entry(buffer, &ktrace_buffers, list)
		if (!strcmp(buffer->entry->name, name))
			return buffer;
	return NULL;
}

static struct buffer *buffer_find(struct list_head *list, u32 id)
{
	struct buffer *buffer;

	list_for_each_entry(buffer, list, list)
		if (buffer->entry->entry.id == id)
			return buffer;
	return NULL;
}

struct buffer *buffer_by_id(u32 id)
{
	return buffer_find(&ktrace_buffers, id);
}

/* Also finds one that was destroyed, while a reader can still drain it. */
struct buffer *buffer_readable_by_id(u32 id)
{
	return buffer_by_id(id) ?: buffer_find(&lingering, id);
}

static bool buffer_name_valid(const char *name)
{
	const char *c;

	for (c = name; *c; c++)
		if (!isascii(*c) || !(isalnum(*c) || *c == '_' || *c == '-'))
			return false;
	return *name && *name != '-';
}

static unsigned int buffer_nr_rings(const struct buffer_config *config)
{
	return config->state & KTRACE_BUFFER_MARKS_ONLY ? 1 : num_online_cpus();
}

static int buffer_check(const struct buffer_config *config, u64 size, u32 subbuf_size,
			struct netlink_ext_ack *extack)
{
	if (!buffer_name_valid(config->name))
		return refuse(extack, -EINVAL, "a buffer's name has letters, digits, '_' and '-'");
	if (buffer_by_name(config->name))
		return refuse(extack, -EEXIST, "a buffer of that name exists");
	if (nr_buffers == BUFFER_MAX_BUFFERS)
		return refuse(extack, -ENOSPC, "there can be at most 64 buffers");
	if (!is_power_of_2(size) || !is_power_of_2(subbuf_size))
		return refuse(extack, -EINVAL, "sizes must be powers of two");
	if (subbuf_size < SZ_4K || subbuf_size > SZ_16M)
		return refuse(extack, -EINVAL, "a sub-buffer's size must be from 4K to 16M");
	if (size < 2ULL * subbuf_size)
		return refuse(extack, -EINVAL, "the size must be at least two sub-buffers");
	if (size > SZ_2G)
		return refuse(extack, -E2BIG, "too large: the size can be at most 2G for each CPU");
	/* A consumer would change the ring from another CPU than its writer's. */
	if (config->state & KTRACE_BUFFER_MARKS_ONLY && config->mode != KTRACE_MODE_OVERWRITE)
		return refuse(extack, -EINVAL, "a buffer that takes only marks must overwrite");
	if (config->memory->has_room((size + subbuf_size) * buffer_nr_rings(config)))
		return 0;
	if (config->state & KTRACE_BUFFER_PERSISTENT)
		return refuse(extack, -ENOMEM,
			      "too large for what is left of this boot's half of the region");
	return refuse(extack, -ENOMEM,
		      "too large: the rings would take over half of the available memory, or the last of it");
}

/* A persistent buffer leaves room for the probes and the symbols that come after it. */
static u64 buffer_default_size(const struct buffer_config *config)
{
	u64 size = BUFFER_DEFAULT_SIZE;

	while (config->state & KTRACE_BUFFER_PERSISTENT && size > SZ_16K &&
	       !config->memory->has_room(2 * size * buffer_nr_rings(config)))
		size /= 2;
	return max_t(u64, size, 2ULL * config->subbuf_size);
}

static int buffer_add_cpus(struct buffer *buffer)
{
	unsigned int cpu;
	int err;

	if (buffer_is_marks_only(buffer))
		return buffer_add_cpu(buffer, BUFFER_SHARED_CPU);
	if (!hlist_unhashed(&buffer->hotplug))
		return 0;
	/* First, so that no CPU can come online unseen. */
	err = cpuhp_state_add_instance_nocalls(hotplug_state, &buffer->hotplug);
	if (err)
		return err;
	cpus_read_lock();
	for_each_online_cpu(cpu) {
		err = buffer_add_cpu(buffer, cpu);
		if (err)
			break;
	}
	cpus_read_unlock();
	if (err) {
		cpuhp_state_remove_instance_nocalls(hotplug_state, &buffer->hotplug);
		INIT_HLIST_NODE(&buffer->hotplug);
	}
	return err;
}

/* It is about to get a probe, a mark or a reader, and so needs its rings. */
int buffer_use(struct buffer *buffer, struct netlink_ext_ack *extack)
{
	int err = buffer_add_cpus(buffer);

	return err ? refuse(extack, err, "too little memory for the buffer's rings") : 0;
}

static struct buffer *buffer_alloc(const struct memory_ops *memory)
{
	struct buffer *buffer = kzalloc(sizeof(*buffer), GFP_KERNEL);

	if (!buffer)
		return NULL;
	kref_init(&buffer->ref);
	mutex_init(&buffer->read_lock);
	init_waitqueue_head(&buffer->readers);
	buffer->memory = memory;
	return buffer;
}

int buffer_create(const struct buffer_config *config, struct netlink_ext_ack *extack)
{
	struct buffer *buffer = buffer_alloc(config->memory);
	struct ktrace_buffer_entry *entry;
	u32 subbuf_size;
	u64 size;
	int err;

	if (!buffer)
		return -ENOMEM;
	err = config->memory->get ? config->memory->get(extack) : 0;
	if (err) {
		kfree(buffer);
		return err;
	}
	size = config->size ?: buffer_default_size(config);
	subbuf_size = config->subbuf_size ?:
		      clamp_t(u64, size / 4, SZ_4K, BUFFER_DEFAULT_SUBBUF_SIZE);
	err = buffer_check(config, size, subbuf_size, extack);
	if (err)
		goto free;

	err = -ENOMEM;
	buffer->cpus = alloc_percpu(struct buffer_cpu *);
	entry = catalog_alloc(KTRACE_ENTRY_BUFFER, sizeof(*entry),
			      offsetof(struct ktrace_buffer_entry, name));
	buffer->entry = entry;
	if (!buffer->cpus || !entry)
		goto free;
	strscpy(entry->name, config->name, sizeof(entry->name));
	entry->size = size;
	entry->subbuf_size = subbuf_size;
	entry->mode = config->mode;
	entry->freeze_on = config->freeze_on;
	entry->state = config->state;

	err = catalog_publish(&entry->entry) ?:
	      journal_publish(&buffer->journal, entry->entry.id) ?:
	      (config->lazy ? 0 : buffer_add_cpus(buffer));
	if (err)
		goto free;
	list_add_tail_rcu(&buffer->list, &ktrace_buffers);
	nr_buffers++;
	return 0;
free:
	buffer_free(buffer);
	return err;
}

/* It must have no probes. Attached files keep its memory, and can drain it. */
void buffer_destroy(struct buffer *buffer)
{
	u64 *addresses = catalog_rows(&buffer->entry->entry);
	unsigned int cpu;

	list_del_rcu(&buffer->list);
	nr_buffers--;
	if (!hlist_unhashed(&buffer->hotplug))
		cpuhp_state_remove_instance_nocalls(hotplug_state, &buffer->hotplug);
	catalog_withdraw(&buffer->journal.entry->entry);
	catalog_withdraw(&buffer->entry->entry);
	for_each_possible_cpu(cpu)
		if (addresses[cpu])
			image_wipe_magic(&buffer_cpu(buffer, cpu)->image);
	WRITE_ONCE(buffer->destroyed, true);
	wake_up_interruptible(&buffer->readers);

	/* Trouble hooks walk the list. */
	synchronize_rcu();
	list_add(&buffer->list, &lingering);
	kref_put(&buffer->ref, buffer_release);
}

int buffers_init(void)
{
	int state = cpuhp_setup_state_multi(CPUHP_BP_PREPARE_DYN, "ktrace/buffer:prepare",
					    buffer_prepare_cpu, NULL);

	if (state < 0)
		return state;
	hotplug_state = state;
	return 0;
}

void buffers_exit(void)
{
	struct buffer *buffer, *next;

	mutex_lock(&ktrace_lock);
	list_for_each_entry_safe(buffer, next, &ktrace_buffers, list)
		buffer_destroy(buffer);
	mutex_unlock(&ktrace_lock);
	cpuhp_remove_multi_state(hotplug_state);
}
