// SPDX-License-Identifier: GPL-2.0-only
#include <glib.h>
#include <inttypes.h>
#include <string.h>

#include "values.h"

static const struct ktrace_value *find(const struct ktrace_item *item, const char *name,
				       const struct ktrace_field_info **field)
{
	const struct ktrace_probe_info *probe = item->event.probe;
	const struct ktrace_value *value = item->event.values;

	for (uint32_t i = 0; i < probe->nr_fields; value += MAX(probe->fields[i]->count, 1), i++) {
		*field = probe->fields[i];
		if (!strcmp((*field)->name, name))
			return value->state == KTRACE_VALUE_FAULT ? NULL : value;
	}
	return NULL;
}

uint64_t kt_event_number(const struct ktrace_item *item, const char *name, uint64_t otherwise)
{
	const struct ktrace_field_info *field;
	const struct ktrace_value *value = find(item, name, &field);

	return value && field->size ? value->number : otherwise;
}

const char *kt_event_string(const struct ktrace_item *item, const char *name)
{
	const struct ktrace_field_info *field;
	const struct ktrace_value *value = find(item, name, &field);

	return value && !field->size ? value->string : NULL;
}

char *kt_event_text(const struct ktrace_item *item, const char *name)
{
	const struct ktrace_field_info *field;
	const struct ktrace_value *value = find(item, name, &field);
	char buffer[KTRACE_LABEL_LEN];
	const char *label;

	if (!value)
		return NULL;
	if (!field->size)
		return g_strconcat(value->string,
				   value->state == KTRACE_VALUE_CUT ? "..." : "", NULL);
	label = ktrace_value_label(field, value, buffer);
	return label ? g_strdup(label) : g_strdup_printf("%" PRId64, (int64_t)value->number);
}
