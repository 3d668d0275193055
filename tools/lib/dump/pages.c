// SPDX-License-Identifier: GPL-2.0-only
/* All that we ask of libkdumpfile: to find and decompress pages. */
#include <unistd.h>
#include <libkdumpfile/kdumpfile.h>

#include "error.h"
#include "kdump_file.h"
#include "pages.h"

#define CACHE_PAGES	16

struct kt_pages {
	kdump_ctx_t *kdump;
	kdump_bmp_t *present;	/* belongs to @kdump */
	const GArray *parts;
	int blank;
	uint64_t checked;	/* the last page found safe to read */
	unsigned int renewals;
};

static const struct kt_kdump_file *part(const struct kt_pages *pages, unsigned int index)
{
	return &g_array_index(pages->parts, struct kt_kdump_file, index);
}

/*
 * After a page has failed to read, libkdumpfile 0.5's cache can hand out a NULL
 * buffer, and the next read crashes. A new cache takes a change of size.
 */
static void renew_cache(struct kt_pages *pages)
{
	if (kdump_set_number_attr(pages->kdump, "cache.size", CACHE_PAGES + pages->renewals++ % 2))
		g_error("out of memory");
}

bool kt_pages_read(struct kt_pages *pages, uint64_t address, void *to, size_t size)
{
	uint64_t page = address / part(pages, 0)->page_size;
	kdump_status status;

	for (unsigned int i = 0; page != pages->checked && i < pages->parts->len; i++)
		if (kt_kdump_page_overflows(part(pages, i), page))
			return false;
	pages->checked = page;
	status = kdump_read(pages->kdump, KDUMP_MACHPHYSADDR, address, to, &size);
	if (status != KDUMP_OK)
		renew_cache(pages);
	return status == KDUMP_OK || status == KDUMP_ERR_NODATA;
}

/* libkdumpfile 0.5 looks no further than the end of one part. */
bool kt_pages_next(struct kt_pages *pages, uint64_t *page)
{
	for (unsigned int i = 0; i < pages->parts->len; i++) {
		kdump_addr_t next = MAX(*page, part(pages, i)->start);

		if (next < part(pages, i)->end && !kdump_bmp_find_set(pages->present, &next) &&
		    next < part(pages, i)->end) {
			*page = next;
			return true;
		}
	}
	return false;
}

/* It looks for notes where the last file says that they are, and the blank one has none. */
static int open_parts(struct kt_pages *pages, const char *name)
{
	int *fds = g_new(int, pages->parts->len + 1);
	kdump_status status;
	kdump_attr_t bitmap;

	for (unsigned int i = 0; i < pages->parts->len; i++)
		fds[i] = part(pages, i)->fd;
	fds[pages->parts->len] = pages->blank;
	renew_cache(pages);
	/* A mapping of a dump that was cut short would end in SIGBUS. */
	status = kdump_set_number_attr(pages->kdump, KDUMP_ATTR_FILE_MMAP_POLICY, KDUMP_MMAP_NEVER);
	status = status ?: kdump_open_fdset(pages->kdump, pages->parts->len + 1, fds);
	g_free(fds);
	if (status || kdump_get_attr(pages->kdump, KDUMP_ATTR_FILE_PAGEMAP, &bitmap))
		return kt_fail(EBADMSG, "%s is not a crash dump that can be read: %s", name,
			       kdump_get_err(pages->kdump));
	pages->present = bitmap.val.bitmap;
	return 0;
}

struct kt_pages *kt_pages_open(const struct kt_input *input)
{
	struct kt_pages *pages = g_new(struct kt_pages, 1);

	*pages = (struct kt_pages){ .parts = input->parts, .checked = UINT64_MAX };
	pages->blank = kt_kdump_blank_part(part(pages, 0));
	if (pages->blank < 0) {
		g_free(pages);
		return NULL;
	}
	pages->kdump = kdump_new();
	if (!pages->kdump)
		g_error("out of memory");
	if (!open_parts(pages, input->name))
		return pages;
	/*
	 * The headers were checked, so this was the disk or a lack of memory. The context
	 * now points into memory that it has freed, and kdump_free() would follow that.
	 */
	close(pages->blank);
	g_free(pages);
	return NULL;
}

void kt_pages_free(struct kt_pages *pages)
{
	if (!pages)
		return;
	kdump_free(pages->kdump);
	close(pages->blank);
	g_free(pages);
}
