/* SPDX-License-Identifier: GPL-2.0-only */
/* What follows the events of a machine that died: lines of its log, and backtraces. */
#ifndef KT_EPILOGUE_H
#define KT_EPILOGUE_H

#include <glib.h>
#include <libktrace/trace.h>

struct kt_epilogue;

struct kt_epilogue *kt_epilogue_new(void);
void kt_epilogue_free(struct kt_epilogue *epilogue);

void kt_epilogue_add_line(struct kt_epilogue *epilogue, uint64_t time, const char *text);
/* A NULL ends @frames. @note may be NULL. */
void kt_epilogue_add_backtrace(struct kt_epilogue *epilogue, uint32_t cpu,
			       const char *const *frames, const char *note);

/* Step through its items, in the order that they were added. */
bool kt_epilogue_next(struct kt_epilogue *epilogue, struct ktrace_item *item);

/* Its file in a saved folder, or NULL if it has no items. */
GString *kt_epilogue_pack(const struct kt_epilogue *epilogue);
/* Take the items of such a file, which is untrusted. */
int kt_epilogue_unpack(struct kt_epilogue *epilogue, const void *file, size_t size);

#endif
