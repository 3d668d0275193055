/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Hold back the signals that would end the program, while it does what must not be left half done.
 */
#ifndef KT_INTERRUPTS_H
#define KT_INTERRUPTS_H

#include <signal.h>
#include <stdbool.h>

/* @held receives those that this blocked. */
void kt_interrupts_hold(sigset_t *held);
bool kt_interrupts_came(const sigset_t *held);
void kt_interrupts_release(const sigset_t *held);

#endif
