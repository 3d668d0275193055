// SPDX-License-Identifier: GPL-2.0-only
#include <linux/rculist.h>

#include "freeze.h"
#include "lock.h"
#include "notice.h"
#include "persist/mirror.h"

DECLARE_WAIT_QUEUE_HEAD(freeze_waiters);
static struct notice frozen_notice;

void freeze_buffer(struct buffer *buffer, enum ktrace_cause cause, u32 probe)
{
	if (ktime_get_mono_fast_ns() < READ_ONCE(buffer->holdoff_until[cause]) ||
	    !buffer_set_state(buffer, KTRACE_BUFFER_FROZEN))
		return;
	catalog_mark(&buffer->entry->frozen, cause, probe);
	mirror_update(&buffer->entry->entry);
	notice_raise(&frozen_notice);
}

/* Is any buffer frozen? */
bool freeze_pending(void)
{
	struct buffer *buffer;
	bool found = false;

	rcu_read_lock();
	list_for_each_entry_rcu(buffer, &ktrace_buffers, list)
		found |= !!READ_ONCE(buffer->entry->frozen.cause);
	rcu_read_unlock();
	return found;
}

static void log_freeze(struct buffer *buffer)
{
	const struct ktrace_marker *marker = &buffer->entry->frozen;
	/* Pairs with the release in catalog_mark(). */
	u32 cause = smp_load_acquire(&marker->cause);

	if (!cause || marker->time == buffer->logged_freeze)
		return;
	buffer->logged_freeze = marker->time;
	pr_notice_ratelimited("ktrace: buffer %s is frozen: %s on CPU %u, in thread %u\n",
			      buffer->entry->name, ktrace_cause_name(cause), marker->cpu,
			      marker->tid);
}

void freeze_announce(void)
{
	struct buffer *buffer;

	list_for_each_entry(buffer, &ktrace_buffers, list)
		log_freeze(buffer);
	if (freeze_pending())
		wake_up_interruptible(&freeze_waiters);
}

/* For @holdoff_ms, the cause of this freeze will not freeze the buffer again. */
void freeze_thaw(struct buffer *buffer, u32 holdoff_ms)
{
	u32 cause = READ_ONCE(buffer->entry->frozen.cause);

	/* A freeze whose marker is not written yet counts as coming after this. */
	if (!cause)
		return;
	log_freeze(buffer);
	WRITE_ONCE(buffer->holdoff_until[cause],
		   holdoff_ms ? ktime_get_ns() + holdoff_ms * NSEC_PER_MSEC : 0);
	WRITE_ONCE(buffer->entry->frozen.cause, KTRACE_CAUSE_NONE);
	buffer_clear_state(buffer, KTRACE_BUFFER_FROZEN);
	mirror_update(&buffer->entry->entry);
}

static void frozen_work(struct work_struct *work)
{
	mutex_lock(&ktrace_lock);
	freeze_announce();
	mutex_unlock(&ktrace_lock);
}

int freeze_init(void)
{
	notice_init(&frozen_notice, frozen_work);
	return 0;
}

void freeze_exit(void)
{
	notice_exit(&frozen_notice);
}
