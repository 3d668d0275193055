// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "error.h"
#include "io.h"
#include "symtab.h"

/* As many as struct kt_ksym can link. */
#define MAX_SYMBOLS	((1 << 22) - 1)
#define MAX_READS	10
#define READ_SIZE	(1 << 20)

/* Of the name up to its first dot, so that a function and its clones meet. */
static uint32_t family_hash(const struct kt_symtab *symtab, const char *name)
{
	uint32_t hash = 0;

	for (; *name && *name != '.'; name++)
		hash = hash * 31 + (unsigned char)*name;
	return hash % symtab->nr_buckets;
}

static int by_address(const void *a, const void *b, void *unused)
{
	const struct kt_ksym *left = a, *right = b;

	return (left->address > right->address) - (left->address < right->address);
}

/* "ADDRESS TYPE NAME", then "\t[MODULE]" if it has one. */
static bool parse_line(char *line, struct kt_ksym *symbol)
{
	char *rest = line;

	/* strtoull() is slow enough to show in each 'probe add'. */
	for (symbol->address = 0; *rest > ' '; rest++)
		symbol->address = symbol->address << 4 | ((*rest & 0xf) + (*rest > '9' ? 9 : 0));
	if (rest[0] != ' ' || !rest[1] || rest[2] != ' ')
		return false;
	symbol->type = rest[1];
	symbol->name = rest + 3;
	symbol->module = "";
	rest = strchr(rest + 3, '\t');
	if (rest && rest[1] == '[') {
		*rest = '\0';
		symbol->module = rest + 2;
		*strchrnul(rest + 2, ']') = '\0';
	}
	/* arm64 marks a module's code and data with $x and $d. */
	if (*symbol->name == '$')
		return false;
	/* Code made at run time passes for a module. It comes and goes unannounced. */
	return !*symbol->module ||
	       (strcmp(symbol->module, "bpf") != 0 &&
		!g_str_has_prefix(symbol->module, "__builtin__"));
}

/* vmlinux comes in order. The modules follow, but may lie on either side of it. */
static void sort_symbols(struct kt_ksym *symbols, size_t count)
{
	g_autofree struct kt_ksym *rest = NULL;
	size_t sorted = 1, left;

	while (sorted < count && !*symbols[sorted].module &&
	       symbols[sorted].address >= symbols[sorted - 1].address)
		sorted++;
	if (sorted >= count)
		return;
	left = count - sorted;
	rest = g_memdup2(symbols + sorted, left * sizeof(*rest));
	g_qsort_with_data(rest, (int)left, sizeof(*rest), by_address, NULL);
	while (left) {
		if (sorted && symbols[sorted - 1].address > rest[left - 1].address)
			symbols[--count] = symbols[--sorted];
		else
			symbols[--count] = rest[--left];
	}
}

static void index_symbols(struct kt_symtab *symtab)
{
	struct kt_ksym *symbols = symtab->symbols;

	sort_symbols(symbols, symtab->count);
	symtab->nr_buckets = symtab->count / 2 | 1;
	symtab->buckets = g_new0(uint32_t, symtab->nr_buckets);
	for (size_t i = symtab->count; i; i--) {
		uint32_t *bucket = &symtab->buckets[family_hash(symtab, symbols[i - 1].name)];

		symbols[i - 1].next = *bucket;
		*bucket = i;
	}
}

/* nm goes by a section's flags, and in 7.3 those of .data say that it is code. */
static void retype_data(struct kt_symtab *symtab)
{
	uint64_t text_end = kt_symtab_address(symtab, "_etext");
	uint64_t init = kt_symtab_address(symtab, "_sinittext");
	uint64_t init_end = kt_symtab_address(symtab, "_einittext");

	for (size_t i = 0; text_end && i < symtab->count; i++) {
		struct kt_ksym *symbol = &symtab->symbols[i];

		if (!*symbol->module && symbol->address > text_end && kt_ksym_is_text(symbol) &&
		    (symbol->address < init || symbol->address > init_end))
			symbol->type = g_ascii_islower(symbol->type) ? 'd' : 'D';
	}
}

struct kt_symtab *kt_symtab_new(struct kt_ksym *symbols, size_t count, char *text)
{
	struct kt_symtab *symtab = g_new0(struct kt_symtab, 1);

	symtab->symbols = symbols;
	symtab->count = MIN(count, MAX_SYMBOLS);
	symtab->text = text;
	index_symbols(symtab);
	retype_data(symtab);
	/* Per-CPU variables may lie below _stext, at addresses that look like small numbers. */
	symtab->image_start = kt_symtab_address(symtab, "_stext");
	for (size_t i = symtab->count; i && !symtab->image_end; i--)
		if (!*symbols[i - 1].module)
			symtab->image_end = symbols[i - 1].address;
	return symtab;
}

