/* SPDX-License-Identifier: GPL-2.0-only */
/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_CALL_OPS_H
#define KTRACE_CALL_OPS_H

#include "probe/probe.h"

/* The first ops of a return probe, of a probe of entries, and of a probe of their exits. */
extern const struct attach_ops return_attach, entries_attach, exits_attach;

#endif
