// SPDX-License-Identifier: GPL-2.0-only
/* Choose how a probe gets its hits. Nothing else looks at its flags for that. */
#include "attach.h"
#include "error.h"
#include "fields.h"
#include "ftrace.h"
#include "kprobe.h"
#include "kretprobe.h"
#include "tracepoint.h"

static bool has_fields(const struct probe_config *config)
{
	const struct ktrace_extension *extension;
	u64 offset = 0;

	while ((extension = ktrace_extension_next(config->extensions, config->extensions_size,
						  &offset)))
		if (extension->tag == KTRACE_EXT_FIELDS)
			return true;
	return false;
}

/* Sets config->ops, and the defaults that go with them. */
int attach_choose(struct probe_config *config, struct netlink_ext_ack *extack)
{
	u32 max_active = config->max_active ?: KTRACE_DEFAULT_ACTIVE;

	config->max_active = 0;
	if (config->flags & KTRACE_PROBE_TRACEPOINT) {
		if (config->flags & (KTRACE_PROBE_RETURN | KTRACE_PROBE_KPROBE) || config->offset ||
		    config->address)
			return refuse(extack, -EINVAL,
				      "a tracepoint has no return, offset or kprobe");
		config->ops = has_fields(config) ? &fields_attach : &tracepoint_attach;
	} else if (config->flags & KTRACE_PROBE_RETURN) {
		config->ops = &kretprobe_attach;
		config->max_active = max_active;
	} else {
		config->ops = config->flags & KTRACE_PROBE_KPROBE ? &kprobe_attach : &ftrace_attach;
	}
	return 0;
}
