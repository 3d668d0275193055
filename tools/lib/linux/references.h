/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_LINUX_REFERENCES_H
#define KT_LINUX_REFERENCES_H

#include "context.h"

/* Does the code of the function that holds @inside have the address @wanted in it? */
bool kt_function_refers_to(struct kt_linux *sys, uint64_t inside, uint64_t wanted);
/*
 * Does the function at @start pass @address as the first argument of a call? This is slower, but
 * arm64 may reach the variables of one file by offsets from one address for all of them.
 */
bool kt_function_passes(struct kt_linux *sys, uint64_t start, uint64_t address);

#endif
