// SPDX-License-Identifier: GPL-2.0-only
/*
 * After a page has failed to read, libkdumpfile 0.5's cache can hand out a NULL
 * buffer, and the next read crashes. A new cache cures that, but address
 * translation keeps pointers into the old one. So pages are read in a context
 * of their own, which translates nothing.
 */
#include "kdump_file.h"
#include "pages.h"

#define CACHE_PAGES	16

struct kt_pages {
	kdump_ctx_t *reader;
	const GArray *parts;
	size_t page_size;
	uint64_t checked;	/* the last page found safe to read */
	unsigned int renewals;
};

/* It takes a change of size. */
static void renew_cache(struct kt_pages *pages)
{
	if (kdump_set_number_attr(pages->reader, "cache.size", CACHE_PAGES + pages->renewals++ % 2))
		g_error("out of memory");
}

kdump_status kt_pages_read(struct kt_pages *pages, uint64_t address, void *to, size_t size)
{
	uint64_t page = address / pages->page_size;
	kdump_status status;

	for (unsigned int i = 0; page != pages->checked && i < pages->parts->len; i++)
		if (kt_kdump_page_overflows(&g_array_index(pages->parts, struct kt_kdump_file, i),
					    page))
			return KDUMP_ERR_CORRUPT;
	pages->checked = page;
	status = kdump_read(pages->reader, KDUMP_MACHPHYSADDR, address, to, &size);
	if (status != KDUMP_OK)
		renew_cache(pages);
	return status;
}

static void put_table(const addrxlat_buffer_t *buffer)
{
	g_free((void *)buffer->ptr);
}

/* A table that is missing maps nothing. */
static addrxlat_status get_table(const addrxlat_cb_t *callbacks, addrxlat_buffer_t *buffer)
{
	struct kt_pages *pages = callbacks->priv;
	void *table = g_malloc0(pages->page_size);

	buffer->addr.addr -= buffer->addr.addr % pages->page_size;
	kt_pages_read(pages, buffer->addr.addr, table, pages->page_size);
	buffer->ptr = table;
	buffer->size = pages->page_size;
	buffer->byte_order = ADDRXLAT_HOST_ENDIAN;
	buffer->put_page = put_table;
	return ADDRXLAT_OK;
}

/* libaddrxlat's own would hand the next in line our callbacks instead of its own. */
static addrxlat_status pass_register(const addrxlat_cb_t *cb, const char *name, addrxlat_addr_t *to)
{
	return cb->next->reg_value(cb->next, name, to);
}

static addrxlat_status pass_symbol(const addrxlat_cb_t *cb, const char *name, addrxlat_addr_t *to)
{
	return cb->next->sym_value(cb->next, name, to);
}

static addrxlat_status pass_size(const addrxlat_cb_t *cb, const char *name, addrxlat_addr_t *to)
{
	return cb->next->sym_sizeof(cb->next, name, to);
}

static addrxlat_status pass_offset(const addrxlat_cb_t *cb, const char *type, const char *member,
				   addrxlat_addr_t *to)
{
	return cb->next->sym_offsetof(cb->next, type, member, to);
}

static addrxlat_status pass_number(const addrxlat_cb_t *cb, const char *name, addrxlat_addr_t *to)
{
	return cb->next->num_value(cb->next, name, to);
}

struct kt_pages *kt_pages_new(kdump_ctx_t *kdump, kdump_ctx_t *reader, const GArray *parts)
{
	struct kt_pages *pages = g_new(struct kt_pages, 1);
	addrxlat_cb_t *callbacks;
	addrxlat_ctx_t *context;

	*pages = (struct kt_pages) {
		.reader = reader,
		.parts = parts,
		.page_size = g_array_index(parts, struct kt_kdump_file, 0).page_size,
		.checked = UINT64_MAX,
	};
	renew_cache(pages);
	callbacks = kdump_get_addrxlat(kdump, &context, NULL) ? NULL : addrxlat_ctx_add_cb(context);
	if (!callbacks)
		g_error("out of memory");
	callbacks->priv = pages;
	callbacks->get_page = get_table;
	callbacks->reg_value = pass_register;
	callbacks->sym_value = pass_symbol;
	callbacks->sym_sizeof = pass_size;
	callbacks->sym_offsetof = pass_offset;
	callbacks->num_value = pass_number;
	addrxlat_ctx_decref(context);
	return pages;
}

void kt_pages_free(struct kt_pages *pages)
{
	if (pages)
		kdump_free(pages->reader);
	g_free(pages);
}
