// SPDX-License-Identifier: GPL-2.0-only
#include <linux/cpumask.h>

#include "compat/compat.h"
#include "notice.h"

static void queue_now(struct irq_work *irq_work)
{
	mod_delayed_work(system_dfl_wq, &container_of(irq_work, struct notice, irq_work)->work, 0);
}

void notice_init(struct notice *notice, work_func_t func)
{
	init_irq_work(&notice->irq_work, queue_now);
	INIT_DELAYED_WORK(&notice->work, func);
}

/*
 * With preemption off. A CPU that is going down would keep the irq_work until it is back,
 * and one in a hard lockup never runs it. So upkeep() runs each notice's work too.
 */
void notice_raise(struct notice *notice)
{
	if (cpu_active(raw_smp_processor_id()))
		irq_work_queue(&notice->irq_work);
}

void notice_repeat(struct notice *notice, unsigned long delay)
{
	queue_delayed_work(system_dfl_wq, &notice->work, delay);
}

void notice_exit(struct notice *notice)
{
	irq_work_sync(&notice->irq_work);
	cancel_delayed_work_sync(&notice->work);
}
