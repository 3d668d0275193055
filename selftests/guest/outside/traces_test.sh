#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# babeltrace2 reads every folder that the tests in the guest wrote.

# shellcheck source=selftests/guest/outside/lib.sh
. "$KTRACE_TOP/selftests/guest/outside/lib.sh"
[ -d "$KTRACE_OUT/traces" ] || skip_all "no test in the guest has kept a trace"

test_babeltrace2_reads_every_folder() {
	local trace

	for trace in "$KTRACE_OUT"/traces/*; do
		echo "$trace"
		babeltrace_agrees "$trace"
	done
}

run_tests
