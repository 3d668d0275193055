// SPDX-License-Identifier: GPL-2.0-only
/* Arguments are as they were saved at the entry. What they point to is read from the dump. */
#include "calls.h"
#include "catalog/inventory.h"
#include "dump/linux/trampolines.h"
#include "trace/state_file.h"

static bool read_kernel(struct kt_core *core, uint64_t address, void *to, size_t size)
{
	/* A dump seldom has user pages, and these are not that task's page tables. */
	return (int64_t)address < 0 && kt_space_read(core->space, address, to, size);
}

static uint64_t extract(const struct ktrace_fetch *fetch, uint64_t value)
{
	unsigned int width = CLAMP(fetch->bit_width ?: 8 * fetch->size, 1, 64);

	value <<= 64 - MIN(fetch->bit_offset + width, 64);
	return fetch->type == KTRACE_TYPE_SIGNED ? (uint64_t)((int64_t)value >> (64 - width)) :
						   value >> (64 - width);
}

/* Of element @index, where @at is the value itself or else its address. */
static GVariant *read_value(struct kt_core *core, const struct ktrace_fetch *fetch, uint64_t at,
			    size_t index, bool located)
{
	char text[KTRACE_MAX_STRING + 1] = "";
	uint64_t number = 0;

	if (!fetch->nr_derefs) {
		number = at;
	} else if (fetch->size) {
		located = located &&
			  read_kernel(core, at + index * fetch->size, &number, fetch->size);
	} else {
		if (fetch->count)
			located = located &&
				  read_kernel(core, at + index * sizeof(at), &at, sizeof(at));
		located = located && read_kernel(core, at, text, 1);
		kt_core_string(core, located ? at : 0, text,
			       (fetch->max_length ?: KTRACE_MAX_STRING) + 1);
	}
	return g_variant_new("(yt^ay)", located ? KTRACE_VALUE_OK : KTRACE_VALUE_FAULT,
			     fetch->size ? extract(fetch, number) : 0, text);
}

/* It has no elements if only the return could tell. */
static GVariant *read_field(struct kt_core *core, const struct ktrace_fetch *fetch, uint64_t args)
{
	uint64_t at = fetch->operand;
	GVariantBuilder values;
	bool located = true;

	g_variant_builder_init(&values, G_VARIANT_TYPE("a" KT_STATE_VALUE));
	if (fetch->source == KTRACE_SRC_ARGUMENT)
		located = read_kernel(core, args + fetch->operand * sizeof(at), &at, sizeof(at));
	else if (fetch->source != KTRACE_SRC_CONSTANT)
		return g_variant_builder_end(&values);
	for (unsigned int i = 0; i < fetch->nr_derefs; i++) {
		located = located && (!i || read_kernel(core, at, &at, sizeof(at)));
		at += fetch->offsets[i];
	}
	for (size_t i = 0; i < MAX(fetch->count, 1U); i++)
		g_variant_builder_add_value(&values, read_value(core, fetch, at, i, located));
	return g_variant_builder_end(&values);
}

static uint64_t entry_time(const struct ktrace_inventory *inventory,
			   const struct ktrace_saved_call *call)
{
	const struct ktrace_clocks *clocks = &ktrace_inventory_machine(inventory)->clocks;

	if (!call->scale)
		return call->start;
	return clocks->monotonic +
	       (uint64_t)((__int128)(int64_t)(call->start - clocks->cycles) * call->scale >> 32);
}

/* NULL for another tracer's hook. */
static const struct ktrace_probe_info *probe_of(struct kt_core *core,
						const struct ktrace_inventory *inventory,
						uint64_t node)
{
	uint64_t kretprobe = kt_core_get(core, kt_core_get(core, node, "rethook_node.rethook"),
					 "rethook.data");
	struct ktrace_call_tag tag;

	if (!kretprobe ||
	    !read_kernel(core, kretprobe + kt_core_sizeof(core, "kretprobe"), &tag, sizeof(tag)) ||
	    tag.session != ktrace_inventory_machine(inventory)->session)
		return NULL;
	return ktrace_inventory_probe(inventory, tag.probe);
}

void kt_calls_add(GVariantBuilder *calls, struct kt_core *core,
		  const struct ktrace_inventory *inventory, const struct kt_task *task)
{
	uint64_t node = 0;

	for (int i = 0; i < KT_MAX_HOOKS && (node = kt_rethook_next(core, task->address, node));
	     i++) {
		const struct ktrace_probe_info *probe = probe_of(core, inventory, node);
		uint64_t data = kt_core_at(core,
					   kt_core_container(core, node, "kretprobe_instance.node"),
					   "kretprobe_instance.data");
		struct ktrace_saved_call call;
		GVariantBuilder fields;

		if (!probe || !read_kernel(core, data, &call, sizeof(call)))
			continue;
		g_variant_builder_init(&fields, G_VARIANT_TYPE("aa" KT_STATE_VALUE));
		for (unsigned int k = 0; k < probe->nr_fields; k++)
			g_variant_builder_add_value(&fields,
				read_field(core, &kt_probe_entry(probe)->fetches[k],
					   data + sizeof(call)));
		g_variant_builder_add(calls, KT_STATE_CALL, task->index, probe->id,
				      entry_time(inventory, &call), &fields);
	}
}
