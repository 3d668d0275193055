// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "error.h"
#include "io.h"
#include "state_file.h"

#define MAGIC		"ktracestate"
#define VERSION		1
#define MAX_SIZE	(1 << 30)

struct file_header {
	char magic[12];
	uint32_t version;
	uint64_t checksum;
};

GString *kt_state_pack(GVariant *state)
{
	const char *data = g_variant_get_data(state);
	size_t size = g_variant_get_size(state);
	struct file_header header = { MAGIC, VERSION, ktrace_fold(data, 0, size) };

	return g_string_append_len(g_string_new_len((const char *)&header, sizeof(header)), data,
				   (gssize)size);
}

GVariant *kt_state_unpack(GBytes *file)
{
	struct file_header header = { 0 };
	g_autoptr(GBytes) body = NULL;
	size_t size;
	const char *data = g_bytes_get_data(file, &size);

	if (size >= sizeof(header))
		memcpy(&header, data, sizeof(header));
	if (!memcmp(header.magic, MAGIC, sizeof(MAGIC)) && header.version != VERSION) {
		kt_set_error(EPROTONOSUPPORT, "it has version %u; this tool reads %u",
			     header.version, VERSION);
		return NULL;
	}
	if (header.version == VERSION &&
	    header.checksum == ktrace_fold(data + sizeof(header), 0, size - sizeof(header))) {
		g_autoptr(GVariant) state = NULL;

		body = g_bytes_new_from_bytes(file, sizeof(header), size - sizeof(header));
		state = g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE_VARDICT, body,
								    false));
		/* Then no two of its parts overlap, and none can be made to count many times. */
		if (g_variant_is_normal_form(state))
			return g_steal_pointer(&state);
	}
	kt_set_error(EBADMSG, "it is damaged");
	return NULL;
}

GVariant *kt_trace_state(struct ktrace_trace *trace)
{
	g_autoptr(GBytes) file = NULL;
	GVariant *state;

	if (trace->source && trace->source->state)
		return trace->source->state(trace->source);
	if (!trace->state_path)
		return NULL;
	file = kt_read_file(trace->state_path, MAX_SIZE);
	if (!file)
		kt_set_system_error("cannot read it");
	state = file ? kt_state_unpack(file) : NULL;
	if (!state)
		kt_note("%s: %s; the tasks are left out", trace->state_path, ktrace_error());
	return state;
}
