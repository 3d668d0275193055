// SPDX-License-Identifier: GPL-2.0-only
/* Choose how a probe gets its hits. Nothing else looks at its flags for that. */
#include "attach.h"
#include "call_ops.h"
#include "error.h"
#include "fields.h"
#include "ftrace.h"
#include "kprobe.h"
#include "tracepoint.h"

/* Sets config->ops. */
int attach_choose(struct probe_config *config, struct netlink_ext_ack *extack)
{
	bool entries = config_has(config, KTRACE_EXT_CALLS);
	bool exits = config_has(config, KTRACE_EXT_EXITS);
	bool returns = config->flags & KTRACE_PROBE_RETURN;

	if (returns ? entries : exits)
		return refuse(extack, -EINVAL, "a call's exit is a return, and its entry is not");
	config->max_active = entries || returns ? config->max_active ?: KTRACE_DEFAULT_ACTIVE : 0;
	if (config->flags & KTRACE_PROBE_TRACEPOINT) {
		if (returns || entries || config->flags & KTRACE_PROBE_KPROBE || config->offset ||
		    config->address)
			return refuse(extack, -EINVAL,
				      "a tracepoint has no return, offset or kprobe");
		config->ops = config_has(config, KTRACE_EXT_FIELDS) ? &fields_attach :
								      &tracepoint_attach;
	} else if (entries) {
		config->ops = &entries_attach;
	} else if (returns) {
		config->ops = exits ? &exits_attach : &return_attach;
	} else {
		config->ops = config->flags & KTRACE_PROBE_KPROBE ? &kprobe_attach : &ftrace_attach;
	}
	return 0;
}
