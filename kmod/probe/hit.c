// SPDX-License-Identifier: GPL-2.0-only
/* The parts of a hit that are not inlined. hit.h has the whole path. */
#include "freeze.h"
#include "hit.h"
#include "tree.h"

/* Count the hit and return false if the buffer's state or a limit keeps it out. */
bool hit_admit(const struct probe *probe, struct ktrace_counters *row)
{
	const struct tree *scope = READ_ONCE(probe->buffer->scope);
	u64 state = READ_ONCE(probe->buffer->entry->state);

	if (state & BUFFER_HALTED ||
	    (state & KTRACE_BUFFER_OOPS && READ_ONCE(ktrace_oops_task) == current)) {
		count(row, stopped);
		return false;
	}
	if ((current->tgid == READ_ONCE(probe->buffer->hidden_tgid) &&
	     guard_context() == KTRACE_CONTEXT_TASK) || (scope && !tree_has_current(scope))) {
		count(row, filtered);
		return false;
	}
	return cost_admits((struct probe *)probe);
}

void hit_act(const struct probe *probe)
{
	if (probe->actions & PROBE_ACT_FREEZE)
		freeze_buffer(probe->buffer, KTRACE_CAUSE_PROBE, probe->entry->entry.id);
}

/* An outermost hit that has been counted. Time it, with no interrupt to stretch it. */
bool hit_measured(const struct probe *probe, const void *words, struct pt_regs *regs)
{
	struct ktrace_counters *row = this_row(probe);
	u64 start, end, after;
	unsigned long flags;
	bool passed;

	raw_local_irq_save(flags);
	start = ktime_get_mono_fast_ns();
	if (probe_is_timed(probe))
		passed = hit_dispatch(probe, words, regs, row, true);
	else
		passed = hit_dispatch(probe, words, regs, row, false);
	end = ktime_get_mono_fast_ns();
	/* One reading of the clock is part of the time between the other two. */
	after = ktime_get_mono_fast_ns();
	cost_charge((struct probe *)probe, max_t(s64, end - start - (after - end), 0), after);
	raw_local_irq_restore(flags);
	return passed;
}

bool hit_nested(const struct probe *probe, const void *words, struct pt_regs *regs,
		unsigned int trapped)
{
	struct ktrace_counters *row = count_hit(probe);
	unsigned int outer = guard_read();
	bool passed;

	if (!guard_enter_nested(outer, trapped)) {
		count(row, recursion);
		return false;
	}
	passed = hit_run(probe, words, regs, row, outer & GUARD_DEPTH, PAYLOAD_READY, false);
	guard_leave(outer);
	return passed;
}
