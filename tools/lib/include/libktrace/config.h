/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Probe files and configuration files. These functions call getopt_long(), so no
 * other thread may meanwhile. Their error has a line for each line that failed.
 */
#ifndef LIBKTRACE_CONFIG_H
#define LIBKTRACE_CONFIG_H

#include <libktrace/probe.h>

/**
 * ktrace_plan_add_file() - add the lines of a probe file to a plan
 * @plan: not yet checked
 * @path: the file, or "-" for standard input
 *
 * Return: 0. After a failure, the plan has the lines that would do.
 */
int ktrace_plan_add_file(struct ktrace_plan *plan, const char *path);

/**
 * ktrace_setup() - make the buffers, and then the probes, of configuration files
 * @control: the connection
 * @paths: files, and folders of .conf files; a NULL ends them
 * @added: receives how many probes were added, or -1 if no line was for one
 *
 * Buffers and probes that exist as a line describes them are left as they are.
 *
 * Return: 0 if all lines took effect. Those that fail do not stop the others.
 */
int ktrace_setup(struct ktrace_control *control, const char *const *paths, long *added);

/**
 * typedef ktrace_absent_fn - hears of a probe that a configuration file names, but is not there
 * @name: as given with --name
 * @origin: the file and the line
 * @optional: the line has --optional, so this kernel most likely lacks what it needs
 * @context: as given to ktrace_setup_check()
 */
typedef void ktrace_absent_fn(const char *name, const char *origin, bool optional, void *context);

/**
 * ktrace_setup_check() - find what ktrace_setup() has skipped, or what has been deleted since
 * @inventory: of the running kernel
 * @paths: as for ktrace_setup(); what cannot be read is passed over
 * @absent: is called once for each name
 * @context: passed to @absent
 */
void ktrace_setup_check(const struct ktrace_inventory *inventory, const char *const *paths,
			ktrace_absent_fn *absent, void *context);

#endif
