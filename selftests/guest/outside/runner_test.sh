#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# The judges of the other tests notice what they should.

# shellcheck source=selftests/guest/outside/lib.sh
. "$KTRACE_TOP/selftests/guest/outside/lib.sh"

# complaints LINE...
complaints() {
	printf '[ 1.0] %s\r\n' "$@" | awk -f "$KTRACE_TOP/selftests/vm/complaints.awk" >&2
}

# totals LINE...
totals() {
	printf '%s\n' "$@" | awk -f "$KTRACE_TOP/selftests/totals.awk" | tail -n 1
	echo "status ${PIPESTATUS[1]}"
}

# calls N...
calls() {
	printf '{"ts":1,"cpu":0,"args":{"n":%s}}\n' "$@" | runs
}

test_time_limit_ends_a_guest() {
	refused 124 'still running.*console.log' boot -t 1 -o out sleep 100
}

test_only_complaints_that_were_asked_for_pass() {
	complaints 'all is well'
	refused 1 'WARNING' complaints 'WARNING: CPU: 0 PID: 1'
	refused 1 'stall' complaints 'rcu: INFO: rcu_preempt self-detected stall on CPU'
	complaints 'ktrace-expect: WARNING.*here' 'WARNING: at here'
	refused 1 'BUG' complaints 'ktrace-expect: WARNING' 'BUG: soft lockup'
	refused 1 'WARNING' complaints 'ktrace-expect: WARNING' 'ktrace-expect: ' 'WARNING: late'
}

test_totals_count_cases_and_crashes() {
	same "$(totals '# selftests: a' '# ok 1' '# ok 2 b # SKIP' 'ok 1')" \
		$'1 passed, 0 failed, 1 skipped\nstatus 0'
	same "$(totals '# selftests: a' '# ok 1' '# not ok 2' 'not ok 1' \
		'# selftests: b' '# ok 1' 'not ok 2 # exit=139')" $'2 passed, 2 failed\nstatus 1'
	same "$(totals nothing)" $'0 passed, 0 failed\nstatus 1'
}

test_lost_and_repeated_numbers_show() {
	same "$(calls 1 2 4 5)" 0:1-2,4-5
	refused 1 repeated calls 1 2 2
	refused 1 'wrong CPU' calls 1000000001
}

run_tests
