/* SPDX-License-Identifier: GPL-2.0-only */
/* Times as people type and read them. All are in nanoseconds. */
#ifndef KTRACECTL_TIMES_H
#define KTRACECTL_TIMES_H

#include <libktrace/catalog.h>

#include "output.h"

#define NSEC_PER_SEC	1000000000

struct moment {
	enum { MOMENT_NONE, MOMENT_MONOTONIC, MOMENT_WALL, MOMENT_BEFORE_END } kind;
	int64_t time;
};

/* Calls usage_error(), naming @option, if @text will not do. */
struct moment parse_moment(const char *option, const char *text);

/* As CLOCK_MONOTONIC, in a trace that ends at @end. */
uint64_t moment_in(struct moment moment, const struct ktrace_catalog *catalog, uint64_t end);

/* With nine decimals, and the whole seconds padded to @width. */
static inline void put_seconds(struct output *out, uint64_t time, unsigned int width)
{
	put_padded(out, time / NSEC_PER_SEC, width, ' ');
	put_char(out, '.');
	put_padded(out, time % NSEC_PER_SEC, 9, '0');
}

/* A monotonic @time as the local date and time. */
void put_date(struct output *out, uint64_t time, const struct ktrace_catalog *catalog);

/* To three digits, with a unit: "850 ns", "1.20 ms". For g_free(). */
char *duration_text(uint64_t duration);

#endif
