// SPDX-License-Identifier: GPL-2.0-only
#include <kselftest_harness.h>

#include "race.h"

void shim_step(void)
{
}

TEST(racing_reader)
{
	EXPECT_GT(race(2, KTRACE_MODE_OVERWRITE, 100), 0);
}

TEST_HARNESS_MAIN
