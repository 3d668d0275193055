// SPDX-License-Identifier: GPL-2.0-only
#include "origin.h"
#include "kernel/kprobes.h"
#include "references.h"

#define MAX_CODE	8192
#define MAX_TRACED	1024

struct wanted {
	uint64_t address;
	bool found;
};

static void note_reference(void *context, uint64_t from, uint64_t to)
{
	struct wanted *wanted = context;

	wanted->found |= to == wanted->address;
}

bool kt_function_passes(struct kt_linux *sys, uint64_t start, uint64_t address)
{
	g_autoptr(kt_function) function = kt_function_at(sys, start, true);
	struct kt_tracer tracer;

	for (int i = 0; function && i < MIN((int)function->operations->len, MAX_TRACED); i++) {
		const struct kt_operation *operation = kt_operation(function, i);
		struct kt_origin origin;

		if (operation->flow != KT_FLOW_CALL)
			continue;
		function->at = i;
		kt_tracer_start(&tracer, function, &(struct kt_registers){ 0 });
		origin = kt_trace_register(&tracer, sys->arch->operations->arguments[0]);
		if (origin.kind == KT_ORIGIN_CONSTANT && origin.value + origin.addend == address)
			return true;
	}
	return false;
}

bool kt_function_refers_to(struct kt_linux *sys, uint64_t inside, uint64_t address)
{
	size_t size = MIN(kt_kernel_symbol_size(sys->kernel, inside), MAX_CODE);
	g_autofree struct kt_reference_search *search = NULL;
	struct wanted wanted = { address, false };
	g_autofree uint8_t *code = NULL;
	const struct kt_module_part *part;
	struct kt_name name;
	uint64_t start;

	if (!kt_kernel_name(sys->kernel, inside, &name))
		return false;
	start = inside - name.offset;
	code = g_malloc0(size + sizeof(uint64_t));
	search = g_new0(struct kt_reference_search, 1);
	search->found = note_reference;
	search->context = &wanted;
	sys->arch->code->look_for(search, address);
	sys->arch->code->search_code(search, code, kt_read_code(sys->kernel, start, code, size),
				     start);
	return wanted.found ||
	       (*name.module && kt_kernel_module_at(sys->kernel, address, &part) ==
				kt_kernel_module(sys->kernel, name.module) &&
		kt_function_passes(sys, start, address));
}
