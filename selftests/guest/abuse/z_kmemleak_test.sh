#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# The tests before this one, in the same guest, have leaked nothing.

# shellcheck source=selftests/guest/lib.sh
. "$KTRACE_TOP/selftests/guest/lib.sh"
need_guest
[ -d /sys/module/kmemleak ] || skip_all "needs a kernel with CONFIG_DEBUG_KMEMLEAK"

test_nothing_has_leaked() {
	"$KTRACE_TOP/selftests/guest/kmemleak.sh"
}

test_a_leak_of_an_unloaded_module_would_be_found() {
	local status=0

	insmod "$KTRACE_TEST_MODULES/ktrace_fail.ko"
	echo on-purpose > /sys/module/ktrace_fail/parameters/leak
	rmmod ktrace_fail
	"$KTRACE_TOP/selftests/guest/kmemleak.sh" > leaks || status=$?
	same "$status" 1
	matches "$(< leaks)" on-purpose
}

run_tests
