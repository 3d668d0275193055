// SPDX-License-Identifier: GPL-2.0-only
#include "extensions.h"

void kt_extension_add(GByteArray *all, uint32_t tag, const void *body, size_t size)
{
	static const uint8_t zeros[sizeof(uint64_t)];
	size_t padding = -size % sizeof(zeros);
	struct ktrace_extension head = { tag, sizeof(head) + size + padding };

	g_byte_array_append(all, (const void *)&head, sizeof(head));
	g_byte_array_append(all, body, size);
	g_byte_array_append(all, zeros, padding);
}

void kt_extension_add_value(GByteArray *all, uint32_t tag, uint64_t value)
{
	kt_extension_add(all, tag, &value, sizeof(value));
}

/* @whole starts with room for a struct ktrace_extension. */
static void add_whole(GByteArray *all, uint32_t tag, const GByteArray *whole)
{
	kt_extension_add(all, tag, whole->data + sizeof(struct ktrace_extension),
			 whole->len - sizeof(struct ktrace_extension));
}

void kt_extension_add_print(GByteArray *all, const char *format, unsigned int first,
			    unsigned int count)
{
	const struct ktrace_print_extension head = { .first = first, .count = count };
	g_autoptr(GByteArray) whole = g_byte_array_new();

	g_byte_array_append(whole, (const void *)&head, sizeof(head));
	g_byte_array_append(whole, (const void *)format, strlen(format) + 1);
	add_whole(all, KTRACE_EXT_PRINT, whole);
}

void kt_extension_add_expressions(GByteArray *all, const struct kt_fetch *fetches,
				  unsigned int count)
{
	g_autoptr(GString) texts = g_string_new(NULL);
	bool any = false;

	for (const struct kt_fetch *fetch = fetches; fetch < fetches + count; fetch++) {
		if (fetch->record.hidden)
			break;
		if (*fetch->expression && strcmp(fetch->expression, fetch->record.name) != 0) {
			g_string_append(texts, fetch->expression);
			any = true;
		}
		g_string_append_c(texts, '\0');
	}
	if (any)
		kt_extension_add(all, KTRACE_EXT_EXPRESSIONS, texts->str, texts->len);
}

/* As the field's values will be: an int may be given an enum that BTF calls unsigned. */
static uint64_t label_value(const struct kt_fetch *fetch, const struct btf_type *type,
			    unsigned int index)
{
	uint64_t value = kt_enum_value(type, index);

	return fetch->record.type == KTRACE_TYPE_SIGNED && fetch->record.size == sizeof(int) &&
	       btf_is_enum(type) ? (uint64_t)(int32_t)value : value;
}

static GArray *labels_of(const struct kt_fetch *fetch)
{
	const struct btf_type *type = kt_type_resolve(&fetch->enumeration);
	GArray *labels = g_array_new(false, false, sizeof(struct ktrace_label));

	for (const struct ktrace_label *label = fetch->labels; label && label->name; label++)
		g_array_append_vals(labels, label, 1);
	for (unsigned int i = 0; type && i < btf_vlen(type); i++) {
		const struct ktrace_label label = {
			kt_enumerator_name(fetch->enumeration.btf, type, i),
			label_value(fetch, type, i),
		};

		g_array_append_val(labels, label);
	}
	return labels;
}

void kt_extension_add_format(GByteArray *all, const struct kt_fetch *fetch, unsigned int index)
{
	struct ktrace_format_extension head = { .fetch = index, .format = fetch->format };
	g_autoptr(GByteArray) whole = NULL;
	g_autoptr(GArray) array = NULL;
	const struct ktrace_label *labels;

	if (!fetch->format)
		return;
	array = labels_of(fetch);
	labels = (const void *)array->data;
	head.nr_labels = array->len;
	whole = g_byte_array_append(g_byte_array_new(), (const void *)&head, sizeof(head));
	for (unsigned int i = 0; i < head.nr_labels; i++)
		g_byte_array_append(whole, (const void *)&labels[i].value, sizeof(labels[i].value));
	for (unsigned int i = 0; i < head.nr_labels; i++)
		g_byte_array_append(whole, (const void *)labels[i].name,
				    strlen(labels[i].name) + 1);
	add_whole(all, KTRACE_EXT_FORMAT, whole);
}
