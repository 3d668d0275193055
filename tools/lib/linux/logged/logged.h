/* SPDX-License-Identifier: GPL-2.0-only */
/* Fill from the table "log" alone what the readers of a kernel's memory would. */
#ifndef KT_LINUX_LOGGED_LOGGED_H
#define KT_LINUX_LOGGED_LOGGED_H

#include "table.h"

void kt_read_logged(struct kt_state *state);
/* If a panic has left only its last lines, add what they show of its oops or its shortage. */
void kt_read_logged_panic(struct kt_state *state);

#endif
