/* SPDX-License-Identifier: GPL-2.0-only */
/* Host tests get only the CPU time that a guest leaves, and the limit is on the clock. */
#ifndef HOST_HARNESS_H
#define HOST_HARNESS_H

#include <kselftest_harness.h>

#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT	300

#endif
