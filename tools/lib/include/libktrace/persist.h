/* SPDX-License-Identifier: GPL-2.0-only */
/* Buffers that outlast a reset, and what earlier boots have left of them. */
#ifndef LIBKTRACE_PERSIST_H
#define LIBKTRACE_PERSIST_H

#include <ktrace/region.h>
#include <libktrace/control.h>
#include <libktrace/trace.h>

/**
 * ktrace_control_region() - describe the memory that the module got with persist=
 * @control: the connection
 * @region: its size is 0 if there is none
 *
 * Return: 0.
 */
int ktrace_control_region(struct ktrace_control *control, struct ktrace_region *region);

/**
 * ktrace_region_found_text() - say what became of a region's memory before the module was loaded
 * @region: the region
 *
 * Return: a clause such as "it was all zeros: ...".
 */
const char *ktrace_region_found_text(const struct ktrace_region *region);

/**
 * ktrace_buffer_create_persistent() - make a buffer in the region, with the kernel's symbols
 * @control: the connection
 * @name: as for ktrace_buffer_create()
 * @mode: likewise
 * @size: likewise. The default shrinks to suit the region
 * @subbuf_size: likewise
 * @freeze_on: likewise
 *
 * Return: 0.
 */
int ktrace_buffer_create_persistent(struct ktrace_control *control, const char *name,
				    enum ktrace_mode mode, uint64_t size, uint32_t subbuf_size,
				    uint32_t freeze_on);

/**
 * ktrace_trace_open_last_boot() - read the oldest trace that an earlier boot left in the region
 * @buffer: a name, or NULL for all
 *
 * Its machine's ending says how that boot ended. The trace stays in the region.
 *
 * Return: a trace for ktrace_trace_close(); or NULL, with ENODATA if there is none.
 */
struct ktrace_trace *ktrace_trace_open_last_boot(const char *buffer);

/**
 * ktrace_last_boot_discard() - give up an earlier boot's trace, so that its memory is used again
 * @session: of that trace's machine; or 0 for the oldest, even if it cannot be read
 *
 * Return: 0.
 */
int ktrace_last_boot_discard(uint64_t session);

#endif