struct kt_symtab *kt_symtab_extend(struct kt_symtab *symtab, const GArray *more)
{
	g_autoptr(GArray) all = g_array_new(false, false, sizeof(struct kt_ksym));
	GString *names = g_string_new(NULL);
	struct kt_ksym *symbols;
	const char *name;
	size_t count;

	if (symtab)
		g_array_append_vals(all, symtab->symbols, symtab->count);
	for (unsigned int i = 0; i < more->len; i++)
		if (!symtab ||
		    !kt_symtab_find(symtab, "", g_array_index(more, struct kt_ksym, i).name))
			g_array_append_val(all, g_array_index(more, struct kt_ksym, i));
	symbols = g_array_steal(all, &count);
	for (size_t i = 0; i < count; i++)
		g_string_append_len(names, symbols[i].name, (gssize)strlen(symbols[i].name) + 1);
	name = names->str;
	for (size_t i = 0; i < count; i++, name += strlen(name) + 1)
		symbols[i].name = name;
	kt_symtab_free(symtab);
	return kt_symtab_new(symbols, count, g_string_free(names, false));
}

/* This text changes whenever a module comes or goes. */
static char *modules_state(void)
{
	g_autofree char *uevents = NULL;
	g_autofree char *modules = NULL;

	g_file_get_contents("/sys/kernel/uevent_seqnum", &uevents, NULL, NULL);
	g_file_get_contents("/proc/modules", &modules, NULL, NULL);
	return g_strconcat(uevents ?: "", modules, NULL);
}

static int read_rest(int fd, GString *text)
{
	ssize_t got;

	do {
		size_t had = text->len;

		g_string_set_size(text, had + READ_SIZE);
		got = kt_read_at(fd, text->str + had, READ_SIZE, had);
		g_string_truncate(text, had + MAX(got, 0));
	} while (got == READ_SIZE);
	return got < 0 ? -1 : 0;
}

/*
 * The kernel keeps its place in the file by counting symbols. So a module that comes or goes during
 * the read repeats or hides those of other modules, and their part is then read again.
 */
static int read_settled(int fd, GString *text)
{
	for (int reads = 1;; reads++) {
		g_autofree char *before = modules_state();
		g_autofree char *after = NULL;
		const char *end;

		if (read_rest(fd, text))
			return -1;
		after = modules_state();
		if (!strcmp(before, after))
			return 0;
		if (reads == MAX_READS) {
			kt_note("modules or devices keep coming and going, so some symbols of modules may be missed");
			return 0;
		}
		end = memrchr(text->str, '\n', strcspn(text->str, "\t"));
		g_string_truncate(text, end ? end + 1 - text->str : 0);
		/*
		 * This takes the kernel long, and so it comes before the first look at the modules.
		 */
		if (lseek(fd, (off_t)text->len, SEEK_SET) < 0)
			return -1;
	}
}

static char *read_kallsyms(const char *path)
{
	GString *text = g_string_new(NULL);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	int err = fd < 0 || read_settled(fd, text) ? kt_fail_errno("cannot read %s", path) : 0;

	if (fd >= 0)
		close(fd);
	return g_string_free(text, err != 0);
}

/*
 * After all modules, the kernel lists the __init functions of those that were loaded while ftrace
 * was in use. That memory has been freed, and another module's code may be there now.
 */
static bool is_freed_init(const struct kt_ksym *symbol, const GArray *kept, GHashTable *modules)
{
	if (!*symbol->module ||
	    (kept->len &&
	     !strcmp(symbol->module, g_array_index(kept, struct kt_ksym, kept->len - 1).module)))
		return false;
	return !g_hash_table_add(modules, (void *)symbol->module);
}

struct kt_symtab *kt_symtab_load(const char *path)
{
	g_autoptr(GArray) symbols = g_array_new(false, false, sizeof(struct kt_ksym));
	g_autoptr(GHashTable) modules = g_hash_table_new(g_str_hash, g_str_equal);
	g_autofree char *text = read_kallsyms(path);
	struct kt_ksym symbol = {};
	char *line, *rest;
	uint64_t any = 0;
	size_t count;

