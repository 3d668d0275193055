/* SPDX-License-Identifier: GPL-2.0-only */
/* Open the DWARF of a kernel or a program with libdwfl, where it is installed. */
#ifndef KT_DEBUG_INFO_H
#define KT_DEBUG_INFO_H

#include <elfutils/libdwfl.h>
#include <stdbool.h>

/* Where the distribution's packages put it. */
#define KT_DEBUG_ROOT	"/usr/lib/debug"

/* Open a vmlinux or a module as a file. Returns NULL if it has no DWARF. End @dwfl. */
Dwfl_Module *kt_dwarf_open_file(Dwfl **dwfl, const char *name, const char *path);

/*
 * Open a program or a library, which takes @fd. Separate DWARF is found by its build ID. End @dwfl.
 */
Dwfl_Module *kt_dwarf_open_program(Dwfl **dwfl, int fd);

/* Visit the function at an address, after those that are inlined there. Either text may be NULL. */
typedef void kt_line_fn(void *context, const char *function, const char *file, int line);
void kt_dwarf_lines(Dwfl_Module *module, Dwarf_Addr address, bool with_functions,
		    kt_line_fn *visit, void *context);

/* Returns false to end the walk. */
typedef bool kt_unit_fn(Dwarf_Die *unit, Dwarf_Addr bias, void *context);

/*
 * Visit the units of the running kernel's modules that match a glob; "" is vmlinux. Fails if
 * none has DWARF.
 */
int kt_visit_units(const char *module, kt_unit_fn *visit, void *context);
/* Is the running kernel's DWARF likely to be there? This is much quicker than opening it. */
bool kt_debug_info_installed(void);

#endif
