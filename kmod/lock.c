// SPDX-License-Identifier: GPL-2.0-only
#include <linux/rcupdate.h>

#include "compat/compat.h"
#include "lock.h"

DEFINE_MUTEX(ktrace_lock);

/* Wait for the handlers under way. */
void synchronize_hits(void)
{
	synchronize_rcu_expedited();
	compat_synchronize_idle();
}
