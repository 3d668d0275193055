/* SPDX-License-Identifier: GPL-2.0-only */
/* What can be known of the running kernel. Each part is read when first needed. */
#ifndef KT_KERNEL_H
#define KT_KERNEL_H

#include <ktrace/extension.h>
#include <libktrace/control.h>
#include <libktrace/info.h>

#include "btf_types.h"
#include "error.h"
#include "symtab.h"

struct kt_kernel {
	struct ktrace_control *control;
	struct ktrace_inventory *inventory;
	struct kt_symtab *symtab;
	GArray *segments;	/* of /proc/kcore */
	int kcore;
	struct btf *vmlinux_btf;
	GHashTable *module_btfs;
	GHashTable *functions;	/* of each BTF, a table of its functions by name */
};

int kt_kernel_init(struct kt_kernel *kernel, struct ktrace_control *control);
void kt_kernel_release(struct kt_kernel *kernel);

const struct kt_symtab *kt_kernel_symtab(struct kt_kernel *kernel);
bool kt_kernel_has_module(const struct kt_kernel *kernel, const char *module);
/* The symbol whose code holds @address. NULL in data, and in code made at run time. */
const struct kt_ksym *kt_kernel_code_at(const struct kt_kernel *kernel, uint64_t address);
int kt_kernel_read(struct kt_kernel *kernel, uint64_t address, void *to, size_t size);
enum ktrace_frame kt_kernel_frame_at(struct kt_kernel *kernel, uint64_t address);
/* False for the module of release 1, which an upgrade leaves loaded. */
bool kt_kernel_takes_extensions(const struct kt_kernel *kernel);
/* Of @module, or of vmlinux for "". */
struct btf *kt_kernel_btf(struct kt_kernel *kernel, const char *module);
/* Among the types that @btf adds to its base. */
const struct btf_type *kt_kernel_function(struct kt_kernel *kernel, const struct btf *btf,
					  const char *name);
/* What kprobes makes of each address: an enum ktrace_verdict each, for g_free(). */
uint8_t *kt_kernel_check(struct kt_kernel *kernel, const uint64_t *addresses, size_t count);

#endif
