/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACECTL_DOCTOR_H
#define KTRACECTL_DOCTOR_H

#include <glib.h>

enum health { HEALTH_OK, HEALTH_WARN, HEALTH_FAIL };

/* Print a finding. @remedy is NULL only for HEALTH_OK. */
void report(const char *check, enum health health, const char *remedy, const char *format, ...)
	G_GNUC_PRINTF(4, 5);

/* Look at this machine, change nothing, and report(). */
void run_checks(void);

#endif
