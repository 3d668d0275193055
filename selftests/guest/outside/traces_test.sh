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

test_names_are_enumerations() {
	local trace

	for trace in "$KTRACE_OUT"/traces/*; do
		! grep -q 'MOOD_LOW\|"bare_int"' "$trace/metadata" || babeltrace2 "$trace"
	done > printed
	[ -s printed ] || skip_case "values_test has not run"
	grep -F 'mood = { state = ( "ok" : container = 0 ), value = ( "MOOD_LOW" : container = -1 ) }' printed
	grep -F 'value = ( "EPIPE" : container = 32 )' printed
	grep -E ' int: .* retval = \( "EAGAIN" : container = -11 \)' printed
	grep -E ' pointer: .* retval = \( "EAGAIN" : container = 0xFFFFFFFFFFFFFFF5 \)' printed
}

run_tests
