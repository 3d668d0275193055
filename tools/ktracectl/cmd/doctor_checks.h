/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACECTL_DOCTOR_CHECKS_H
#define KTRACECTL_DOCTOR_CHECKS_H

enum health { HEALTH_OK, HEALTH_WARN, HEALTH_FAIL };

/* @remedy is NULL only for HEALTH_OK. */
typedef void finding_fn(const char *check, enum health health, const char *remedy,
			const char *text);

/* Look at this machine, and change nothing. Returns the worst finding. */
enum health run_checks(finding_fn *print);

#endif
