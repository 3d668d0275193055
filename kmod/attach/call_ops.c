// SPDX-License-Identifier: GPL-2.0-only
// SPDX-License-Identifier: GPL-2.0-only
/* The kinds of probe that hook returns, or that ride on such a hook. */
#include "call.h"
#include "call_ops.h"
#include "error.h"
#include "fprobe.h"
#include "kprobe.h"
#include "probe/probes.h"
#include "site.h"

static int return_word(enum ktrace_source source, u64 operand)
{
	const int first = offsetof(struct call, duration);

	switch (source) {
	case KTRACE_SRC_ARGUMENT:
		return sizeof(struct call) + operand * sizeof(u64) - first;
	case KTRACE_SRC_RETVAL:
		return offsetof(struct call, retval) - first;
	case KTRACE_SRC_DURATION:
		return 0;
	default:
		return -1;
	}
}

#define SOURCES_EXIT	(BIT(KTRACE_SRC_RETVAL) | BIT(KTRACE_SRC_DURATION))

/* These two only say what a hit has. */
const struct attach_ops return_attach = {
	.fallback = &FIRST_RETURN_HOOK,
	.sources = SOURCES_COMMON | SOURCES_EXIT | BIT(KTRACE_SRC_REGISTER),
	.max_args = KTRACE_MAX_ARG_WORDS,
	.word = return_word,
};

const struct attach_ops entries_attach = {
	.fallback = &FIRST_RETURN_HOOK,
	.sources = SOURCES_COMMON | BIT(KTRACE_SRC_REGISTER),
	.max_args = KTRACE_MAX_ARG_WORDS,
	.word = kprobe_word,
};

/* NULL once that is deleted. */
static struct probe *entries_of(const struct probe *probe)
{
	return probe_by_id(probe_value(probe, KTRACE_EXT_EXITS, 0));
}

static int exits_place(struct probe *probe, unsigned long address, struct netlink_ext_ack *extack)
{
	const struct probe *entries = entries_of(probe);

	if (!entries || !entries->records_entries || probe->entry->flags & KTRACE_PROBE_STACK)
		return refuse(extack, -EINVAL, "exits need a probe of entries, and have no stack");
	if (!entries->placed)
		return refuse(extack, -ENOENT, "the probe of entries is not placed");
	probe->address = entries->address;
	return 0;
}

static int exits_arm(struct list_head *group)
{
	struct probe *probe, *entries;

	list_for_each_entry(probe, group, group) {
		entries = entries_of(probe);
		if (entries && entries->exit)
			return -EBUSY;
		if (entries)
			WRITE_ONCE(entries->exit, probe);
		probe->armed = true;
	}
	return 0;
}

static void exits_disarm(struct list_head *group)
{
	struct probe *probe, *entries;

	list_for_each_entry(probe, group, group) {
		entries = entries_of(probe);
		if (entries)
			WRITE_ONCE(entries->exit, NULL);
	}
}

static enum ktrace_attach exits_kind(const struct probe *probe)
{
	const struct probe *entries = entries_of(probe);

	return entries && entries->placed ? entries->ops->kind(entries) : KTRACE_ATTACH_FTRACE;
}

const struct attach_ops exits_attach = {
	.sources = (SOURCES_COMMON | SOURCES_EXIT) & ~BIT(KTRACE_SRC_ARGUMENT),
	.word = return_word,
	.place = exits_place,
	.unplace = site_unplace,
	.arm = exits_arm,
	.disarm = exits_disarm,
	.kind = exits_kind,
};
