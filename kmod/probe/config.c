// SPDX-License-Identifier: GPL-2.0-only
/* Check a request for a probe, and make its catalog entry. */
#include <linux/ctype.h>

#include "compat/compat.h"
#include "config.h"
#include "error.h"

static const struct ktrace_extension *next_extension(const struct probe_config *config, u64 *offset)
{
	return ktrace_extension_next(config->extensions, config->extensions_size, offset);
}

static bool name_valid(const char *name)
{
	for (; *name; name++)
		if (!isascii(*name) || !(isalnum(*name) || strchr("_.:+-@$", *name)))
			return false;
	return true;
}

static bool extension_known(const struct ktrace_extension *extension)
{
	const struct ktrace_value_extension *number = (const void *)extension;

	switch (extension->tag) {
	case KTRACE_EXT_FRAME ... KTRACE_EXT_SAMPLE:
		return extension->size == sizeof(*number) &&
		       get_unaligned(&number->value) <= S32_MAX;
	case KTRACE_EXT_CALLS ... KTRACE_EXT_UNDER:
		return extension->size == sizeof(*number) &&
		       get_unaligned(&number->value) - 1 < S32_MAX;
	case KTRACE_EXT_EVENT:
	case KTRACE_EXT_FIELDS:
		return true;
	case KTRACE_EXT_SYSCALL ... KTRACE_EXT_TREE:
		return extension->size == sizeof(*number);
	default:
		return extension->tag & KTRACE_EXT_TOOL;
	}
}

bool config_has(const struct probe_config *config, u32 tag)
{
	const struct ktrace_extension *extension;
	u64 offset = 0;

	while ((extension = next_extension(config, &offset)))
		if (extension->tag == tag)
			return true;
	return false;
}

/* Two more NULs, so that the first two strings are always there. */
static size_t text_size(const struct probe_config *config)
{
	return config->text_size + 2;
}

static size_t entry_size(const struct probe_config *config)
{
	return sizeof(struct ktrace_probe_entry) +
	       config->nr_fetches * sizeof(struct ktrace_fetch) +
	       config->nr_steps * sizeof(struct ktrace_step) +
	       config->nr_tests * sizeof(struct ktrace_test) +
	       ALIGN(text_size(config), sizeof(u64)) +
	       config->extensions_size;
}

int config_check(const struct probe_config *config, struct netlink_ext_ack *extack)
{
	const struct ktrace_extension *extension;
	u64 offset = 0;

	if (!*config->name || *config->name == '-' || !name_valid(config->name))
		return refuse(extack, -EINVAL, "a probe's name has letters, digits and _.:+-@$");
	if (!*config->symbol || !name_valid(config->symbol) || !name_valid(config->module))
		return refuse(extack, -EINVAL, "that is no name of a symbol or module");
	if (config->flags & KTRACE_PROBE_PENDING && !*config->module)
		return refuse(extack, -EINVAL, "a pending probe needs a module");
	if (config->text_size && ((const char *)config->text)[config->text_size - 1])
		return refuse(extack, -EINVAL, "the text must end with a NUL");
	while ((extension = next_extension(config, &offset)))
		if (!extension_known(extension))
			return refuse(extack, -EOPNOTSUPP,
				      "the probe has an extension that this module lacks");
	if (offset != config->extensions_size)
		return refuse(extack, -EINVAL, "an extension has a wrong size");
	if (entry_size(config) > KTRACE_MAX_ENTRY)
		return refuse(extack, -E2BIG, "the probe is too large for the catalog");
	return 0;
}

struct ktrace_probe_entry *config_describe(const struct probe_config *config)
{
	struct ktrace_probe_entry *entry = catalog_alloc(KTRACE_ENTRY_PROBE, entry_size(config),
							 offsetof(struct ktrace_probe_entry, name));

	if (!entry)
		return NULL;
	strscpy(entry->name, config->name, sizeof(entry->name));
	strscpy(entry->module, config->module, sizeof(entry->module));
	strscpy(entry->symbol, config->symbol, sizeof(entry->symbol));
	entry->offset = config->offset;
	entry->flags = config->flags;
	entry->buffer = config->buffer->entry->entry.id;
	entry->max_active = config->max_active;
	entry->nr_fetches = config->nr_fetches;
	entry->nr_steps = config->nr_steps;
	entry->nr_tests = config->nr_tests;
	entry->text_size = text_size(config);
	memcpy(entry->fetches, config->fetches, config->nr_fetches * sizeof(struct ktrace_fetch));
	memcpy((void *)ktrace_probe_steps(entry), config->steps,
	       config->nr_steps * sizeof(struct ktrace_step));
	memcpy((void *)ktrace_probe_tests(entry), config->tests,
	       config->nr_tests * sizeof(struct ktrace_test));
	memcpy((void *)ktrace_probe_text(entry), config->text, config->text_size);
	memcpy((void *)entry + ktrace_entry_body(&entry->entry), config->extensions,
	       config->extensions_size);
	return entry;
}