	if (!text)
		return NULL;
	for (rest = text; (line = strsep(&rest, "\n"));) {
		if (parse_line(line, &symbol) && !is_freed_init(&symbol, symbols, modules)) {
			g_array_append_val(symbols, symbol);
			any |= symbol.address;
		}
	}
	if (!any) {
		kt_set_error(EPERM,
			     "%s hides its addresses: set sysctl kernel.kptr_restrict below 2",
			     path);
		return NULL;
	}
	count = symbols->len;
	return kt_symtab_new(g_array_steal(symbols, NULL), count, g_steal_pointer(&text));
}

void kt_symtab_free(struct kt_symtab *symtab)
{
	if (!symtab)
		return;
	g_free(symtab->symbols);
	g_free(symtab->buckets);
	g_free(symtab->text);
	g_free(symtab);
}

const struct kt_ksym *kt_symtab_family(const struct kt_symtab *symtab, const char *name,
				       const struct kt_ksym *after)
{
	uint32_t next = after ? after->next : symtab->buckets[family_hash(symtab, name)];
	size_t length = strlen(name);

	while (next) {
		const struct kt_ksym *symbol = &symtab->symbols[next - 1];

		if (!strncmp(symbol->name, name, length) &&
		    (!symbol->name[length] || symbol->name[length] == '.'))
			return symbol;
		next = symbol->next;
	}
	return NULL;
}

const struct kt_ksym *kt_symtab_find(const struct kt_symtab *symtab, const char *module,
				     const char *name)
{
	const struct kt_ksym *symbol = NULL;

	while ((symbol = kt_symtab_family(symtab, name, symbol)))
		if (!strcmp(symbol->name, name) && (!module || !strcmp(symbol->module, module)))
			break;
	return symbol;
}

uint64_t kt_symtab_address(const struct kt_symtab *symtab, const char *name)
{
	const struct kt_ksym *symbol = kt_symtab_find(symtab, "", name);

	return symbol ? symbol->address : 0;
}

/* The index of the first symbol above @address. */
static size_t index_above(const struct kt_symtab *symtab, uint64_t address)
{
	size_t low = 0, high = symtab->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (symtab->symbols[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct kt_ksym *kt_symtab_at(const struct kt_symtab *symtab, uint64_t address)
{
	size_t index = index_above(symtab, address);
	const struct kt_ksym *symbol;

	if (!index)
		return NULL;
	/* Of several names, the kernel prints the first. */
	symbol = &symtab->symbols[index - 1];
	while (symbol != symtab->symbols && symbol[-1].address == symbol->address)
		symbol--;
	return symbol;
}

const struct kt_ksym *kt_symtab_in_vmlinux(const struct kt_symtab *symtab, uint64_t address)
{
	const struct kt_ksym *symbol =
		address >= symtab->image_start && address < symtab->image_end ?
		kt_symtab_at(symtab, address) : NULL;

	return symbol && symbol->size && address - symbol->address >= symbol->size ? NULL : symbol;
}

uint64_t kt_ksym_size(const struct kt_symtab *symtab, const struct kt_ksym *symbol)
{
	size_t index = index_above(symtab, symbol->address);
	uint64_t room = index < symtab->count ? symtab->symbols[index].address - symbol->address :
						0;

	return room && (!symbol->size || room < symbol->size) ? room : symbol->size;
}

bool kt_ksym_is_text(const struct kt_ksym *symbol)
{
	char type = g_ascii_tolower(symbol->type);

	return type == 't' || type == 'w';
}

bool kt_ksym_is_percpu(const struct kt_symtab *symtab, const struct kt_ksym *symbol)
{
	/* A module's per-CPU section is not loaded with the rest, which gives it this type. */
	if (*symbol->module)
		return g_ascii_tolower(symbol->type) == 'a';
	return symbol->address >= kt_symtab_address(symtab, "__per_cpu_start") &&
	       symbol->address < kt_symtab_address(symtab, "__per_cpu_end");
}

bool kt_ksym_is_padding(const struct kt_ksym *symbol)
{
	return g_str_has_prefix(symbol->name, "__pfx_") || g_str_has_prefix(symbol->name, "__cfi_");
}

bool kt_ksym_is_function(const struct kt_ksym *symbol)
{
	return kt_ksym_is_text(symbol) && !kt_ksym_is_padding(symbol) &&
	       !strstr(symbol->name, ".cold");
}

char *kt_name_text(const struct kt_name *name, bool bare)
{
	GString *text = g_string_new(name->symbol);

	if (name->offset || !bare)
		g_string_append_printf(text, "+0x%" PRIx64, name->offset);
	if (*name->module)
		g_string_append_printf(text, " [%s]", name->module);
	return g_string_free(text, false);
}
