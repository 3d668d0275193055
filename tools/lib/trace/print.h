/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_PRINT_H
#define KT_PRINT_H

struct kt_printers;

void kt_printers_free(struct kt_printers *printers);

#endif
