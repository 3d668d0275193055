// SPDX-License-Identifier: GPL-2.0-only
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <fcntl.h>
#include <gelf.h>
#include <inttypes.h>
#include <unistd.h>

#include "arch/choose.h"
#include "catalog/inventory.h"
#include "kernel.h"
#include "control/netlink.h"

#define KCORE		"/proc/kcore"
#define BTF_FOLDER	"/sys/kernel/btf/"

int kt_kernel_init(struct kt_kernel *kernel, struct ktrace_control *control)
{
	*kernel = (struct kt_kernel) { .control = control, .kcore = -1 };
	kernel->inventory = ktrace_control_inventory(control);
	return kernel->inventory ? 0 : kt_errno();
}

void kt_kernel_release(struct kt_kernel *kernel)
{
	ktrace_inventory_free(kernel->inventory);
	kt_symtab_free(kernel->symtab);
	if (kernel->segments)
		g_array_free(kernel->segments, true);
	if (kernel->kcore >= 0)
		close(kernel->kcore);
	if (kernel->functions)
		g_hash_table_destroy(kernel->functions);
	if (kernel->module_btfs)
		g_hash_table_destroy(kernel->module_btfs);
	btf__free(kernel->vmlinux_btf);
}

const struct kt_symtab *kt_kernel_symtab(struct kt_kernel *kernel)
{
	if (!kernel->symtab)
		kernel->symtab = kt_symtab_load(KT_KALLSYMS);
	return kernel->symtab;
}

bool kt_kernel_has_module(const struct kt_kernel *kernel, const char *module)
{
	const struct ktrace_module_info *entry;

	ktrace_for_each_module(entry, kernel->inventory)
		if (!entry->until && !strcmp(entry->name, module))
			return true;
	return false;
}

const struct kt_ksym *kt_kernel_code_at(const struct kt_kernel *kernel, uint64_t address)
{
	const struct kt_ksym *symbol = kt_symtab_at(kernel->symtab, address);
	const struct ktrace_module_info *entry;

	if (!symbol || !kt_ksym_is_text(symbol))
		return NULL;
	if (!*symbol->module)
		return symbol;
	/* Trampolines lie among the modules, and have no symbols. */
	ktrace_for_each_module(entry, kernel->inventory)
		if (!entry->until && address - entry->start < entry->size)
			return symbol;
	return NULL;
}

static int open_kcore(struct kt_kernel *kernel)
{
	GElf_Phdr segment;
	Elf *elf;
	int i;

	kernel->kcore = open(KCORE, O_RDONLY | O_CLOEXEC);
	if (kernel->kcore < 0)
		return kt_fail_errno("cannot open " KCORE);
	elf_version(EV_CURRENT);
	elf = elf_begin(kernel->kcore, ELF_C_READ, NULL);
	kernel->segments = g_array_new(false, false, sizeof(segment));
	for (i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD)
			g_array_append_val(kernel->segments, segment);
	elf_end(elf);
	return 0;
}

int kt_kernel_read(struct kt_kernel *kernel, uint64_t address, void *to, size_t size)
{
	unsigned int i;

	if (!kernel->segments && open_kcore(kernel))
		return kt_errno();
	for (i = 0; i < kernel->segments->len; i++) {
		GElf_Phdr segment = g_array_index(kernel->segments, GElf_Phdr, i);
		uint64_t at = address - segment.p_vaddr;

		if (at < segment.p_filesz && size <= segment.p_filesz - at &&
		    pread(kernel->kcore, to, size, segment.p_offset + at) == (ssize_t)size)
			return 0;
	}
	return kt_fail(EFAULT, KCORE " has nothing at 0x%" PRIx64, address);
}

static bool read_memory(void *kernel, uint64_t address, void *to, size_t size)
{
	return !kt_kernel_read(kernel, address, to, size);
}

enum ktrace_frame kt_kernel_frame_at(struct kt_kernel *kernel, uint64_t address)
{
	const struct kt_space space = { .read = read_memory, .context = kernel };

	return kt_native_arch->code->frame_at(&space, kernel->symtab, address);
}

bool kt_kernel_takes_extensions(const struct kt_kernel *kernel)
{
	return kt_inventory_after(kernel->inventory, KTRACE_ENTRY_MACHINE, 0);
}

static struct btf *load_btf(const char *name, struct btf *base)
{
	g_autofree char *path = g_strconcat(BTF_FOLDER, name, NULL);
	libbpf_print_fn_t print = libbpf_set_print(NULL);
	struct btf *btf = btf__parse_raw_split(path, base);

	if (!btf)
		kt_set_system_error("there is no BTF for %s: %s", name, path);
	libbpf_set_print(print);
	return btf;
}

struct btf *kt_kernel_btf(struct kt_kernel *kernel, const char *module)
{
	struct btf *btf;

	if (!kernel->vmlinux_btf)
		kernel->vmlinux_btf = load_btf("vmlinux", NULL);
	if (!kernel->vmlinux_btf || !*module)
		return kernel->vmlinux_btf;

	if (!kernel->module_btfs)
		kernel->module_btfs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
							    (GDestroyNotify)btf__free);
	btf = g_hash_table_lookup(kernel->module_btfs, module);
	if (!btf) {
		btf = load_btf(module, kernel->vmlinux_btf);
		if (btf)
			g_hash_table_insert(kernel->module_btfs, g_strdup(module), btf);
	}
	return btf;
}

/* libbpf's own search is linear, and would find vmlinux's function before a module's. */
const struct btf_type *kt_kernel_function(struct kt_kernel *kernel, const struct btf *btf,
					  const char *name)
{
	const struct btf *base = btf__base_btf(btf);
	GHashTable *functions;
	uint32_t id;

	if (!kernel->functions)
		kernel->functions = g_hash_table_new_full(NULL, NULL, NULL,
							  (GDestroyNotify)g_hash_table_destroy);
	functions = g_hash_table_lookup(kernel->functions, btf);
	if (functions)
		return g_hash_table_lookup(functions, name);

	functions = g_hash_table_new(g_str_hash, g_str_equal);
	for (id = base ? btf__type_cnt(base) : 1; id < btf__type_cnt(btf); id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);

		if (btf_is_func(type))
			g_hash_table_insert(functions,
					    (void *)btf__name_by_offset(btf, type->name_off),
					    (void *)type);
	}
	g_hash_table_insert(kernel->functions, (void *)btf, functions);
	return g_hash_table_lookup(functions, name);
}

static int take_verdicts(void *array, const void *data, size_t size)
{
	g_byte_array_append(array, data, size);
	return 0;
}

uint8_t *kt_kernel_check(struct kt_kernel *kernel, const uint64_t *addresses, size_t count)
{
	const struct kt_attribute attributes[] = {
		{ KTRACE_A_ADDRESSES, addresses, count * sizeof(*addresses) },
	};
	GByteArray *verdicts = g_byte_array_sized_new(count + 1);
	int err;

	err = kt_request_batches(kernel->control, &(struct kt_request) {
		.command = KTRACE_CMD_CHECK, KT_ATTRIBUTES(attributes),
		.reply = take_verdicts, .context = verdicts,
	}, sizeof(*addresses));
	if (!err && verdicts->len != count)
		err = kt_fail(EPROTO, "the module did not answer for every place");
	return g_byte_array_free(verdicts, err != 0);
}
