// SPDX-License-Identifier: GPL-2.0-only
/* The parts of a hit that are not inlined. hit.h has the whole path. */
#include "hit.h"

/* Count the hit and return false if the buffer's state keeps it out. */
bool hit_state_allows(const struct probe *probe, struct ktrace_counters *row)
{
	u64 state = READ_ONCE(*probe->buffer_state);

	if (state & (KTRACE_BUFFER_STOPPED | KTRACE_BUFFER_FROZEN | KTRACE_BUFFER_PANIC) ||
	    (state & KTRACE_BUFFER_OOPS && READ_ONCE(ktrace_oops_task) == current)) {
		count(row, stopped);
		return false;
	}
	if (current->tgid == READ_ONCE(probe->buffer->hidden_tgid) && !guard_origin(guard_read()) &&
	    !in_serving_softirq()) {
		count(row, filtered);
		return false;
	}
	return true;
}

void hit_act(const struct probe *probe)
{
	if (probe->actions & PROBE_ACT_FREEZE)
		buffer_freeze(probe->buffer, KTRACE_CAUSE_PROBE, probe->entry->entry.id);
}

void hit_nested(const struct probe *probe, const void *words, struct pt_regs *regs,
		unsigned int trapped)
{
	struct ktrace_counters *row = count_hit(probe);
	unsigned int outer = guard_read();

	if (!guard_enter_nested(outer, trapped)) {
		count(row, recursion);
		return;
	}
	hit_run(probe, words, regs, row, outer & GUARD_DEPTH, PAYLOAD_READY, false);
	guard_leave(outer);
}
