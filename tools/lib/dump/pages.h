/* SPDX-License-Identifier: GPL-2.0-only */
/* The pages of a kdump-compressed dump, of which any may be missing. */
#ifndef KT_PAGES_H
#define KT_PAGES_H

#include <glib.h>
#include <libkdumpfile/kdumpfile.h>

struct kt_pages;

/*
 * Takes over @reader, which is open. @kdump is yet to be opened on the same
 * files, and will read its page tables through this. Free it after @kdump.
 */
struct kt_pages *kt_pages_new(kdump_ctx_t *kdump, kdump_ctx_t *reader, const GArray *parts);
void kt_pages_free(struct kt_pages *pages);

/* Within one page. */
kdump_status kt_pages_read(struct kt_pages *pages, uint64_t address, void *to, size_t size);

#endif
