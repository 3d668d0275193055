// SPDX-License-Identifier: GPL-2.0-only
/*
 * A function that was inlined into all its callers may still exist, and take a
 * probe that never fires. Search the kernel's text and data for anything that
 * refers to it. Chance matches make us miss a warning; they never cause one.
 */
#include "arch.h"
#include "place.h"

#define CHUNK		(1 << 20)

struct search {
	struct kt_kernel *kernel;
	GHashTable *unreached;	/* start address to place */
	uint64_t low, high;
	uint8_t *bytes;
};

static uint64_t address_of(const struct search *search, const char *name)
{
	const struct kt_ksym *symbol = kt_symtab_find(search->kernel->symtab, "", name);

	return symbol ? symbol->address : 0;
}

static void on_reference(void *context, uint64_t from, uint64_t to)
{
	struct search *search = context;
	const struct kt_place *place = g_hash_table_lookup(search->unreached, &to);

	/* Its own code does not count, nor do the zeros that end right before it. */
	if (place && (from - place->start >= place->size) && from + sizeof(uint32_t) != to)
		g_hash_table_remove(search->unreached, &to);
}

static int scan_range(struct search *search, uint64_t start, uint64_t end)
{
	uint64_t at;
	size_t size;

	if (!start || end < start)
		return -ENOENT;
	for (at = start; at < end && g_hash_table_size(search->unreached); at += CHUNK) {
		size = MIN(end - at, CHUNK + sizeof(uint32_t) - 1);
		if (kt_kernel_read(search->kernel, at, search->bytes, size))
			return kt_errno();
		kt_arch_find_references(search->bytes, size, at, search->low, search->high,
					on_reference, search);
	}
	return 0;
}

/*
 * What stays after boot, less the tables that list all code (kallsyms holds no
 * addresses; ORC, BTF and the lists of patch sites come after these). Exported
 * functions are found by their symbols: a module may call them later.
 */
static int scan_kernel(struct search *search)
{
	static const char *const sections[][2] = {
		{ "_stext", "_etext" },
		{ "__start_rodata", "__start___ksymtab" },
		{ "_sdata", "_edata" },
		{ "__bss_start", "__bss_stop" },
	};
	size_t i;
	int err = 0;

	for (i = 0; i < G_N_ELEMENTS(sections) && !err; i++)
		err = scan_range(search, address_of(search, sections[i][0]),
				 address_of(search, sections[i][1]));
	return err;
}

static bool is_exported(const struct search *search, const struct kt_place *place)
{
	char *name = g_strconcat("__ksymtab_", place->symbol, NULL);
	bool exported = address_of(search, name);

	g_free(name);
	return exported;
}

/* Call @visit with the target of each direct call or jump in @symbol. */
static void for_each_branch(struct search *search, const struct kt_ksym *symbol,
			    void (*visit)(struct search *search, uint64_t target, void *context),
			    void *context)
{
	size_t at, size = MIN(kt_ksym_size(search->kernel->symtab, symbol), CHUNK);
	struct kt_instruction instruction;

	if (kt_kernel_read(search->kernel, symbol->address, search->bytes, size))
		return;
	for (at = 0; at < size && kt_arch_decode(search->bytes + at, size - at, symbol->address + at,
						 &instruction); at += instruction.size)
		if (instruction.target && instruction.target - symbol->address >= size)
			visit(search, instruction.target, context);
}

static void add_callee(struct search *search, uint64_t target, void *callees)
{
	const struct kt_ksym *callee = kt_symtab_at(search->kernel->symtab, target);

	/* Not what the compiler adds, such as __stack_chk_fail and the return thunks. */
	if (callee && callee->address == target && kt_ksym_is_function(callee) &&
	    !strstr(callee->name, "_thunk") && !g_str_has_prefix(callee->name, "__stack_chk") &&
	    !g_ptr_array_find(callees, callee->name, NULL))
		g_ptr_array_add(callees, (void *)callee->name);
}

static void on_branch(struct search *search, uint64_t target, void *context)
{
	(void)context;
	g_hash_table_remove(search->unreached, &target);
}

/* A short jump is too small for the scan to see, but comes only from next door. */
static void scan_neighbours(struct search *search, const struct kt_place *place)
{
	const struct kt_symtab *symtab = search->kernel->symtab;
	const struct kt_ksym *symbol = kt_symtab_at(symtab, place->start - INT8_MAX - 1);

	for (; symbol && symbol < symtab->symbols + symtab->count &&
	     symbol->address <= place->start + INT8_MAX; symbol++)
		if (kt_ksym_is_function(symbol))
			for_each_branch(search, symbol, on_branch, NULL);
}

static void warn(struct search *search, const struct kt_place *place)
{
	GPtrArray *callees = g_ptr_array_new();
	char *list;

	for_each_branch(search, kt_symtab_at(search->kernel->symtab, place->start), add_callee,
			callees);
	g_ptr_array_set_size(callees, MIN(callees->len, 4));
	g_ptr_array_add(callees, NULL);
	list = g_strjoinv(", ", (char **)callees->pdata);
	kt_note("warning: nothing calls %s, so this probe will not fire; it may be inlined everywhere. Try %s%s%s--inlined",
		place->symbol, *list ? "what it calls (" : "", list, *list ? "), or " : "");
	g_free(list);
	g_ptr_array_free(callees, true);
}

void kt_warn_unreached(struct kt_kernel *kernel, GPtrArray *places)
{
	struct search search = { .kernel = kernel, .low = UINT64_MAX };
	unsigned int i;

	search.unreached = g_hash_table_new(g_int64_hash, g_int64_equal);
	for (i = 0; i < places->len; i++) {
		struct kt_place *place = places->pdata[i];

		/* A module keeps no function that it does not use or export. */
		if (*place->module || strstr(place->symbol, ".cold") || is_exported(&search, place))
			continue;
		g_hash_table_insert(search.unreached, &place->start, place);
		search.low = MIN(search.low, place->start);
		search.high = MAX(search.high, place->start + 1);
	}
	search.bytes = g_malloc(CHUNK + sizeof(uint32_t));
	if (g_hash_table_size(search.unreached) && !scan_kernel(&search)) {
		for (i = 0; i < places->len; i++) {
			const struct kt_place *place = places->pdata[i];

			if (g_hash_table_contains(search.unreached, &place->start))
				scan_neighbours(&search, place);
			if (g_hash_table_remove(search.unreached, &place->start))
				warn(&search, place);
		}
	}
	g_free(search.bytes);
	g_hash_table_destroy(search.unreached);
}
